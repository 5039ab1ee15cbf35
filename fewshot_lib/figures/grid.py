"""Rows and columns of figures, and the HTML that every such table of the book has."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

from fewshot_lib.experiments.records import Record, record_name

type Column = tuple[str, str]  # The heading of its group, and its own.


@dataclass(frozen=True)
class Entry:
    """What a cell shows: our figure, and others beside it."""

    ours: str
    beside: Sequence[str] = ()
    bold: bool = False
    record: Record | None = None  # Where our figure is that of one run.

    def as_html(self) -> str:
        mean, _, interval = escape(self.ours).partition(" ± ")
        ours = f"<strong>{mean}</strong>" if self.bold else mean
        if interval:
            ours += f"<small>&thinsp;±&thinsp;{interval}</small>"
        if self.record:  # site/evidence.py makes this a link. Outside the site it has nowhere to lead.
            ours = f'<a data-record="{escape(record_name(self.record.spec, self.record.key))}">{ours}</a>'
        beside = "".join(f'<br><small class="beside">{escape(other)}</small>' for other in self.beside)
        return f"<td>{ours}{beside}</td>"


@dataclass(frozen=True)
class Grid:
    title: str
    columns: list[Column]
    rows: dict[str, list[Entry]]
    notes: str
    references: Collection[str] = ()  # The rows that are there only to read the others against.

    def as_html(self, footer: str = "") -> str:
        """`footer` is HTML. All else is text."""
        table = f"<table><thead>{self._head()}</thead><tbody>{self._body()}</tbody></table>"
        return (
            f'<div class="scores mathjax_ignore"><p class="title">{escape(self.title)}</p>'
            f'<div class="scroll" tabindex="0">{table}</div>'
            f'<p class="notes">{escape(self.notes)}</p>{footer}</div>'
        )

    def _head(self) -> str:
        groups = ""
        for group, columns in groupby(group for group, _ in self.columns):
            groups += f'<th scope="colgroup" colspan="{len(list(columns))}">{escape(group)}</th>'
        names = "".join(f'<th scope="col">{escape(name)}</th>' for _, name in self.columns)
        return f'<tr><td rowspan="2"></td>{groups}</tr><tr>{names}</tr>'

    def _body(self) -> str:
        body = ""
        for label, entries in self.rows.items():
            start = '<tr class="reference">' if label in self.references else "<tr>"
            cells = "".join(entry.as_html() for entry in entries)
            body += f'{start}<th scope="row">{escape(label)}</th>{cells}</tr>'
        return body
