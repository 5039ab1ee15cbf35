"""In Markdown and LaTeX, a user's words stay words, and never count as markup."""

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


def markdown_rows(header: Sequence[str], rows: Sequence[Sequence[str]], escaped: bool = False) -> str:
    """Nothing in a cell counts as a number to be rounded, or as markup unless it is `escaped` already."""
    head, *body = (row if escaped else [escape_markdown(cell) for cell in row] for row in [header, *rows])
    return tabulate(body, head, "github", disable_numparse=True)


def escape_latex(text: str) -> str:
    return re.sub(r"[\\~^<>|±&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), text)
