"""What a reader can take away: the notebooks with the library that they call, and the book's source."""

from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat

NOTEBOOKS, SOURCE = "fewshot-book-notebooks.zip", "fewshot-book-source.zip"
_TO_INSTALL = (  # pip refuses a folder that lacks a file which pyproject.toml puts into the wheel.
    "pyproject.toml README.md LICENSE CITATION.cff Makefile environment.yml _config.yml _toc.yml book"
).split()
_TO_DEVELOP = "environment.lock.yml tests .binder .ci .github .gitignore".split()
_NOTE_ID = "install"
_NOTE = f"""\
**To run this notebook** you need the book's library, on Python 3.12 or 3.13. It is in `{NOTEBOOKS}`, which
the book's home page offers. Unpack that, and type this in its folder, `fewshot-book`:

```bash
python3 -m venv .venv
source .venv/bin/activate  # On Windows: .venv\\Scripts\\activate
pip install . jupyterlab
jupyter lab
```

The chapters are in `book/`, and the labs in `book/labs/`. A notebook downloads its corpora and word vectors
when it first needs them."""


def write_archives(site: Path, source: Path, with_source: bool) -> None:
    """Give each notebook that the rendered `site` offers a note on what to install, and pack them all."""
    notebooks = {f"book/{path.name}": path for path in site.glob("_sources/book/*.ipynb")}
    notebooks |= {f"book/labs/{path.name}": path for path in site.glob("_downloads/*/lab*.ipynb")}
    for path in notebooks.values():
        notebook = without_note(path)
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell(_NOTE, id=_NOTE_ID))
        nbformat.write(notebook, path)

    package = Path(str(resources.files("fewshot_lib")))
    files = _files(package.parent, [package.name]) | _files(source, _TO_INSTALL)
    without_solutions = {name: path for name, path in files.items() if not name.startswith("book/labs/")}
    _pack(without_solutions | notebooks, site / NOTEBOOKS)
    if with_source:
        _pack(files | _files(source, _TO_DEVELOP), site / SOURCE)


def without_note(path: Path) -> nbformat.NotebookNode:
    """A notebook of a built site, as its page shows it."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = [cell for cell in notebook.cells if cell.get("id") != _NOTE_ID]
    return notebook


def how_to_get_source(repository: str | None) -> str:
    """As Markdown, for a page in `book/`."""
    if repository:
        words, command = "Type", f"git clone https://github.com/{repository} fewshot-book"
    else:
        words, command = (
            f'Download <a href="../{SOURCE}" download>the source</a>, and type',
            f"unzip {SOURCE}",
        )
    return f"{words}:\n\n```bash\n{command}\ncd fewshot-book\nmake book\n```"


def _files(root: Path, names: list[str]) -> dict[str, Path]:
    """By their names below `root`. It leaves out caches, hidden files in folders, and a wheel's own book."""
    found = {}
    for name in names:
        for path in [root / name, *(root / name).rglob("*")]:
            below = path.relative_to(root).parts[1:]
            if path.is_file() and not any(
                part in ("__pycache__", "_site") or part[0] == "." for part in below
            ):
                found[path.relative_to(root).as_posix()] = path
    return found


def _pack(files: Mapping[str, Path], archive: Path) -> None:
    with ZipFile(archive, "w", ZIP_DEFLATED, strict_timestamps=False) as packed:
        for name, path in sorted(files.items()):
            packed.write(path, f"fewshot-book/{name}")
