"""Leading a reader of the built site from a number to its evidence.

Each table and figure gets the commands that repeat it, each cell a page about its run, and the site one CSV
of all published scores.
"""

import ast
import re
from contextlib import suppress
from pathlib import Path

import nbformat

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import Record, published_dir, read_record
from fewshot_lib.figures.repeat import fill_in_commands
from fewshot_lib.figures.run_page import run_page
from fewshot_lib.storage import cache_dir
from fewshot_lib.studies.commands import chapter_command
from fewshot_lib.studies.results import results

_CELL_OF_A_RUN = re.compile(r'<a data-record="([\w-]+)\.json">')  # As figures/tables.py writes it.


def add_evidence(site: Path) -> None:
    """`site` is the folder of pages that jupyter-book has rendered."""
    results().to_csv(site / "results.csv", index=False, float_format="%.2f")
    (site / "runs").mkdir(exist_ok=True)
    for notebook in site.glob("_sources/book/*.ipynb"):
        path = site / "book" / f"{notebook.stem}.html"
        command = chapter_command(notebook.stem, _executed_with(notebook))
        page = fill_in_commands(path.read_text("utf-8"), command)
        path.write_text(_CELL_OF_A_RUN.sub(lambda cell: _link(cell, site / "runs"), page), "utf-8")


def _executed_with(notebook: Path) -> Options:
    """After `fewshot book --only`, the other chapters still have the parameters of an earlier build."""
    parameters = {}
    for cell in nbformat.read(notebook, as_version=4).cells:
        if "injected-parameters" in cell.metadata.get("tags", []):
            for name, value in re.findall(r"^(\w+) = (.+)$", cell.source, flags=re.MULTILINE):
                parameters[name] = ast.literal_eval(value)
    return Options(**parameters)


def _link(cell: re.Match[str], folder: Path) -> str:
    """The start of a link to the page of a cell's run, which this writes into `folder`."""
    page = folder / f"{cell[1]}.html"
    if not page.exists():
        record = _record(f"{cell[1]}.json")
        if record is None:  # The chapter is from an earlier build, whose cache is gone.
            return cell[0]
        page.write_text(run_page(record), "utf-8")
    return f'<a href="../{folder.name}/{page.name}" title="The evidence for this score">'


def _record(file_name: str) -> Record | None:
    """The user's own record before the published one, as when the table was made."""
    for folder in (cache_dir("records"), published_dir()):
        with suppress(FileNotFoundError, ValueError):  # A damaged record was passed over then, too.
            return read_record(folder / file_name)
    return None
