"""A copy of a user's workbook, with more columns beside its table.

A workbook is a zip archive of parts. openpyxl would write them all anew, without the formulas' saved values,
most of each chart, and whatever else it does not know. So only the table's sheet is edited here, and the
other parts are copied byte for byte.
"""

from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import ARC_CONTENT_TYPES, REL_NS, XLSM, XLSX

from fewshot_lib.errors import UserError
from fewshot_lib.storage import atomic
from fewshot_lib.user_files import sheet_xml
from fewshot_lib.user_files.csv_output import Cell
from fewshot_lib.user_files.sheet_xml import Element
from fewshot_lib.user_files.tables import Note, Sheet

_MAX_COLUMNS = 16_384  # Excel's own limit.
_MACROS = "vbaProject"  # In the name of each part that holds or signs them.


class WorkbookCopy:
    """Making one refuses what cannot be written, so make it before the long work."""

    def __init__(self, sheet: Sheet, names: Sequence[str], out: Path) -> None:
        self._archive = ZipFile(BytesIO(sheet.workbook))
        self._edited: dict[str, Element] = {}
        self._sheet, self._names, self._out = sheet, names, out
        self._first = sheet_xml.first_free_column(self._part(sheet.part), sheet.header_line)
        if self._first + len(names) - 1 > _MAX_COLUMNS:
            raise UserError(f"{out} would have more than Excel's {_MAX_COLUMNS:,} columns; write a .csv file")

    def write(self, lines: Sequence[int], rows: Iterable[Sequence[Cell]], note: Note) -> None:
        """Put each row's new cells on its line of the sheet, and save the copy whole or not at all."""
        area = CellRange(
            min_col=self._first,
            max_col=self._first + len(self._names) - 1,
            min_row=self._sheet.header_line,
            max_row=max(lines, default=self._sheet.header_line),
        )
        sheet = self._part(self._sheet.part)
        sheet_xml.add_columns(sheet, area, self._names, zip(lines, rows, strict=True))
        for element in [*sheet_xml.filters(sheet), *self._excel_tables()]:
            if sheet_xml.is_beside(element, area) and not sheet_xml.widen(element, area, self._names):
                note(
                    f"the new columns lie outside the Excel table {element.get('displayName')!r}, "
                    "so sorting it will not move them"
                )
        parts = self._archive.namelist()
        if any(part.startswith("_xmlsignatures/") for part in parts):
            note(f"the workbook's digital signature does not hold for {self._out}; sign it again")
        may_have_macros = XLSM.encode() in self._archive.read(ARC_CONTENT_TYPES)
        if may_have_macros and self._out.suffix.lower() == ".xlsx":
            self._unlink_macros()
            if any(_MACROS in part for part in parts):
                note(f"{self._out} cannot hold the workbook's macros; to keep them, end --out in .xlsm")
            parts = [part for part in parts if _MACROS not in part]
        self._save(parts)

    def _part(self, name: str) -> Element:
        """A part's XML, whose changes will be saved."""
        if name not in self._edited:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
            try:
                self._edited[name] = etree.fromstring(self._archive.read(name), parser)
            except (etree.XMLSyntaxError, KeyError):
                raise UserError(f"the workbook's part {name} is damaged; open it and save it again") from None
        return self._edited[name]

    def _excel_tables(self) -> list[Element]:
        links = get_rels_path(self._sheet.part)
        if links not in self._archive.namelist():
            return []
        tables = get_dependents(self._archive, links).find(f"{REL_NS}/table")
        return [self._part(table.target) for table in tables]

    def _unlink_macros(self) -> None:
        """Excel does not open an .xlsx file that says it may have macros."""
        for name in self._archive.namelist():
            if name == ARC_CONTENT_TYPES or name.endswith("workbook.xml.rels"):
                for entry in list(self._part(name)):
                    if _MACROS in entry.get("PartName", entry.get("Target", "")):
                        entry.getparent().remove(entry)
                    elif entry.get("ContentType") == XLSM:
                        entry.set("ContentType", XLSX)

    def _save(self, parts: list[str]) -> None:
        with atomic(self._out) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as copy:
            for name in parts:
                if name in self._edited:
                    xml = self._edited[name]
                    copy.writestr(name, etree.tostring(xml, encoding="UTF-8", standalone=True))
                else:
                    copy.writestr(name, self._archive.read(name))
