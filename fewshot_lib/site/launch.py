"""Buttons that open a page's notebook on Binder or Colab. Both services read it from GitHub."""

import os
import re
import subprocess
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import nbformat

from fewshot_lib.errors import UserError

_SETTING = "FEWSHOT_REPOSITORY"
_GITHUB = re.compile(r"(?:https://|ssh://)?(?:[^/@]+@)?github\.com[:/]([\w-]+/[\w.-]+?)(?:\.git)?/?")
_COLAB_SET_UP = """\
# Colab starts empty. This takes some minutes, and it may then ask you to restart the session.
%pip install --quiet --no-deps git+https://github.com/{repository}
%pip install --quiet --no-warn-conflicts {requirements}"""
# No notebook needs these, and they would upgrade IPython and ipykernel under Colab's running kernel.
_BOOK_BUILDERS = {"ipykernel", "ipython", "jupyter-book", "nbgrader", "papermill"}


def find_repository(source: Path) -> str | None:
    """`owner/name` on GitHub, from the setting or else the checkout's remote. None if it is unknown."""
    if address := os.environ.get(_SETTING):
        if not _GITHUB.fullmatch(address):
            raise UserError(f"{_SETTING} must have the form https://github.com/OWNER/NAME")
    elif (source / ".git").exists():
        command = ["git", "-C", str(source), "remote", "get-url", "origin"]
        address = subprocess.run(command, capture_output=True, text=True).stdout.strip()
    found = _GITHUB.fullmatch(address or "")
    return found[1] if found else None


def write_colab_copies(notebooks: Iterable[Path], folder: Path, repository: str) -> None:
    """A committed notebook cannot know where to install the library from, so Colab opens these copies."""
    requirements = " ".join(f'"{requirement}"' for requirement in _notebook_requirements())
    set_up = _COLAB_SET_UP.format(repository=repository, requirements=requirements)
    folder.mkdir(parents=True)
    for path in notebooks:
        notebook = nbformat.read(path, as_version=4)
        notebook.cells.insert(0, nbformat.v4.new_code_cell(set_up))
        nbformat.write(notebook, folder / path.name)


def _notebook_requirements() -> list[str]:
    """What the library requires, without its extras and the tools that build the book."""
    required = [line for line in metadata.requires("fewshot-book") or [] if "extra ==" not in line]
    return [line for line in required if re.split("[<>=]", line)[0] not in _BOOK_BUILDERS]


def add_buttons(book: Path, repository: str) -> None:
    """Put buttons under the opening of each chapter in a draft of `book/`, and on the page of the labs."""
    colab = f"https://colab.research.google.com/github/{repository}/blob/gh-pages/colab"
    for path in book.glob("*.ipynb"):
        binder = f"https://mybinder.org/v2/gh/{repository}/HEAD?labpath=book/{path.name}"
        buttons = _buttons({"Open in Binder": binder, "Open in Colab": f"{colab}/{path.name}"})
        notebook = nbformat.read(path, as_version=4)
        others = [cell for cell in notebook.cells if cell.id != "launch"]  # `--only` reuses built chapters.
        notebook.cells = [others[0], nbformat.v4.new_markdown_cell(buttons, id="launch"), *others[1:]]
        nbformat.write(notebook, path)
    labs = enumerate(sorted(book.glob("labs/*.ipynb")), start=1)
    buttons = _buttons({f"Lab {number}": f"{colab}/{path.name}" for number, path in labs})
    with (book / "course" / "labs.md").open("a", encoding="utf-8") as page:
        page.write(f"\n## On Colab\n\nThese copies install what they need.\n\n{buttons}\n")


def _buttons(links: dict[str, str]) -> str:
    return " ".join(f"{{bdg-link-primary}}`{text} <{address}>`" for text, address in links.items())
