"""Reading the table of an xlsx workbook, with each cell as the sheet shows it."""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from reprlib import repr as short
from typing import Any, Self
from zipfile import BadZipFile, ZipFile

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.number_formats import SheetValue, show
from fewshot_lib.user_files.tables import (
    HEADER_WITHIN,
    FileRow,
    Sheet,
    Table,
    Wanted,
    find_columns,
    find_header,
    no_header_error,
    whole_characters,
)

MAX_UNPACKED_MEGABYTES = 250
MAX_CELLS = 5_000_000
MAX_SHEET_ROWS = 1_048_576  # Excel's own limit.
_EMPTY_ROW = ["", ""]  # What a spreadsheet writes for it in CSV: neither an empty line nor one empty text.
_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_COLUMN_RUN = re.compile(rb"<(?:\w+:)?col\s[^>]*>")
_ATTRIBUTE = re.compile(r"""(\w+)\s*=\s*["']([^"']*)""")

type _RowsByLine = dict[int, list[str]]


class ShownValue(str):
    """The text that a sheet shows for a number or a date. It can go into another sheet as what it was."""

    __slots__ = ("number_format", "value")
    value: SheetValue
    number_format: str

    @classmethod
    def of(cls, value: SheetValue, number_format: str) -> Self:
        shown = cls(show(value, number_format))
        shown.value, shown.number_format = value, number_format
        return shown


def read_workbook(path: Path, wanted: Wanted) -> Table:
    """The table of the one visible sheet with the wanted columns. It is held in memory: parsing is slow."""
    try:
        _check_unpacked_size(path)
        with warnings.catch_warnings(action="ignore"):  # They are about features that are not read.
            header, rows, sheet = _read_table(path, wanted)
    except (UserError, PermissionError):
        raise
    except Exception as error:  # openpyxl has no error of its own for damage, and passes on a dozen kinds.
        raise UserError(f"{path} is damaged ({error!r:.80}); open it and save it again") from error

    last_line = max((line for line, cells in rows.items() if cells), default=header.line)

    def body() -> Iterator[FileRow]:
        for line in range(header.line + 1, last_line + 1):
            yield FileRow(line, rows.get(line) or _EMPTY_ROW)

    return Table(header, body, sheet)


def _check_unpacked_size(path: Path) -> None:
    """A workbook is a zip archive. Python unpacks no more than the sizes that the archive states."""
    try:
        with ZipFile(path) as archive:
            megabytes = sum(part.file_size for part in archive.infolist()) / 10**6
    except BadZipFile:
        raise UserError(f"{path} is not an xlsx workbook, or has a password; save it again") from None
    if megabytes > MAX_UNPACKED_MEGABYTES:
        raise UserError(
            f"{path} unpacks to {megabytes:,.0f} MB, and the limit is {MAX_UNPACKED_MEGABYTES}; "
            "save its table as CSV"
        )


def _read_table(path: Path, wanted: Wanted) -> tuple[FileRow, _RowsByLine, Sheet]:
    with closing(load_workbook(path, read_only=True)) as book:
        title, header = _find_sheet(path, book, wanted)
        rows: _RowsByLine = {}
        formulas: set[tuple[int, int]] = set()
        for line, cells in _sheet_rows(path, book[title]):
            if line > header.line:
                rows[line] = _shown_cells(cells)
                formulas.update((line, i) for i, cell in enumerate(cells) if cell.data_type == "f")
        if formulas:
            needed = {i for column in wanted.columns for i in find_columns(header, column)}
            _put_saved_results(path, title, rows, formulas, needed)
        part = book[title]._worksheet_path
    workbook = path.read_bytes()
    with ZipFile(BytesIO(workbook)) as archive:
        xml = archive.read(
            part
        )  # openpyxl lists merged and hidden cells only when it holds a whole workbook.
    _fill_merged_cells(xml, rows)
    width = max(len(cells) for cells in [header.cells, *rows.values()])
    header.cells.extend([""] * (width - len(header.cells)))  # A column may have cells and no name.
    return header, rows, Sheet(workbook, part, header.line, _hidden_columns(xml, width))


