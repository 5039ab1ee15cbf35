"""Leading a reader of the built site from a number to its evidence, and back.

Each table and figure gets the commands that repeat it, each score a page about its runs, each verdict a page
of its comparisons, and the site one CSV of all published scores.
"""

import re
from collections import defaultdict
from contextlib import suppress
from functools import cache
from html import unescape
from pathlib import Path

import nbformat

from fewshot_lib.experiments.records import Record, published_dir, read_record
from fewshot_lib.figures.repeat import fill_in_commands
from fewshot_lib.figures.run_page import mean_page, run_page
from fewshot_lib.figures.verdict_page import verdict_page
from fewshot_lib.figures.verdict_tables import verdict_name
from fewshot_lib.site.parameters import executed_with
from fewshot_lib.storage import cache_dir, digest
from fewshot_lib.studies.commands import chapter_command
from fewshot_lib.studies.results import results
from fewshot_lib.studies.verdicts import VERDICT_KEY, verdicts

# A table's title, or the start of a link in it, as figures/tables.py and verdict_tables.py write them.
_MARK = re.compile(
    r'<p class="title">(?P<title>[^<]*)|<a data-(?P<kind>record|verdict)="(?P<names>[\w. -]+)">'
)


def add_evidence(site: Path) -> None:
    """`site` is the folder of pages that jupyter-book has rendered."""
    results().to_csv(site / "results.csv", index=False, float_format="%.2f")
    links = _Links()
    for notebook in sorted(site.glob("_sources/book/*.ipynb")):
        path = site / "book" / f"{notebook.stem}.html"
        command = chapter_command(notebook.stem, executed_with(nbformat.read(notebook, as_version=4)))
        path.write_text(links.add_to(fill_in_commands(path.read_text("utf-8"), command), path.name), "utf-8")
    (site / "runs").mkdir(exist_ok=True)
    for name, page in links.pages().items():
        (site / "runs" / f"{name}.html").write_text(page, "utf-8")


class _Links:
    """Notes where each run and verdict is shown, so that its page can lead back to every such table."""

    def __init__(self) -> None:
        self._record = cache(_record)
        self._means: dict[str, list[str]] = {}  # The runs of each score that has several.
        self._tables: dict[str, dict[str, str]] = defaultdict(dict)  # A page's name → address → title.

    def add_to(self, page: str, file_name: str) -> str:
        count, table = 0, {}

        def link(mark: re.Match[str]) -> str:
            nonlocal count, table
            if not mark["kind"]:
                count += 1
                table = {f"../book/{file_name}#scores-{count}": unescape(mark["title"])}
                return f'<p id="scores-{count}" class="title">{mark["title"]}'
            names = mark["names"].replace(".json", "").split()
            if mark["kind"] == "record" and not all(map(self._record, names)):
                return mark[0]  # The chapter is from an earlier build, whose cache is gone.
            target = names[0]
            if len(names) > 1:
                target = f"mean-{digest(names)}"
                self._means[target] = names
            for name in target, *names:
                self._tables[name] |= table
            about = "The evidence for this score" if mark["kind"] == "record" else "Its comparisons"
            return f'<a href="../runs/{target}.html" title="{about}">'

        return _MARK.sub(link, page)

    def pages(self) -> dict[str, str]:
        pages = {}
        if any(name.startswith("verdict-") for name in self._tables):
            for _, rows in verdicts().groupby(VERDICT_KEY):
                pages[verdict_name(rows)] = verdict_page(rows, self._tables[verdict_name(rows)])
        for name, tables in self._tables.items():
            if name in self._means:
                pages[name] = mean_page([run for run in map(self._record, self._means[name]) if run], tables)
            elif record := self._record(name):
                pages[name] = run_page(record, tables)
        return pages


def _record(name: str) -> Record | None:
    """The user's own record before the published one, as when the table was made."""
    for folder in (cache_dir("records"), published_dir()):
        with suppress(FileNotFoundError, ValueError):  # A damaged record was passed over then, too.
            return read_record(folder / f"{name}.json")
    return None
