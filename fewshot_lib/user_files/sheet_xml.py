"""Adding columns to the XML of a worksheet (ECMA-376, part 1, 18.3), and leaving the rest of it as it is."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any

from lxml import etree
from openpyxl.utils import coordinate_to_tuple, get_column_letter
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import SHEET_MAIN_NS, XML_NS

from fewshot_lib.user_files.csv_output import SCORE_DECIMALS, Cell
from fewshot_lib.user_files.workbooks import is_hidden
from fewshot_lib.user_files.writing import escape

type Element = Any

_MAIN = f"{{{SHEET_MAIN_NS}}}"


def first_free_column(sheet: Element, header_line: int) -> int:
    """The column after the last that has a value, a formula or a merged cell, from the header down."""
    last = 0
    for line, row in _numbered_rows(sheet):
        if line >= header_line:
            last = max([last, *(column for column, cell in _numbered_cells(row) if len(cell))])
    for merged in sheet.iterfind(f"{_MAIN}mergeCells/{_MAIN}mergeCell"):
        area = CellRange(merged.get("ref"))
        if area.max_row >= header_line:
            last = max(last, area.max_col)
    return last + 1


def add_columns(
    sheet: Element, area: CellRange, names: Sequence[str], rows: Iterable[tuple[int, Sequence[Cell]]]
) -> None:
    """Fill an area with a row of names, and below it each of `rows` on the line that it gives."""
    row_at = dict(_numbered_rows(sheet))
    header = row_at[area.min_row]
    last_name = [cell for _, cell in _numbered_cells(header) if len(cell)][-1]
    _put_cells(header, area.min_row, area.min_col, names, style=last_name.get("s"))
    row = header
    for line, cells in rows:
        if line not in row_at:  # An empty row may have no element.
            row_at[line] = row.makeelement(f"{_MAIN}row", r=str(line))
            row_at.get(line - 1, row).addnext(row_at[line])
        row = row_at[line]
        _put_cells(row, line, area.min_col, cells)
    for column in range(area.min_col, area.max_col + 1):
        _show_column(sheet, column)
    for size in sheet.iterfind(f"{_MAIN}dimension"):
        size.set("ref", CellRange(size.get("ref")).union(area).coord)


def filters(sheet: Element) -> list[Element]:
    return sheet.findall(f"{_MAIN}autoFilter")


def is_beside(element: Element, area: CellRange) -> bool:
    """Whether a filter or an Excel table covers the rows of the area."""
    own = CellRange(element.get("ref"))
    return own.min_row <= area.min_row <= own.max_row


def widen(element: Element, area: CellRange, names: Sequence[str]) -> bool:
    """Take new columns into a filter or an Excel table, so that they are sorted with their rows.

    False if it cannot be done: the columns do not adjoin it, or a query decides what the table holds.
    """
    own = CellRange(element.get("ref"))
    if (columns := element.find(f"{_MAIN}tableColumns")) is not None:
        adjoins = (own.min_row, own.max_col + 1) == (area.min_row, area.min_col)
        is_plain = element.get("tableType", "worksheet") == "worksheet"
        if not adjoins or not is_plain or element.get("headerRowCount") == "0":
            return False
        last_id = max(int(column.get("id")) for column in columns)
        for number, name in enumerate(names, last_id + 1):
            etree.SubElement(columns, f"{_MAIN}tableColumn", id=str(number), name=escape(name))
        columns.set("count", str(len(columns)))
    for each in [element, *filters(element)]:
        covered = CellRange(each.get("ref"))
        covered.max_col = max(covered.max_col, area.max_col)
        each.set("ref", covered.coord)
    return True


def _numbered_rows(sheet: Element) -> Iterator[tuple[int, Element]]:
    """A row, like a cell, may leave its place unsaid. Then it follows the one before."""
    line = 0
    for row in sheet.iterfind(f"{_MAIN}sheetData/{_MAIN}row"):
        line = int(float(row.get("r", line + 1)))
        yield line, row


def _numbered_cells(row: Element) -> Iterator[tuple[int, Element]]:
    column = 0
    for cell in row.findall(f"{_MAIN}c"):
        column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
        yield column, cell


def _put_cells(row: Element, line: int, first: int, values: Sequence[Cell], style: str | None = None) -> None:
    """A row lists its cells from left to right. The new ones may replace some that only have a colour."""
    place = 0
    for column, cell in _numbered_cells(row):
        if column < first:
            place += 1
        elif column < first + len(values):
            row.remove(cell)
    row.attrib.pop("spans", None)  # An optional hint at the row's width.
    for offset, value in enumerate(values):
        cell = _new_cell(row, value)
        cell.set("r", f"{get_column_letter(first + offset)}{line}")
        if style:
            cell.set("s", style)
        row.insert(place + offset, cell)


def _new_cell(row: Element, value: Cell) -> Element:
    """An inline string is never read as a formula or a number."""
    cell = etree.SubElement(row, f"{_MAIN}c")
    if not isinstance(value, str):
        etree.SubElement(cell, f"{_MAIN}v").text = f"{value:.{SCORE_DECIMALS}f}"
    elif value:
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, f"{_MAIN}is"), f"{_MAIN}t")
        text.text = escape(value)
        if value != value.strip():
            text.set(f"{{{XML_NS}}}space", "preserve")
    return cell


def _show_column(sheet: Element, column: int) -> None:
    """People hide all the columns beside their table. Cut one out of such a run."""
    for run in sheet.findall(f"{_MAIN}cols/{_MAIN}col"):
        first, last = int(run.get("min")), int(run.get("max"))
        if first <= column <= last and is_hidden(run.attrib):
            for start, end in (first, column - 1), (column + 1, last):
                if start <= end:
                    part = deepcopy(run)
                    part.attrib.update({"min": str(start), "max": str(end)})
                    run.addprevious(part)
            run.getparent().remove(run)
    for runs in sheet.findall(f"{_MAIN}cols"):
        if not len(runs):  # Excel takes an empty list for damage.
            sheet.remove(runs)