def _find_sheet(path: Path, book: Any, wanted: Wanted) -> tuple[str, FileRow]:
    headers: dict[str, FileRow] = {}
    rows_seen: list[FileRow] = []
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        top = takewhile(lambda row: row[0] <= HEADER_WITHIN, _sheet_rows(path, sheet))
        top_rows = [FileRow(line, _shown_cells(cells)) for line, cells in top]
        rows_seen += top_rows
        if header := find_header(top_rows, wanted):
            headers[sheet.title] = header
    if not headers:
        raise no_header_error(path, rows_seen, wanted)
    if len(headers) > 1:
        raise UserError(f"{path} has a table on each of the sheets {list(headers)}; save one by itself")
    return headers.popitem()


def _sheet_rows(path: Path, sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """The rows that have cells, and their numbers. openpyxl walks through every gap, however long."""
    sheet.reset_dimensions()  # Some programs state the wrong size, which would hide rows.
    cell_count = 0
    for line, cells in enumerate(sheet.rows, 1):
        cell_count += len(cells)
        if line > MAX_SHEET_ROWS:
            raise UserError(f"{path} names a row beyond Excel's last, {MAX_SHEET_ROWS:,}; save it again")
        if cell_count > MAX_CELLS:
            raise UserError(f"{path} has a sheet of more than {MAX_CELLS:,} cells; save its table as CSV")
        if cells:
            yield line, cells


def _put_saved_results(
    path: Path, title: str, rows: _RowsByLine, formulas: set[tuple[int, int]], needed: set[int]
) -> None:
    """Replace each formula, given by line and position, with the result that was saved beside it.

    A script saves a formula with no result. It is refused at a `needed` position, and else stays as typed.
    """
    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        for line, cells in _sheet_rows(path, book[title]):
            for i, cell in enumerate(cells):
                if (line, i) not in formulas:
                    continue
                if cell.value is not None or cell.data_type != "n":
                    rows[line][i] = _shown(cell)
                elif i in needed:
                    raise UserError(
                        f"{path}, cell {cell.coordinate}: the formula {short(rows[line][i])} has no saved "
                        "value; recalculate the workbook in a spreadsheet and save it, or make that cell text"
                    )


def is_hidden(run: Mapping[str, str]) -> bool:
    """Whether a run of columns with these XML attributes is out of sight."""
    return run.get("hidden") in ("1", "true") or float(run.get("width", 1)) == 0


def _hidden_columns(xml: bytes, width: int) -> list[int]:
    runs = [dict(_ATTRIBUTE.findall(tag.decode())) for tag in _COLUMN_RUN.findall(xml)]
    hidden = [range(int(run["min"]) - 1, int(run["max"])) for run in runs if is_hidden(run)]
    return [position for position in range(width) if any(position in run for run in hidden)]


def _fill_merged_cells(xml: bytes, rows: _RowsByLine) -> None:
    """A cell that is merged downwards belongs to each row beside it, but is stored in the first alone."""
    last_line = max(rows, default=0)
    for merged in _MERGED_RANGE.findall(xml):
        column, top, _, bottom = range_boundaries(merged.decode())
        if len(rows.get(top, [])) < column:
            continue
        for line in range(top + 1, min(bottom, last_line) + 1):
            if cells := rows.get(line):
                cells.extend([""] * (column - len(cells)))
                cells[column - 1] = rows[top][column - 1]


def _shown_cells(cells: tuple[Any, ...]) -> list[str]:
    shown = [_shown(cell) for cell in cells]
    while shown and not shown[-1]:  # Cells that only have a colour or a border.
        shown.pop()
    return shown


def _shown(cell: Any) -> str:
    if cell.value is None:
        return ""
    if cell.data_type == "f":
        return cell.value if isinstance(cell.value, str) else "="  # The others are array formulas.
    if isinstance(cell.value, str):
        return whole_characters(unescape(cell.value)).replace("\r\n", "\n")
    return ShownValue.of(cell.value, cell.number_format)
