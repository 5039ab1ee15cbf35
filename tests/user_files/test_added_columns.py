import re
from zipfile import ZipFile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table
from openpyxl.xml.constants import XLSM, XLSX

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.added_columns import column_writer
from fewshot_lib.user_files.rows import read_table

SHEET = "xl/worksheets/sheet1.xml"
NAMES = ["label", "score", "second"]
ADDED = [["=1+1", 0.123456, "007"], ["", "", ""], ["a\x0bb", 1.0, ""]]


@pytest.fixture
def book():
    """A title, a header on line 2, and an empty line between two rows."""
    book = openpyxl.Workbook()
    for row in ["Inbox"], ["id", "salary", "text"], [1, 900, "late"], [], [2, 800, "lost"]:
        book.active.append(row)
    return book


def parts(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(book, path, edit=lambda parts: parts):
    book.save(path)
    edited = edit(parts(path))
    with ZipFile(path, "w") as archive:
        for name, content in edited.items():
            archive.writestr(name, content)
    return path


def in_sheet(pattern, replacement):
    return lambda parts: parts | {SHEET: re.sub(pattern, replacement, parts[SHEET])}


def add(path, name="out.xlsx"):
    """The file with the new columns, and the notes on it."""
    notes = []
    column_writer(read_table(path, keep_blank_rows=True), NAMES, path.with_name(name), notes.append)(ADDED)
    return path.with_name(name), notes


def test_only_the_sheet_of_the_table_changes(book, tmp_path):
    sheet, chart = book.active, BarChart()
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[5].hidden = True
    sheet["A3"].hyperlink, sheet["C3"].comment = "https://example.org/1", Comment("Call", "Ann")
    sheet["C2"].font = Font(bold=True)
    chart.add_data(Reference(sheet, 2, 3, 2, 5))
    sheet.add_chart(chart, "J1")
    book.create_sheet("rates").sheet_state = "hidden"
    path = saved(book, tmp_path / "in.xlsx")
    out, notes = add(path)
    assert parts(out) | {SHEET: b""} == parts(path) | {SHEET: b""} and notes == []
    sheet = openpyxl.load_workbook(out).active
    assert sheet.column_dimensions["B"].hidden and sheet.row_dimensions[5].hidden
    assert (sheet["A3"].hyperlink.target, sheet["C3"].comment.text) == ("https://example.org/1", "Call")
    assert [(cell.value, cell.font.b) for cell in sheet[2][3:]] == [(name, True) for name in NAMES]
    assert [(cell.value, cell.data_type) for cell in sheet[3][3:]] == [
        ("=1+1", "s"),
        (0.1235, "n"),
        ("007", "s"),
    ]


def test_a_formula_keeps_its_value_for_the_next_command(book, tmp_path):
    book.active["C3"] = '=LOWER("LATE")'
    with_value = in_sheet(rb'<c r="C3">(<f>.*?</f>).*?</c>', rb'<c r="C3" t="str">\1<v>late</v></c>')
    out, _ = add(saved(book, tmp_path / "in.xlsx", with_value))
    assert openpyxl.load_workbook(out).active["C3"].value == '=LOWER("LATE")'
    rows = [row[2:] for row in read_table(out).rows()]
    assert rows == [["late", "=1+1", "0.1235", "007"], ["lost", "a\x0bb", "1", ""]]


def test_cells_that_do_not_state_their_place(book, tmp_path):
    out, _ = add(saved(book, tmp_path / "in.xlsx", in_sheet(rb'<c r="\w+"', b"<c")))
    assert next(read_table(out).rows()) == ["1", "900", "late", "=1+1", "0.1235", "007"]


def test_the_new_columns_cover_nothing_and_can_be_seen(book, tmp_path):
    sheet = book.active
    sheet["D5"] = "a remark"
    sheet.merge_cells("D5:E5")
    sheet["G3"].font = sheet["K3"].font = Font(bold=True)
    sheet.column_dimensions.group("E", "Z", hidden=True)
    out, _ = add(saved(book, tmp_path / "in.xlsx"))
    assert re.findall(rb'r="([A-Z])3"', parts(out)[SHEET]) == [b"A", b"B", b"C", b"F", b"G", b"H", b"K"]
    runs = openpyxl.load_workbook(out).active.column_dimensions.values()
    assert [(run.min, run.max) for run in runs if run.hidden] == [(5, 5), (9, 26)]


def test_a_filter_and_an_excel_table_take_in_the_new_columns(book, tmp_path):
    book.active.auto_filter.ref = "A2:C5"
    out, _ = add(saved(book, tmp_path / "in.xlsx"))
    assert openpyxl.load_workbook(out).active.auto_filter.ref == "A2:F5"

    book.active.auto_filter.ref = None
    book.active.add_table(Table(displayName="Inbox", ref="A2:C5"))
    out, notes = add(saved(book, tmp_path / "in.xlsx"))
    table = openpyxl.load_workbook(out).active.tables["Inbox"]
    assert (table.ref, table.autoFilter.ref, table.column_names[3:], notes) == ("A2:F5", "A2:F5", NAMES, [])

    book.active["D3"] = "a remark"
    _, [note] = add(saved(book, tmp_path / "in.xlsx"))
    assert "outside the Excel table 'Inbox'" in note


def test_macros_are_kept_or_their_loss_is_told(book, tmp_path):
    def with_macros(parts):
        link = b'<Relationship Id="m" Type="vba" Target="vbaProject.bin"/></Relationships>'
        types, links = "[Content_Types].xml", "xl/_rels/workbook.xml.rels"
        return parts | {
            "xl/vbaProject.bin": b"macros",
            types: parts[types].replace(XLSX.encode(), XLSM.encode()),
            links: parts[links].replace(b"</Relationships>", link),
        }

    path = saved(book, tmp_path / "in.xlsm", with_macros)
    out, notes = add(path, "out.xlsm")
    assert parts(out) | {SHEET: b""} == parts(path) | {SHEET: b""} and notes == []
    out, [note] = add(path)
    assert "macros" in note and read_table(out).count == 2
    assert not re.search("vbaProject|macroEnabled", str(parts(out)))


def test_csv_says_that_it_shows_a_hidden_column(book, tmp_path):
    book.active.column_dimensions.group("A", "B", hidden=True)
    _, [note] = add(saved(book, tmp_path / "in.xlsx"), "out.csv")
    assert "hidden columns ['id', 'salary']" in note


def test_a_full_sheet_is_refused_before_the_work(book, tmp_path):
    book.active["XFC3"] = "far"
    with pytest.raises(UserError, match="16,384 columns"):
        column_writer(read_table(saved(book, tmp_path / "in.xlsx")), NAMES, tmp_path / "out.xlsx", print)
