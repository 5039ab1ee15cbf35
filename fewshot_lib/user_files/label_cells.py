"""The labels that one cell names: `a`, `a|b`, or a list as JSON, pandas and NumPy write it."""

import ast
import json
import re
import warnings
from itertools import chain
from reprlib import repr as short

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.tables import tidy, whole_characters

BETWEEN_LABELS = "|"

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_NUMBER = r"-?\d+(?:\.\d*)?(?:e[+-]?\d+)?|[Tt]rue|[Ff]alse"
_ITEM = f"{_QUOTED}|{_NUMBER}"
_ITEMS = rf"\s*+(?:(?:{_ITEM})(?:\s*,\s*|\s+|$))*+"  # NumPy puts no commas between them.
_LOOKS_LIKE_A_LIST = re.compile(
    rf"""
      \[ \s* (?: ["'\]] | np\. )             # ['a'], [] or [np.str_('a')]
    | \[ \s* [\[{{] \s* ["'\d]                # a list of lists or of dictionaries
    | \{{ \s* ["']                           # a set or a dictionary
    | \( \s* ["'] .* \) $                    # a tuple
    | \[ [^\]]* , [^\]]* \] $                # [a, b]
    | \[ (?: \s*+ (?>{_NUMBER}) )++ \s* \] $  # [1 2]
    """,
    re.VERBOSE | re.DOTALL,
)
_CLOSING = {"[": "]", "(": ")", "{": "}"}
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")  # They come along when a label is pasted.


def label_name(text: str) -> str:
    """A label without the differences that nobody can see."""
    return " ".join(tidy(_INVISIBLE.sub("", text)).split())


def labels_in(cells: list[str], where: str) -> list[str] | None:
    """The labels of a row's cells. None if they were left empty, and [] if they say that none applies."""
    lists = [_list_items(cell, where) if _LOOKS_LIKE_A_LIST.match(cell) else [cell] for cell in cells]
    names = [label_name(name) for item in chain(*lists) for name in item.split(BETWEEN_LABELS)]
    return [name for name in names if name] if any(names) or [] in lists else None


def _list_items(cell: str, where: str) -> list[str]:
    inside = cell[1:-1]
    try:
        if cell[-1] != _CLOSING[cell[0]] or not re.fullmatch(_ITEMS, inside):
            raise ValueError("not a flat list")
        return [_item_text(item) for item in re.findall(_ITEM, inside)]
    except (ValueError, SyntaxError):
        raise UserError(f'{where}: {short(cell)} is not a list of labels; write a|b or ["a", "b"]') from None


def _item_text(item: str) -> str:
    """A quoted name without its quotes and escapes, or a whole number. A fraction is a score, not a label."""
    if item.startswith('"') and "\\x" not in item:
        return whole_characters(json.loads(item, strict=False))
    if item.startswith(("'", '"')):
        with warnings.catch_warnings(action="ignore"):  # About a backslash that starts no escape.
            return whole_characters(ast.literal_eval(item))
    if item.lower() in ("true", "false"):
        return "1" if item.lower() == "true" else "0"
    whole, _, decimals = item.partition(".")
    if decimals.strip("0") or "e" in whole:
        raise ValueError("not a whole number")
    return whole
