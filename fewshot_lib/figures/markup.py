"""Rows of text as a Markdown or LaTeX table. A user's words stay words, and never count as markup."""

import re
from collections.abc import Sequence

from tabulate import tabulate

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")  # An underscore inside a word is none.
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


def escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def markdown_rows(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Nothing in a cell counts as markup, or as a number to be rounded."""
    head, *body = ([escape_markdown(cell) for cell in row] for row in [header, *rows])
    return tabulate(body, head, "github", disable_numparse=True)


def escape_latex(text: str) -> str:
    return re.sub(r"[\\~^<>|±&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), text)


def latex_table(header: Sequence[str], rows: Sequence[Sequence[str]], caption: str) -> str:
    """Needs the packages booktabs and graphicx. In a cell, `**` marks bold as in Markdown."""
    cells = [
        [re.sub(r"\*\*(.+)\*\*", r"\\textbf{\1}", escape_latex(cell)) for cell in row]
        for row in [header, *rows]
    ]
    head, *body = (" & ".join(row) + r" \\" for row in cells)
    lines = [r"\begin{table}", rf"\caption{{{escape_latex(caption)}}}", r"\resizebox{\linewidth}{!}{%"]
    lines += [rf"\begin{{tabular}}{{l{'r' * len(header[1:])}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""])
