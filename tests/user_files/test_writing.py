import os
from datetime import date, datetime

import openpyxl
import pytest

from fewshot_lib.errors import UserError
from fewshot_lib.user_files import writing
from fewshot_lib.user_files.labels import read_labelled
from fewshot_lib.user_files.rows import read_table
from fewshot_lib.user_files.writing import check_destination, check_fits, write_table

BOTH = pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])


def printed(cells, capsys):
    write_table(["text", "other"], [[cell, cell] for cell in cells], None)
    return capsys.readouterr().out


def test_plain_numbers_and_prose_are_printed_as_they_are(capsys):
    cells = ["-1", "+2.5", "-1e-3", "-5%", "a - b; c = d", "it's"]
    assert printed(cells, capsys).splitlines()[1:] == [f"{cell},{cell}" for cell in cells]


def test_a_workbook_holds_text_as_text_and_scores_as_numbers(tmp_path):
    write_table(["text", "id", "error", "score"], [["=4+4", "00123", "#N/A", 0.123456]], tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]
    assert [cell.value for cell in cells] == ["=4+4", "00123", "#N/A", 0.1235]
    assert [cell.data_type for cell in cells] == ["s", "s", "s", "n"]


def test_numbers_and_dates_go_from_sheet_to_sheet_as_they_were(tmp_path, capsys):
    cells = [(123, "00000"), (0.256, "0%"), (date(2025, 3, 4), "dd.mm.yyyy"), (True, "General"), (7, "0")]
    book = openpyxl.Workbook()
    book.active.append(["id", "share", "day", "open", "text"])
    for column, (value, number_format) in enumerate(cells, 1):
        book.active.cell(2, column, value).number_format = number_format
    book.save(tmp_path / "in.xlsx")
    table = read_table(tmp_path / "in.xlsx")

    write_table(table.header, table.rows(), tmp_path / "out.xlsx")
    cells[2] = datetime(2025, 3, 4), "dd.mm.yyyy"
    assert [
        (c.value, c.number_format) for c in openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    ] == cells
    write_table(table.header, table.rows(), None)
    assert capsys.readouterr().out.splitlines()[1] == "00123,26%,04.03.2025,TRUE,7"


@BOTH
def test_rows_that_were_written_out_and_partly_labelled_can_be_fitted(tmp_path, name):
    rows = [["T1", "@shop late", "-late"], ["T2", "not yet read", ""], ["T3", "a;=4+4", "-1"]]
    write_table(["id", "text", "label"], rows, tmp_path / name)
    labelled = read_labelled(tmp_path / name)
    assert [(d.text, d.labels) for d in labelled.documents] == [
        ("@shop late", ("-late",)),
        ("a;=4+4", ("-1",)),
    ]
    assert (labelled.lines, labelled.notes) == ([2, 4], ["left out line 3, with no label"])


@BOTH
def test_a_write_that_is_stopped_leaves_the_old_file(tmp_path, name):
    def rows():
        yield ["first"]
        raise KeyboardInterrupt

    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(["text"], rows(), tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.xls", "end its name in .csv or .xlsx"),
        ("missing/out.csv", "not a folder that you can write to"),
        ("folder.csv", "not a file that you can write to"),
        ("folder.csv/../in.csv", "would replace the input"),
        ("soft.csv", "would replace the input"),
        ("hard.csv", "would replace the input"),
    ],
)
def test_a_bad_destination_is_refused(tmp_path, name, message):
    source = tmp_path / "in.csv"
    source.write_text("text\n")
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "soft.csv").symlink_to(source)
    os.link(source, tmp_path / "hard.csv")
    check_destination(tmp_path / "new.XLSX", [source])
    with pytest.raises(UserError, match=message):
        check_destination(tmp_path / name, [None, source])


@pytest.mark.parametrize(
    ("rows", "message"), [([["x" * 32_768]], "row 2 .* 32,767 characters"), ([["x"]] * 3, "Excel's 3 rows")]
)
def test_what_excel_cannot_hold_is_refused_and_not_cut(tmp_path, monkeypatch, rows, message):
    monkeypatch.setattr(writing, "MAX_SHEET_ROWS", 3)
    check_fits(rows, tmp_path / "a.csv")
    check_fits([["x" * 32_767]] * 2, tmp_path / "a.xlsx")
    with pytest.raises(UserError, match=message):
        check_fits(rows, tmp_path / "a.xlsx")
    with pytest.raises(UserError, match=message):
        write_table(["text"], rows, tmp_path / "a.xlsx")
    assert list(tmp_path.iterdir()) == []
