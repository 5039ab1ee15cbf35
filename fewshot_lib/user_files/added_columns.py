"""Giving a user's table back with more columns."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from fewshot_lib.user_files.csv_output import Cell
from fewshot_lib.user_files.own_workbook import WorkbookCopy
from fewshot_lib.user_files.rows import WholeTable
from fewshot_lib.user_files.tables import Note
from fewshot_lib.user_files.writing import check_fits, is_workbook, write_rows_of

type ColumnWriter = Callable[[Iterable[Sequence[Cell]]], None]  # It takes the new cells of each row.


def column_writer(table: WholeTable, names: Sequence[str], out: Path | None, note: Note) -> ColumnWriter:
    """Refuse now what could not be written, and return the function that writes it after the long work.

    From a workbook to a workbook, the result is the user's own, with the columns `names` beside its table.
    """
    if table.sheet and out and is_workbook(out):
        copy = WorkbookCopy(table.sheet, names, out)
        return lambda added: copy.write(table.lines, added, note)
    check_fits(table.rows(), out)

    def write(added: Iterable[Sequence[Cell]]) -> None:
        rows = ([*own, *new] for own, new in zip(table.rows(), added, strict=True))
        write_rows_of(table, rows, out, note, names)

    return write
