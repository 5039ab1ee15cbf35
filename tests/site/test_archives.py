from zipfile import ZipFile

import nbformat
import pytest

from fewshot_lib.site.archives import NOTEBOOKS, SOURCE, how_to_get_source, without_note, write_archives


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("archives")
    for name, text in {
        "site/_sources/book/one.ipynb": "executed",
        "site/_downloads/0a/lab1.ipynb": "exercise",
        "source/book/one.ipynb": "committed",
        "source/book/labs/lab1.ipynb": "solution",
        "source/book/.ipynb_checkpoints/one.ipynb": "",
        "source/notes.txt": "",
        "source/pyproject.toml": "",
        "source/tests/check.py": "",
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)]), root / name)
    write_archives(root / "site", root / "source", with_source=True)
    return root / "site"


def unpacked(archive):
    """The cells of each file outside the library, which must be there too."""
    with ZipFile(archive) as packed:
        names = {name.removeprefix("fewshot-book/"): name for name in packed.namelist()}
        assert "fewshot_lib/data/registry.txt" in names and not any(".pyc" in name for name in names)
        own = {name: packed.read(full) for name, full in names.items() if not name.startswith("fewshot_lib/")}
    return {name: [cell.source for cell in nbformat.reads(text, 4).cells] for name, text in own.items()}


def test_the_notebooks_say_what_to_install_and_hold_no_solution(site):
    files = unpacked(site / NOTEBOOKS)
    assert set(files) == {"pyproject.toml", "book/one.ipynb", "book/labs/lab1.ipynb"}
    for name, rest in ("book/one.ipynb", "executed"), ("book/labs/lab1.ipynb", "exercise"):
        assert "pip install ." in files[name][0] and files[name][1:] == [rest]
    assert len(without_note(site / "_sources/book/one.ipynb").cells) == 1


def test_the_source_is_as_committed_without_stray_files(site):
    files = unpacked(site / SOURCE)
    assert set(files) == {"pyproject.toml", "tests/check.py", "book/one.ipynb", "book/labs/lab1.ipynb"}
    assert files["book/one.ipynb"] == ["committed"]


def test_the_source_is_cloned_if_its_address_is_known():
    assert "git clone https://github.com/some-one/book " in how_to_get_source("some-one/book")
    assert f'href="../{SOURCE}"' in how_to_get_source(None)
