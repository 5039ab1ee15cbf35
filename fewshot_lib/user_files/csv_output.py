"""Writing rows as CSV that our readers get back unchanged, and that no spreadsheet runs."""

import csv
from collections.abc import Iterable, Sequence
from typing import TextIO

from fewshot_lib.user_files import formulas

type Cell = str | float  # A float is a score.

SCORE_DECIMALS = 4


def write_csv(rows: Iterable[Sequence[Cell]], file: TextIO) -> None:
    plain = csv.writer(file, lineterminator="\n")
    quoting_all = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in rows:
        cells = [formulas.disarm(c) if isinstance(c, str) else f"{c:.{SCORE_DECIMALS}f}" for c in row]
        # Outside quotes, a reader drops a leading space or byte-order mark, and ends a row at a \r.
        needs_quotes = any(cell.startswith((" ", "\ufeff")) or "\r" in cell for cell in cells)
        (quoting_all if needs_quotes else plain).writerow(cells)
