"""A user's table, row by row: CSV, TSV, JSON or xlsx, as people and spreadsheets save them."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.csv_files import read_csv
from fewshot_lib.user_files.decoding import open_text
from fewshot_lib.user_files.json_files import read_json
from fewshot_lib.user_files.tables import (
    MAX_MEGABYTES,
    FileRow,
    Note,
    Sheet,
    Table,
    Wanted,
    find_column,
    ignore,
)
from fewshot_lib.user_files.texts import TextCells, TextColumns, cell_text, column_names, joined


@dataclass(frozen=True)
class WholeTable:
    """Every column of a table that has been checked to its end.

    Each call of `rows()` starts a new pass over the `count` rows. A row has a cell for each name of the
    header. The text's cells are tidied; the others are as they were typed, or as the sheet showed them.
    """

    header: list[str]
    text_positions: Sequence[int]
    lines: Sequence[int]  # Where each row starts in the file.
    rows: Callable[[], Iterator[list[str]]]
    sheet: Sheet | None = None

    @property
    def count(self) -> int:
        return len(self.lines)

    def texts(self) -> Iterator[str]:
        """A new pass over the text of each row, which is "" if it has none."""
        for cells in self.rows():
            yield joined(cells[position] for position in self.text_positions)

    def only_text(self) -> "WholeTable":
        """The same rows, with the one column `text`."""
        return WholeTable(["text"], [0], self.lines, lambda: ([text] for text in self.texts()))


def read_table(
    path: Path,
    text_column: TextColumns = "text",
    note: Note = ignore,
    *,
    keep_blank_rows: bool = False,
    encoding: str | None = None,
) -> WholeTable:
    """Check a whole file, and give its rows, including those with no text.

    With `keep_blank_rows`, a row of empty cells between two others is kept too, so that what is written
    from the table lines up with it.
    """
    names = column_names(text_column)
    table = open_table(path, Wanted(names, text_count=len(names)), note, encoding)
    text_cells = TextCells.find(path, table.header, names)

    def rows() -> Iterator[list[str]]:
        for _, cells in _data_rows(table, keep_blank_rows):
            for position in text_cells.positions:
                if (text := cell_text(cells[position])) != cells[position]:
                    cells[position] = text
            yield cells

    lines = array("L")
    for row in _data_rows(table, keep_blank_rows):
        text_cells.text(row)  # It refuses one that is too long.
        lines.append(row.line)
    return WholeTable(table.header.cells, text_cells.positions, lines, rows, table.sheet)


def read_rows(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    note: Note = ignore,
    *,
    encoding: str | None = None,
) -> Iterator[FileRow]:
    """Stream the named columns of each row that is not blank. The text's column comes first."""
    wanted = Wanted(required, optional)
    table = open_table(path, wanted, note, encoding)
    text, *others = wanted.columns
    positions = [find_column(path, table.header, column) for column in others]
    return select_cells(table, TextCells.find(path, table.header, [text]), positions)


def select_cells(table: Table, text_cells: TextCells, positions: Sequence[int | None]) -> Iterator[FileRow]:
    """Each row's text, and then some other cells. A column that the table lacks, at None, is empty."""
    for row in _data_rows(table):
        others = ["" if i is None else cell_text(row.cells[i]) for i in positions]
        yield FileRow(row.line, [text_cells.text(row), *others])


def check_file(path: Path) -> None:
    if path.is_dir():
        raise UserError(
            f"{path} is a folder; if it has a folder of texts for each label, gather them into one CSV file, "
            "with the columns text and label"
        )
    if not path.is_file():
        raise UserError(f"there is no file {path}")
    if not path.stat().st_size:
        raise UserError(f"{path} is empty")
    if path.stat().st_size > MAX_MEGABYTES * 10**6:
        raise UserError(f"{path} is larger than {MAX_MEGABYTES} MB; cut it into parts")


def open_table(path: Path, wanted: Wanted, note: Note, encoding: str | None) -> Table:
    """Choose the reader by the file's suffix. A workbook states its own encoding."""
    check_file(path)
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        from fewshot_lib.user_files.workbooks import read_workbook  # openpyxl is slow to import.

        return read_workbook(path, wanted)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return read_json(open_text(path, note, encoding), wanted)
    if suffix in (".csv", ".tsv", ".txt", ""):
        return read_csv(open_text(path, note, encoding), wanted, note)
    raise UserError(f"cannot read {path}; save it as .csv, .tsv, .jsonl or .xlsx")


def _data_rows(table: Table, keep_blank_rows: bool = False) -> Iterator[FileRow]:
    """The rows that hold data, each as wide as the header."""
    width = len(table.header.cells)
    blank_lines: list[int] = []  # They wait for a row of data, so that those at the end are dropped.
    for row in table.body():
        cells = row.cells[:width] + [""] * (width - len(row.cells))
        is_empty_text = width == 1 and row.cells == [""]  # A program writes it as `""`.
        if row.is_blank and not is_empty_text:
            if keep_blank_rows and row.cells:  # An empty line of a text file has no cells, and is no row.
                blank_lines.append(row.line)
        elif not _is_frame(cells, table.header):
            for line in blank_lines:
                yield FileRow(line, [""] * width)
            blank_lines.clear()
            yield FileRow(row.line, cells)


def _is_frame(cells: list[str], header: FileRow) -> bool:
    """Joined files repeat their header, and a table copied from a chat ends in a Markdown fence."""
    return cells == header.cells or (cells[0] == "```" and not any(cells[1:]))
