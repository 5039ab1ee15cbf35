"""What holds for any table: it is read as it was written, or refused in one line."""

import csv
import io
import json
import re
import unicodedata
from contextlib import redirect_stdout

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.labels import read_label_names, read_labelled
from fewshot_lib.user_files.number_formats import show
from fewshot_lib.user_files.rows import read_table
from fewshot_lib.user_files.writing import write_table

QUICK = settings(derandomize=True, deadline=None, max_examples=60)


def joined(pieces, max_size=6):
    """Texts that are mostly made of pieces that mean something to a reader."""
    piece = st.sampled_from(pieces) | st.characters(codec="utf-8")
    return st.lists(piece, max_size=max_size).map("".join)


CELLS = joined(
    [*"=+-@;,'\"\t\r\n _a1é😊\x00\x0b\x1f\ufeff\uffff", "_x000D_", "_x0041", "#N/A", "00123", "-1", "1" * 20]
)
ROWS = st.lists(st.tuples(CELLS, st.just("a text"), CELLS).map(list), min_size=1, max_size=10)
HEADER = ["=id", "text", "last"]


def as_lines(rows):
    """Cells without what belongs to a file's lines: which line end it uses, and byte-order marks."""
    return [[re.sub("\r\n?", "\n", cell).replace("\ufeff", "") for cell in row] for row in rows]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
@QUICK
@given(rows=ROWS)
@example(rows=[["\ufeff ", "a text", "_x000D_"]])
def test_any_cell_reads_back_as_it_was_written(folder, name, rows):
    write_table(HEADER, iter(rows), folder / name)
    table = read_table(folder / name)
    assert (table.header, table.text_positions, table.count) == (HEADER, [1], len(rows))
    assert as_lines(table.rows()) == as_lines(rows) == as_lines(table.rows())


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
@QUICK
@given(texts=st.lists(CELLS.map(lambda cell: f"a{cell}z"), min_size=1, max_size=5))
@example(texts=["a\x1fz"])
def test_a_lone_column_of_texts_reads_back(folder, name, texts):
    write_table(["text"], [[text] for text in texts], folder / name)
    tidied = [[unicodedata.normalize("NFC", text).replace("\xa0", " ")] for text in texts]
    assert as_lines(read_table(folder / name).rows()) == as_lines(tidied)


@QUICK
@given(cells=st.lists(CELLS.map(lambda cell: cell + "x"), max_size=10), separator=st.sampled_from(",;\t"))
@example(cells=["a;=4+4", "a\n@x", 'a; "+x"', "-1+1"], separator=";")
def test_no_cell_starts_a_formula_wherever_a_spreadsheet_splits(cells, separator):
    with redirect_stdout(io.StringIO()) as printed:
        write_table(["text", "other"], [[cell, cell] for cell in cells], None)
    rows = csv.reader(io.StringIO(printed.getvalue(), newline=""), delimiter=separator)
    assert [cell for row in rows for cell in row if cell.lstrip(" ").startswith(tuple("=+-@"))] == []


@QUICK
@given(
    rows=ROWS, separator=st.sampled_from(",;\t"), encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_what_pythons_csv_writes_is_read(folder, rows, separator, encoding):
    rows = [[cell.replace("'", "") for cell in row] for row in rows]  # Before a sign, it is taken off.
    with (folder / "a.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, quoting=csv.QUOTE_ALL).writerows([HEADER, *rows])
    assert as_lines(read_table(folder / "a.csv").rows()) == as_lines(rows)


@QUICK
@given(rows=ROWS, escaped=st.booleans(), indent=st.sampled_from([None, 1]))
def test_what_pythons_json_writes_is_read_as_lines_and_as_an_array(folder, rows, escaped, indent):
    objects = [dict(zip(HEADER, row, strict=True)) for row in rows]
    lines = "\n".join(json.dumps(each, ensure_ascii=escaped) for each in objects)
    for content in lines, json.dumps(objects, ensure_ascii=escaped, indent=indent):
        (folder / "a.json").write_text(content, "utf-8")
        assert list(read_table(folder / "a.json").rows()) == rows


@QUICK
@given(
    names=st.sets(
        st.text("ab'\"[](){},\\é😊", max_size=5).map(lambda name: f"x{name}"), min_size=1, max_size=4
    )
)
def test_a_list_of_labels_is_read_however_it_is_written(folder, names):
    for cell in "|".join(names), json.dumps(list(names)), str(list(names)), str(tuple(names)), str(names):
        write_table(["text", "label"], [["a text", cell]], folder / "a.csv")
        assert read_labelled(folder / "a.csv").documents[0].labels == tuple(sorted(names))


STARTS = [
    "",
    "text,label\n",
    "text\tlabel\n",
    "text,label\na,",
    '{"text": "a", "label": ',
    '[{"text": "a", "label": ',
]
JUNK = joined(
    [*",;\t\r\n\"'[]{}()|:\\#a1\x00", "null", "1e999", '"a"', "\\ud83d", "\\x", "\\N", "}]"], max_size=12
)


@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.json"])
@QUICK
@given(start=st.sampled_from(STARTS), rest=JUNK.map(str.encode) | st.binary(max_size=20))
def test_any_bytes_are_read_or_refused_in_one_line(folder, name, start, rest):
    (folder / name).write_bytes(start.encode() + rest)
    for reader in read_table, read_labelled, read_label_names:
        try:
            assert reader(folder / name)
        except UserError as refusal:
            assert "\n" not in str(refusal) and name in str(refusal)


CODES = st.lists(
    st.sampled_from(
        [
            *'0#?.,%;@/ -"\\[]',
            "E+00",
            "General",
            "yyyy",
            "mm",
            "d",
            "[h]",
            "ss.00",
            "AM/PM",
            "[Red]",
            "[$€-407]",
        ]
    ),
    max_size=6,
).map("".join)


@QUICK
@given(value=st.integers() | st.floats() | st.datetimes() | st.times(), code=CODES)
def test_any_format_can_show_any_value(value, code):
    assert isinstance(show(value, code), str)


@QUICK
@given(cents=st.integers(-(10**13), 10**13), moment=st.datetimes())
def test_common_formats_agree_with_pythons_own(cents, moment):
    assert show(cents / 100, "#,##0.00") == f"{cents / 100:,.2f}"
    assert show(abs(cents), "00000") == f"{abs(cents):05}"
    moment = moment.replace(microsecond=0)
    assert show(moment, "dddd dd/mm/yy hh:mm:ss AM/PM") == f"{moment:%A %d/%m/%y %I:%M:%S %p}"
