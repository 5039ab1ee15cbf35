"""A table as HTML for the book, or as Markdown, CSV or LaTeX for the command line."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from tabulate import tabulate

from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.figures.grid import Column, Entry, Grid
from fewshot_lib.figures.markup import latex_table
from fewshot_lib.figures.repeat import commands_as_html, place_for_commands
from fewshot_lib.studies.commands import table_command
from fewshot_lib.studies.tables import METRIC_LABELS, REFERENCE_ROWS, SplitTable, Table, count_clear_gaps

_CSV_COLUMNS = "table,method,corpus,n_way,k_shot,metric,mean,ci95,episodes,paper"


def _grid(table: Table | SplitTable) -> Grid:
    rows: dict[str, list[Entry]] = {}
    if isinstance(table, SplitTable):
        for corpus, _, ours, paper in table.counts:
            rows.setdefault(corpus, []).append(Entry(str(ours), [f"paper {paper}"]))
        splits = dict.fromkeys(split for _, split, _, _ in table.counts)
        return Grid(table.title, [("labels", f"meta-{split}") for split in splits], rows, table.notes)

    for cell in table.cells:
        beside = []
        if cell.full:
            beside.append(f"full {cell.full.mean:.1f}")
        if cell.paper is not None:
            beside.append(f"paper {cell.paper:.1f}")
        bold = (cell.method, cell.column) in table.bold
        entry = Entry(str(cell.score or "diverged"), beside, bold, cell.record)
        rows.setdefault(find_row(cell.method).label, []).append(entry)
    columns = [
        (f"{n_way}-way {METRIC_LABELS[metric]}", f"{k_shot}-shot")
        for metric, n_way, k_shot in dict.fromkeys(cell.column for cell in table.cells)
    ]
    return Grid(table.title, columns, rows, table.notes, [find_row(row).label for row in REFERENCE_ROWS])


def as_html(table: Table | SplitTable) -> str:
    """With links that download it. The files are in the links themselves, so they need no server."""
    name = re.sub(r"\W+", "-", table.title.lower())
    links = [
        f'<a download="{name}.{ending}" href="data:text/plain;charset=utf-8,{quote(text)}">{kind}</a>'
        for kind, ending, text in (("CSV", "csv", as_csv(table)), ("LaTeX", "tex", as_latex(table)))
    ]
    downloads = f'<p class="downloads">Download as {" or ".join(links)}.</p>'
    if table.number is None:
        return _grid(table).as_html(downloads + place_for_commands("table"))
    command = table_command(table.number, table.options)
    afresh = f"{command} --fresh" if isinstance(table, Table) else ""  # Counting labels trains nothing.
    return _grid(table).as_html(downloads + commands_as_html("table", command, afresh, folded=False))


def grid_as_html(
    title: str, rows: Mapping[str, Mapping[Column, str | Entry]], notes: str, afresh: str = ""
) -> str:
    """Rows of figures. A column is a pair: the heading of its group, and its own.

    `afresh` is the command that makes the data again, where the chapter's parameter `fresh` does not.
    """
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    entries = {}
    for label, row in rows.items():
        cells = [row.get(column, "") for column in columns]
        entries[label] = [cell if isinstance(cell, Entry) else Entry(cell) for cell in cells]
    return Grid(title, columns, entries, notes).as_html(place_for_commands("table", afresh))


def differences_as_html(
    title: str, rows: Mapping[str, Mapping[str, Estimate | None]], notes: str, afresh: str = ""
) -> str:
    """A grid of paired differences. None stands for a run that diverged."""
    group = "difference, with its 95% interval"
    texts = {
        label: {(group, name): gap.signed() if gap else "diverged" for name, gap in row.items()}
        for label, row in rows.items()
    }
    return grid_as_html(title, texts, notes, afresh)


def gaps_as_html(table: Table, pairs: Sequence[tuple[str, str]]) -> str:
    rows = {}
    for first, second in pairs:
        label = f"{find_row(first).label} − {find_row(second).label}"
        rows[label] = {f"{n}-way {k}-shot": gap for (n, k), gap in table.gaps(first, second).items()}
    title = f"Paired differences in {METRIC_LABELS[table.metrics[0]]}, on {table.corpus}"
    notes = f"In points, on the episodes that both methods were tested on. Profile {table.options.profile}."
    return differences_as_html(title, rows, notes)


def tally(tables: Sequence[Table], first: str, second: str) -> str:
    """A sentence that counts the settings in which the interval of a paired gap is above or below zero."""
    ahead, behind, total = count_clear_gaps(tables, first, second)
    return (
        f"{find_row(first).label} is clearly ahead of {find_row(second).label} in {ahead} of {total} "
        f"comparisons, and clearly behind in {behind}."
    )


def _plain(table: Table | SplitTable) -> tuple[list[str], list[list[str]]]:
    """The header and the rows, as text. Bold is marked as in Markdown."""

    def text(entry: Entry) -> str:
        ours = f"**{entry.ours}**" if entry.bold else entry.ours
        return f"{ours} ({', '.join(entry.beside)})" if entry.beside else ours

    grid = _grid(table)
    header = ["", *(", ".join(column) for column in grid.columns)]
    return header, [[name, *map(text, row)] for name, row in grid.rows.items()]


def as_markdown(table: Table | SplitTable) -> str:
    header, rows = _plain(table)
    return f"**{table.title}**\n\n{tabulate(rows, header, 'github')}\n\n{table.notes}\n"


def as_latex(table: Table | SplitTable) -> str:
    return latex_table(*_plain(table), caption=f"{table.title}. {table.notes}")


def as_csv(table: Table | SplitTable) -> str:
    """One cell a row. A run that diverged has the word in place of its mean."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS.split(","))
    if isinstance(table, SplitTable):
        for corpus, split, ours, paper in table.counts:
            writer.writerow([5, "", corpus, "", "", f"{split}_labels", ours, "", "", paper])
    else:
        for cell in table.cells:
            run = [table.number, cell.method, table.corpus, cell.n_way, cell.k_shot]
            score = [f"{cell.score.mean:.2f}", f"{cell.score.ci95:.2f}"] if cell.score else ["diverged", ""]
            writer.writerow([*run, cell.metric, *score, len(cell.values), cell.paper])
    return text.getvalue()


FORMATS = {"md": as_markdown, "csv": as_csv, "latex": as_latex}
