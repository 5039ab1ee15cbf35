"""A row's text: the cells of one column or several, tidied, joined and held to a limit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.tables import FileRow, column_key, find_column, tidy

type TextColumns = str | tuple[str, ...]  # A column's name, or the names of those to join.

MAX_TEXT_CHARACTERS = 1_000_000
# With an empty line after it, a subject is never taken for a part of the body's first line or header.
_BETWEEN_COLUMNS = "\n\n"
# What a spreadsheet shows, and saves in CSV too, where a formula has failed.
_ERRORS = frozenset("#N/A #NAME? #NULL! #NUM! #REF! #VALUE! #DIV/0! #SPILL! #CALC! #ERROR!".split())


def column_names(columns: TextColumns) -> list[str]:
    """The names in the order given, each once."""
    names: dict[str, str] = {}
    for name in [columns] if isinstance(columns, str) else columns:
        names.setdefault(column_key(name), name)
    return list(names.values())


def cell_text(cell: str) -> str:
    """A cell as a text or a label. A spreadsheet's error is neither."""
    text = tidy(cell)
    return "" if text in _ERRORS else text


def joined(cells: Iterable[str]) -> str:
    return _BETWEEN_COLUMNS.join(filter(None, map(cell_text, cells)))


@dataclass(frozen=True)
class TextCells:
    """Where the rows of a file have their text."""

    path: Path
    positions: Sequence[int]

    @classmethod
    def find(cls, path: Path, header: FileRow, names: Sequence[str]) -> Self:
        positions = [find_column(path, header, name) for name in names]
        return cls(path, [position for position in positions if position is not None])

    def text(self, row: FileRow) -> str:
        text = joined(row.cells[position] for position in self.positions)
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UserError(
                f"{self.path}, line {row.line}: the text has {len(text):,} characters, and the limit is "
                f"{MAX_TEXT_CHARACTERS:,}; shorten it, or remove the row"
            )
        return text
