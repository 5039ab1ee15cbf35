"""The notebooks, and the build of the site from them."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from made_up_rcv1 import write_rcv1

from fewshot_lib.errors import BuildFailed, UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.site import build as site_build
from fewshot_lib.studies.needs import NEEDS

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "book").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_has_no_outputs_and_every_parameter_at_its_default(path):
    code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in code)
    assert "parameters" in code[0].metadata.tags
    parameters = {line.targets[0].id: line.value.value for line in ast.parse(code[0].source).body}
    assert parameters == Options().model_dump()
    assert f"book/{path.stem}\n" in (ROOT / "_toc.yml").read_text()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("kshot", "5", "unknown parameter 'kshot'; choose from profile"),
        ("k_shot", "[1,5]", "k_shot is '[1,5]'"),
    ],
)
def test_plain_papermill_refuses_a_bad_parameter(tmp_path, name, value, message):
    command = [sys.executable, "-m", "papermill", ROOT / "book/gradients.ipynb", tmp_path / "out.ipynb"]
    done = subprocess.run([*command, "-p", name, value], capture_output=True, text=True)
    assert done.returncode != 0
    assert message in done.stderr.strip().splitlines()[-1]


def test_an_installed_wheel_builds_the_whole_book_on_a_made_up_rcv1(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "--no-cache-dir"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT], check=True)
    subprocess.run(
        [*pip, "install", "--no-deps", "--target", tmp_path / "site", *tmp_path.glob("*.whl")], check=True
    )
    assert (tmp_path / "site/fewshot_lib/_site/_toc.yml").exists()
    rcv1 = write_rcv1(tmp_path / "rcv1", "tar").relative_to(tmp_path)
    environment = os.environ | {
        "PYTHONPATH": str(tmp_path / "site"),
        "FEWSHOT_REPOSITORY": "https://github.com/some-one/book",
    }
    command = [sys.executable, tmp_path / "site/bin/fewshot", "book", "--profile", "smoke", "--rcv1", rcv1]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    assert (tmp_path / "_build/html/index.html").exists()
    assert [path.name for path in (tmp_path / "_build").iterdir()] == ["html"]
    pages = {path.stem: (tmp_path / f"_build/html/book/{path.stem}.html").read_text() for path in NOTEBOOKS}
    book = "".join(pages.values())
    titles = dict(re.findall(r'class="title">Table (\d+)\. ([^<]+)', book))
    assert sorted(map(int, titles)) == list(range(1, 11))
    assert all("on minircv1" in titles[number] for number in "1267")
    assert len(re.findall(r'class="beside">paper', book)) == 312 + 6
    assert "stands in for miniRCV1" not in book
    [article] = set(re.findall(r'href="\.\./([^"]+\.pdf)"', pages["index"]))
    assert (tmp_path / "_build/html" / article).read_bytes().startswith(b"%PDF")
    assert pages["attention"].count('class="story') == 4 + 1  # The explorer has one.
    assert str(tmp_path) not in book
    assert not re.search(r'<script[^>]+src="(https?:)?//', book) and "_static/mathjax.js" in pages["ataml"]
    assert (tmp_path / "_build/html/_static/mathjax.js").stat().st_size > 10**6
    playground = json.loads((tmp_path / "_build/html/_static/playground/fetched/contents.json").read_bytes())
    assert playground["ataml"] and playground["sentence_bytes"]  # So every pin still holds.
    copies = re.findall(r'href="https://colab[^"]+/gh-pages/([^"]+)"', book)
    assert len(copies) == len(pages) and all((tmp_path / "_build/html" / copy).exists() for copy in copies)
    handouts = [path.read_text() for path in tmp_path.glob("_build/html/**/lab*.ipynb")]
    assert len(handouts) == 2 * 7 and not any("SOLUTION" in handout for handout in handouts)
    assert [path.name for path in tmp_path.glob("_build/html/*.zip")] == ["fewshot-book-notebooks.zip"]
    # No notebook had to train: `NEEDS` had asked for all its runs beforehand.
    assert set(NEEDS) <= set(pages)
    assert not any(
        " gone, about " in path.read_text() for path in tmp_path.glob("_build/html/_sources/book/*.ipynb")
    )


@pytest.fixture
def small_book(tmp_path, monkeypatch):
    """A function that gives the second chapter of a book of two a new cell, and builds the book."""
    source = tmp_path / "source"
    shutil.copytree(ROOT / "book/_static", source / "book/_static")
    shutil.copy(ROOT / "book/references.bib", source / "book")
    shutil.copy(ROOT / "_config.yml", source)
    (source / "_toc.yml").write_text("format: jb-book\nroot: book/one\nchapters:\n- file: book/two\n")
    monkeypatch.setattr(site_build, "site_source", lambda: source)
    monkeypatch.setattr(site_build, "prefetch_book", lambda *arguments: None)
    monkeypatch.setattr(site_build, "write_article", lambda book, site: None)
    monkeypatch.setattr(site_build, "write_playground", lambda book: None)
    monkeypatch.delenv("FEWSHOT_REPOSITORY", raising=False)

    def build(cell, only=None):
        for name, content in (("one", nbformat.v4.new_code_cell("6 * 7000")), ("two", cell)):
            cells = [nbformat.v4.new_markdown_cell(f"# {name}"), content]
            notebook = nbformat.v4.new_notebook(cells=cells, metadata=nbformat.read(NOTEBOOKS[0], 4).metadata)
            nbformat.write(notebook, source / f"book/{name}.ipynb")
        return site_build.build_book(Options(), tmp_path / "out", only).parent / "book"

    return build


@pytest.mark.slow
def test_a_failure_or_a_warning_leaves_the_last_good_site(small_book):
    pages = small_book(nbformat.v4.new_code_cell("7 * 7000"))
    with pytest.raises(BuildFailed, match=r"(?s)chapter two failed.*ZeroDivisionError"):
        small_book(nbformat.v4.new_code_cell("1 / 0"), only="two")
    with pytest.raises(BuildFailed, match="nowhere"):
        small_book(nbformat.v4.new_markdown_cell("[](nowhere.md)"), only="two")
    assert "49000" in (pages / "two.html").read_text()

    small_book(nbformat.v4.new_code_cell("8 * 7000"), only="two")
    assert "56000" in (pages / "two.html").read_text()
    assert "42000" in (pages / "one.html").read_text()


@pytest.mark.slow
def test_a_download_from_the_model_hub_leaves_no_widget_in_its_page(small_book):
    cell = "from huggingface_hub.utils import tqdm\nsum(tqdm([50000, 4321]))"
    page = (small_book(nbformat.v4.new_code_cell(cell)) / "two.html").read_text()
    assert "54321" in page and "jupyter.widget" not in page


def test_a_folder_that_is_not_a_book_is_never_replaced(small_book, tmp_path):
    (tmp_path / "out/html").mkdir(parents=True)
    (tmp_path / "out/html/mine.txt").write_text("mine")
    with pytest.raises(UserError, match="not a built book"):
        small_book(nbformat.v4.new_code_cell("1"))
    assert (tmp_path / "out/html/mine.txt").exists()
