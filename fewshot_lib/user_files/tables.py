"""What the readers of all formats share: rows of text, and the search for the header among them."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from reprlib import repr as short
from typing import NamedTuple

from fewshot_lib.errors import UserError

MAX_MEGABYTES = 500
HEADER_WITHIN = 50  # Rows: room for a title and an export's details.

type Note = Callable[[str], None]  # Tells the user something that is no error.


class FileRow(NamedTuple):
    """A row's cells, and the line of the file where it starts."""

    line: int
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not any(cell.strip() for cell in self.cells)


@dataclass(frozen=True)
class Sheet:
    """Where in a workbook a table lies."""

    workbook: bytes = field(repr=False)  # As it was read: its owner may save it again while we work.
    part: str  # The sheet's name in that zip archive.
    header_line: int
    hidden_columns: Sequence[int]  # Positions in the header.


@dataclass(frozen=True)
class Table:
    """A header, and a function that starts a new pass over the rows below it."""

    header: FileRow
    body: Callable[[], Iterator[FileRow]]
    sheet: Sheet | None = None


@dataclass(frozen=True)
class Wanted:
    """The columns that will be read, and what to tell a user whose file lacks the required ones."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    text_count: int = 1  # So many of the required columns, from the first on, hold the text.

    @property
    def columns(self) -> list[str]:
        return [*self.required, *self.optional]

    @property
    def advice(self) -> str:
        flags = "--text-column" + (" and --label-column" if len(self.required) > self.text_count else "")
        return f"add what is missing, or give your own names with {flags}"


class NoHeader(UserError):
    """No row near the top of a file has the wanted columns."""


def ignore(message: str) -> None:
    """The `Note` of a caller who does not want notes."""


def whole_characters(text: str) -> str:
    """Replace half a character, which an escape in JSON or xlsx can name but UTF-8 cannot hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def tidy(text: str) -> str:
    """Spell alike what looks alike: composed accents, plain spaces, and none at the ends."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def column_key(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return tidy(name).casefold()


def find_columns(header: FileRow, column: str) -> list[int]:
    """The positions of the columns with a name."""
    return [i for i, name in enumerate(header.cells) if column_key(name) == column_key(column)]


def find_column(path: Path, header: FileRow, column: str) -> int | None:
    """The position of a column, or None if the header lacks it."""
    found = find_columns(header, column)
    if len(found) > 1:
        raise UserError(
            f"{path}, line {header.line}: {len(found)} columns are called {column!r}; rename the others"
        )
    return found[0] if found else None


def find_header(top_rows: Sequence[FileRow], wanted: Wanted) -> FileRow | None:
    """The first row that names all the required columns."""
    return next((row for row in top_rows if all(find_columns(row, name) for name in wanted.required)), None)


def no_header_error(path: Path, top_rows: Sequence[FileRow], wanted: Wanted) -> NoHeader:
    """A refusal that shows the row most like a header: the fullest one."""
    filled = [row for row in top_rows if not row.is_blank]
    if not filled:
        return NoHeader(f"{path} is empty; it needs a header, then a row for each text")
    if "__label__" in "".join(filled[0].cells):
        return NoHeader(f"{path} is in fastText's format; save it as CSV, with the columns text and label")
    fullest = max(filled, key=lambda row: sum(bool(cell) for cell in row.cells))
    names = " and ".join(repr(column) for column in wanted.required)
    return NoHeader(
        f"{path} has no header with {names}: line {fullest.line} has {short(fullest.cells)}; {wanted.advice}"
    )
