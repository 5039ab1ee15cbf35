"""The one renderer of tables: a study's answer as HTML, Markdown, CSV or LaTeX.

An answer's first four columns are a cell's row, its group of columns, its column and its value. These are
shown too, if it has them: `best` in bold, `reference` as a row to read the others against, `record` as a link
to a run or `records` to several, and `full`, `paper`, `sd` and `met` beside the value.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import Any
from urllib.parse import quote

import pandas as pd

from fewshot_lib.experiments.records import Record, record_name
from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.figures.markup import escape_latex, escape_markdown, markdown_rows
from fewshot_lib.figures.repeat import commands_as_html, place_for_commands
from fewshot_lib.user_files.formulas import disarm

_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"  # It never enlarges.


def written(value: Any) -> str:
    if pd.isna(value):
        return "diverged"
    if isinstance(value, float):
        return f"{value:.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


@dataclass(frozen=True)
class GridCell:
    text: str
    beside: Sequence[str] = ()
    bold: bool = False
    records: Sequence[Record] = ()
    deviation: str = ""

    @classmethod
    def of(cls, value: Any, row: Mapping[str, Any]) -> "GridCell":
        known = {name: each for name, each in row.items() if pd.isna(each) is not True}
        beside = [f"{name} {written(known[name])}" for name in ("full", "paper") if name in known]
        if "met" in known:
            beside.append("met" if known["met"] else "missed")
        records = [known["record"]] if "record" in known else known.get("records", ())
        deviation = f"±{written(known['sd'])}" if "sd" in known else ""
        return cls(written(value), beside, known.get("best", False), records, deviation)

    def html(self) -> str:
        mean, _, interval = escape(self.text).partition(" ± ")
        ours = f"<strong>{mean}</strong>" if self.bold else mean
        if interval:
            ours += f"<small>&thinsp;±&thinsp;{interval}</small>"
        if self.records:  # site/evidence.py makes this a link. Outside the site it has nowhere to lead.
            names = " ".join(record_name(record.spec, record.key) for record in self.records)
            ours = f'<a data-record="{escape(names)}">{ours}</a>'
        others = filter(None, [self.deviation, *self.beside])
        beside = "".join(f'<br><small class="beside">{escape(other)}</small>' for other in others)
        return f"<td>{ours}{beside}</td>"

    def markdown(self) -> str:
        ours = f"**{escape_markdown(self.text)}**" if self.bold else escape_markdown(self.text)
        others = f"({', '.join(self.beside)})" if self.beside else ""
        return " ".join(filter(None, [ours, self.deviation, escape_markdown(others)]))

    def latex(self) -> str:
        """Without what stands `beside` it, which would make a table too wide for its page."""
        ours = re.sub(r"^-(?=\d)", "$-$", escape_latex(self.text))  # A hyphen is no minus sign.
        ours = rf"\textbf{{{ours}}}" if self.bold else ours
        return f"{ours} {escape_latex(self.deviation)}".strip()


@dataclass(frozen=True)
class Grid:
    """A table as it is laid out. Each of the `cells` is a `GridCell`, and all its words stay text."""

    cells: pd.DataFrame
    title: str
    notes: str
    references: Collection[str] = ()

    @classmethod
    def of(cls, answer: pd.DataFrame) -> "Grid":
        """Rows and columns keep the order in which they first come."""
        row, group, column, value = answer.columns[:4]
        long = answer.assign(cell=[GridCell.of(each[value], each) for each in answer.to_dict("records")])
        wide = long.groupby([row, group, column]).cell.first().unstack([group, column])
        columns = pd.MultiIndex.from_frame(answer[[group, column]].drop_duplicates())
        wide = wide.reindex(index=answer[row].unique(), columns=columns).fillna(GridCell(""))
        references = set(answer[row][answer.reference]) if "reference" in answer else ()
        return cls(wide.rename_axis(None), answer.attrs["title"], answer.attrs["notes"], references)

    def html(self, footer: str) -> str:
        """`footer` is HTML."""
        groups = "".join(
            f'<th scope="colgroup" colspan="{len(list(columns))}">{escape(group)}</th>'
            for group, columns in groupby(group for group, _ in self.cells.columns)
        )
        names = "".join(f'<th scope="col">{escape(name)}</th>' for _, name in self.cells.columns)
        head, body = f'<tr><td rowspan="2"></td>{groups}</tr><tr>{names}</tr>', ""
        for label, *cells in self.cells.itertuples(name=None):
            start = '<tr class="reference">' if label in self.references else "<tr>"
            body += f'{start}<th scope="row">{escape(label)}</th>{"".join(map(GridCell.html, cells))}</tr>'
        table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
        return (
            f'<div class="scores mathjax_ignore"><p class="title">{escape(self.title)}</p>'
            f'<div class="scroll" tabindex="0">{table}</div>'
            f'<p class="notes">{escape(self.notes)}</p>{footer}</div>'
        )

    def text(self, form: str) -> str:
        """As "md", or as "latex", which needs the packages booktabs and graphicx."""
        return self._markdown() if form == "md" else self._latex()

    def _rows(self) -> list[list[GridCell]]:
        """Each row's labels, and then its cells."""
        labels = self.cells.index.to_frame().to_numpy().tolist()
        return [[*map(GridCell, own), *cells] for own, cells in zip(labels, self.cells.values, strict=True)]

    def _markdown(self) -> str:
        header = [name or "" for name in self.cells.index.names]
        header += [name if isinstance(name, str) else ", ".join(name) for name in self.cells.columns]
        body = [[cell.markdown() for cell in row] for row in self._rows()]
        table = markdown_rows([*map(escape_markdown, header)], body, escaped=True)
        return f"**{escape_markdown(self.title)}**\n\n{table}\n\n{escape_markdown(self.notes)}\n"

    def _latex(self) -> str:
        title = re.sub(r"^Table \d+\. ", "", self.title)  # LaTeX gives it a number of its own.
        caption = escape_latex(f"{title}. {self.notes}")
        label = "-".join(re.findall(r"[a-z0-9]+", self.title.lower()))
        alignment = "l" * self.cells.index.nlevels + "r" * len(self.cells.columns)
        lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", rf"\label{{tab:{label}}}"]
        lines += [r"\smallskip", _SHRINK_TO_FIT, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
        lines += [*self._latex_header(), r"\midrule"]
        for row in self._rows():
            lines.append(_latex_line(cell.latex() for cell in row))
            if any(below := [escape_latex(", ".join(cell.beside)) for cell in row]):
                lines.append(_latex_line(each and rf"\footnotesize {each}" for each in below))
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""])

    def _latex_header(self) -> list[str]:
        """A line of the columns' names, under one of their groups if they have any."""
        labels, columns = [name or "" for name in self.cells.index.names], self.cells.columns
        names = _latex_line(map(escape_latex, [*labels, *columns.get_level_values(-1)]))
        if columns.nlevels == 1:
            return [names]
        groups, rules, last = [""] * len(labels), [], len(labels)
        for group, own in groupby(columns.get_level_values(0)):
            width = len(list(own))
            groups.append(rf"\multicolumn{{{width}}}{{c}}{{{escape_latex(group)}}}")
            rules.append(rf"\cmidrule(lr){{{last + 1}-{last + width}}}")
            last += width
        return [_latex_line(groups), " ".join(rules), names]


