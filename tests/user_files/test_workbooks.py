import re
import zipfile

import openpyxl
import pytest

from fewshot_lib.errors import UserError
from fewshot_lib.user_files import workbooks
from fewshot_lib.user_files.labels import read_labelled
from fewshot_lib.user_files.rows import read_rows, read_table

ROWS = [["Late, and; cold", "NA"], ['A “café” for "5 €"', "007"], ["two\nlines", "None"], ["=1+1", "1.50"]]
SHEET = "xl/worksheets/sheet1.xml"


def values(path):
    return [cells for _, cells in read_rows(path, ["text", "label"])]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def edited(path, edit, part=SHEET, rows=(["text", "label"], *ROWS)):
    """A workbook of one sheet, with the XML of one part changed."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, edit(content) if name == part else content)
    return path


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    rows = [["Tickets"], [], [None, "Label", "Text"], *([None, label, text] for text, label in ROWS), []]
    path = workbook(
        tmp_path / "a.xlsx", notes=[["Read me"]], data=[*rows, [None, 7, 12.0], [None, True, 0.5]]
    )
    book = openpyxl.load_workbook(path)
    book["data"]["B9"].number_format = "000"
    book["data"]["C7"].data_type = "s"  # It starts with "=", and is text.
    book.save(path)
    assert values(path) == [*ROWS, ["12", "007"], ["0.5", "TRUE"]]


def test_a_workbook_with_two_tables_is_refused(tmp_path):
    rows = [["text", "label"], *ROWS]
    with pytest.raises(UserError, match=r"'May', 'June'"):
        values(workbook(tmp_path / "a.xlsx", May=rows, June=rows))


def test_a_formula_gives_the_result_that_was_saved_with_it(tmp_path):
    def with_result(xml):
        return re.sub(r"<f>1\+1</f><v ?(/|></v)>", "<f>1+1</f><v>2</v>", xml)

    assert values(edited(tmp_path / "a.xlsx", with_result))[-1] == ["2", "1.50"]


def test_a_formula_with_no_saved_result_is_refused_only_where_it_is_needed(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["subject", "text", "label"], ["late", '=A2&"!"', "delivery"]])
    with pytest.raises(UserError, match=r"cell B2: .* has no saved value; recalculate"):
        values(path)
    assert read_labelled(path, "subject").documents[0].text == "late"


def test_an_error_is_no_label(tmp_path):
    labelled = read_labelled(
        workbook(tmp_path / "a.xlsx", data=[["text", "label"], ["a", "#N/A"], ["b", "x"]])
    )
    assert ([d.labels for d in labelled.documents], labelled.notes) == (
        [("x",)],
        ["left out line 2, with no label"],
    )


def test_a_merged_cell_reaches_all_of_its_rows_and_no_other_column(tmp_path):
    rows = [["text", "label"], [], ["a", "x"], ["b"], ["c"], ["d"], ["wide"], ["e", "y"], ["f"]]
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data=rows))
    for cells in ("B1:B2", "B3:B5", "A7:B7", "B8:B20"):
        book["data"].merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert dict(values(tmp_path / "a.xlsx")) == {
        "a": "x",
        "b": "x",
        "c": "x",
        "d": "",
        "wide": "",
        "e": "y",
        "f": "y",
    }


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_never_read(tmp_path, state):
    path = workbook(
        tmp_path / "a.xlsx",
        old=[["text", "label", "tag"], ["old", "x", "x"]],
        new=[["text", "label"], ["new", "y"]],
    )
    book = openpyxl.load_workbook(path)
    book["old"].sheet_state = state
    book.save(path)
    assert values(path) == [["new", "y"]]
    with pytest.raises(UserError, match="no header with 'text' and 'tag'"):
        read_labelled(path, "text", "tag")


def test_a_whole_sheet_keeps_a_column_with_no_name_and_can_keep_an_empty_row(tmp_path):
    path = workbook(tmp_path / "a.xlsx", inbox=[["text"], ["a"], [], ["b", 1234567890123456]])
    whole = read_table(path, keep_blank_rows=True)
    assert whole.header == ["text", ""]
    assert list(whole.rows()) == [["a", ""], ["", ""], ["b", "1234567890123456"]]
    assert read_table(workbook(tmp_path / "b.xlsx", inbox=[["text"], ["a"], [], ["b"]])).count == 2


DAMAGE = {
    "a sheet that is cut off": (SHEET, lambda xml: xml[: xml.index("lines")], "is damaged"),
    "row two billion": (
        SHEET,
        lambda xml: xml.replace('<row r="5"', '<row r="2000000000"'),
        "beyond Excel's",
    ),
    "no such column": (SHEET, lambda xml: xml.replace('"B5"', '"ZZZZZ5"'), "is damaged"),
    "a text as a number": (
        SHEET,
        lambda xml: re.sub("<f>.*</f><v ?(/|></v)>", "<v>x</v>", xml),
        "is damaged",
    ),
    "an entity": (SHEET, lambda xml: '<!DOCTYPE a [<!ENTITY b "c">]>' + xml, "is damaged"),
    "broken styles": ("xl/styles.xml", lambda xml: xml[:100], "is damaged"),
}


@pytest.mark.parametrize(("part", "edit", "message"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_workbook_gets_one_line(tmp_path, part, edit, message):
    with pytest.raises(UserError, match=message) as refusal:
        values(edited(tmp_path / "a.xlsx", edit, part))
    assert "\n" not in str(refusal.value)


def test_a_workbook_that_unpacks_to_too_much_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr(SHEET, "never read")
        archive.getinfo(SHEET).file_size = 600 * 10**6
    with pytest.raises(UserError, match="unpacks to 600 MB"):
        values(tmp_path / "a.xlsx")


def test_a_cell_far_to_the_right_counts_with_the_gap_before_it(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_CELLS", 16_000)
    with pytest.raises(UserError, match="more than 16,000 cells"):
        values(edited(tmp_path / "a.xlsx", lambda xml: xml.replace('"B5"', '"XFD5"')))
