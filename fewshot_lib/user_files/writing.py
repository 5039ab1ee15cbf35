"""Writing a table as CSV or xlsx, so that users' text stays text and our readers get it back unchanged."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from reprlib import repr as short
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter

from fewshot_lib.errors import UserError
from fewshot_lib.storage import atomic
from fewshot_lib.user_files.csv_output import SCORE_DECIMALS, Cell, write_csv
from fewshot_lib.user_files.rows import WholeTable
from fewshot_lib.user_files.tables import Note
from fewshot_lib.user_files.workbooks import MAX_SHEET_ROWS, ShownValue

MAX_CELL_CHARACTERS = 32_767  # Excel's own limit.
# What XML cannot hold, and an underscore that would be taken for the start of such a character's escape.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def check_destination(
    out: Path | None, inputs: Iterable[Path | None], suffixes: Sequence[str] = (".csv", ".xlsx")
) -> None:
    """Refuse, before the long work, a file that could not or should not be written after it."""
    if out is None:
        return
    if out.suffix.lower() not in suffixes:
        raise UserError(f"cannot write {out}; end its name in {' or '.join(suffixes)}")
    if out.exists():
        for path in inputs:
            if path is not None and path.exists() and out.samefile(path):
                raise UserError(f"writing {out} would replace the input {path}; choose another name")
        if not out.is_file() or not os.access(out, os.W_OK):
            raise UserError(f"{out} is not a file that you can write to; choose another name")
    folder = Path(os.path.realpath(out)).parent
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise UserError(f"{folder} is not a folder that you can write to; make it, or choose another")


def check_folder(out: Path) -> None:
    """Refuse, before the long work, a folder that could be neither made nor written in."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if os.path.lexists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(f"{nearest} is not a folder that you can write to; give another --out")


def check_fits(rows: Iterable[Sequence[Cell]], out: Path | None) -> None:
    """Refuse, before the long work, rows that are bound for a workbook and too many or too long for one."""
    if out is not None and is_workbook(out):
        for _ in _within_excel_limits(chain([[]], rows), out):  # The header takes the first row.
            pass


def write_rows_of(
    table: WholeTable, rows: Iterable[Sequence[Cell]], out: Path | None, note: Note, added: Sequence[str] = ()
) -> None:
    """Write rows with a table's columns and the `added` ones. What is hidden stays so, or a note says it."""
    hidden = table.sheet.hidden_columns if table.sheet else ()
    write_table([*table.header, *added], rows, out, hidden)
    if hidden and not (out and is_workbook(out)):
        names = [table.header[position] for position in hidden]
        note(f"CSV shows the workbook's hidden columns {short(names)}; an .xlsx file keeps them hidden")


def write_table(
    header: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    destination: Path | None,
    hidden_columns: Sequence[int] = (),
) -> None:
    """Write a .csv or .xlsx file, whole or not at all. With no destination, print CSV."""
    all_rows = chain([header], rows)
    if destination is None:
        write_csv(all_rows, sys.stdout)
        return
    with atomic(destination) as draft:
        if is_workbook(destination):
            _write_workbook(_within_excel_limits(all_rows, destination), draft, hidden_columns)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                write_csv(all_rows, file)


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _within_excel_limits(rows: Iterable[Sequence[Cell]], out: Path) -> Iterator[Sequence[Cell]]:
    for line, row in enumerate(rows, 1):
        if line > MAX_SHEET_ROWS:
            raise UserError(f"{out} would have more than Excel's {MAX_SHEET_ROWS:,} rows; write a .csv file")
        if any(isinstance(cell, str) and len(escape(cell)) > MAX_CELL_CHARACTERS for cell in row):
            raise UserError(
                f"row {line} of {out} would have a cell of more than Excel's {MAX_CELL_CHARACTERS:,} "
                "characters; write a .csv file"
            )
        yield row


def _write_workbook(rows: Iterable[Sequence[Cell]], path: Path, hidden_columns: Sequence[int]) -> None:
    book = Workbook(write_only=True)
    with closing(book.create_sheet()) as sheet:
        sheet.freeze_panes = "A2"  # The header stays in view.
        for position in hidden_columns:
            sheet.column_dimensions[get_column_letter(position + 1)].hidden = True
        for row in rows:
            sheet.append([_sheet_cell(sheet, cell) for cell in row])
    book.save(path)


def _sheet_cell(sheet: Any, cell: Cell) -> Any:
    if not isinstance(cell, str):
        written = WriteOnlyCell(sheet, round(float(cell), SCORE_DECIMALS))
        written.number_format = "0." + "0" * SCORE_DECIMALS
    elif isinstance(cell, ShownValue) and not _has_too_many_digits(cell):
        written = WriteOnlyCell(sheet, cell.value)
        written.number_format = cell.number_format
    elif cell:
        written = WriteOnlyCell(sheet, escape(cell))
        if written.data_type != "s":  # openpyxl takes "=1+1" for a formula, and "#N/A" for an error.
            written.data_type = "s"
            written.quotePrefix = True  # It stays text when the user edits the cell, too.
    else:
        written = None
    return written


def _has_too_many_digits(cell: ShownValue) -> bool:
    """A spreadsheet keeps 15 digits of a number, so a longer id survives only as text."""
    return isinstance(cell.value, int) and abs(cell.value) >= 10**15


def escape(text: str) -> str:
    """Write characters as `_xHHHH_` where the xlsx format asks for it."""
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