def _latex_line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def as_csv(answer: pd.DataFrame) -> str:
    """A run that diverged has the word in place of its mean. What is not known is left empty."""

    def number(value: Any, part: str, missing: str = "") -> Any:
        if isinstance(value, Estimate):
            value = getattr(value, part)
        elif part == "ci95" or pd.isna(value):
            return missing
        return f"{value:z.2f}" if isinstance(value, float) else value

    parts = {"mean": ("score", "mean", "diverged"), "ci95": ("score", "ci95"), "sd": ("sd", "mean")}
    parts |= {"gap": ("gap", "mean"), "gap_ci95": ("gap", "ci95")}
    text = answer.assign(corpus=answer.corpus.map(disarm))
    for name, (column, *how) in parts.items():
        if column in answer:
            text[name] = [number(value, *how) for value in answer[column]]
    return text.reindex(columns=answer.attrs["csv"].split(",")).to_csv(index=False, lineterminator="\n")


def as_html(answer: pd.DataFrame) -> str:
    """With the commands that repeat it. A download's file is in its link, and so needs no server."""
    caption, footer = answer.attrs, ""
    if "csv" in caption:
        name = re.sub(r"\W+", "-", caption["title"].lower())
        files = ("CSV", "csv", as_csv(answer)), ("LaTeX", "tex", render(answer, "latex"))
        links = " or ".join(
            f'<a download="{name}.{ending}" href="data:text/plain;charset=utf-8,{quote(text)}">{kind}</a>'
            for kind, ending, text in files
        )
        footer = f'<p class="downloads">Download as {links}.</p>'
    if "command" in caption:
        footer += commands_as_html("table", caption["command"], caption.get("afresh", ""), folded=False)
    else:
        footer += place_for_commands("table", caption.get("afresh", ""))
    return Grid.of(answer).html(footer)


def render(answer: pd.DataFrame, form: str, grids: Sequence[Grid] = ()) -> str:
    """As "md", "csv" or "latex". `grids` lay it out in another way than the usual one."""
    if form == "csv":
        return as_csv(answer)
    return "\n".join(grid.text(form) for grid in grids or [Grid.of(answer)])
