"""Keeping text from becoming a formula when a spreadsheet opens a CSV file.

A spreadsheet runs a cell that starts with =, +, - or @. Where the comma is the decimal mark, it splits lines
at semicolons and misses our quotes, so a cell may also start in the middle of a text. An apostrophe before
the sign disarms it. Signs that already have apostrophes get one more, so that the change can be undone.
"""

import re

_CELL_START = r'((?:^|[;\t\r\n])[ "]*)'
_SIGN = r"(?='*[=+\-@])"
_ARMED = re.compile(_CELL_START + _SIGN)
_DISARMED = re.compile(_CELL_START + "'" + _SIGN)
_PLAIN_NUMBER = re.compile(r"[+-][0-9.,]*[0-9](?:[eE][+-]?[0-9]+)?%?")


def disarm(cell: str) -> str:
    """The cell as it is safe to write. A plain number such as -1 is no formula, and stays as it is."""
    if _PLAIN_NUMBER.fullmatch(cell):
        return cell
    return _ARMED.sub(r"\1'", cell)


def restore(cell: str) -> str:
    """Undo `disarm`."""
    return _DISARMED.sub(r"\1", cell) if "'" in cell else cell
