import json
import subprocess
import sys
import tracemalloc
import unicodedata

import pytest

from fewshot_lib.errors import UserError
from fewshot_lib.user_files import rows as table
from fewshot_lib.user_files.labels import read_labelled
from fewshot_lib.user_files.rows import read_rows, read_table

ROWS = [
    ["Late, and; cold", "NA"],
    ['A “café” for "5 €"', "007"],
    ["two\nlines", "None"],
    ["=1+1", "1.50"],
]


def separated(mark=",", header=("text", "label")):
    def cell(value):
        return '"' + value.replace('"', '""') + '"' if {*value} & {mark[0], '"', "\n"} else value

    return "".join(mark.join(map(cell, row)) + "\n" for row in [header, *ROWS])


CLEAN = separated()
JSON_LINES = "".join(json.dumps({"Text": t, "label": name}, ensure_ascii=False) + "\n" for t, name in ROWS)


def values(path, columns=("text", "label")):
    return [row for _, row in read_rows(path, columns)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", CLEAN), ("a.txt", separated("\t")), ("a.jsonl", JSON_LINES)]
)
def test_each_format_reads_the_same_in_each_encoding(write, name, content, encoding):
    assert values(write(content.replace("\n", "\r\n"), name, encoding)) == ROWS


UNTIDY = {
    "semicolons": separated(";"),
    "spaces after commas": separated(", "),
    "header in capitals": separated(header=("TEXT ", "Label")),
    "title": "sep=;\nTickets, by label\n\n" + separated(";"),
    "empty rows": CLEAN.replace("NA\n", "NA\n\n  \n,\n") + ",,\n",
    "header again": CLEAN.replace("NA\n", "NA\n\ufefftext,label\n"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "Markdown fence": f"```csv\n{CLEAN}```\n",
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "loose accents": unicodedata.normalize("NFD", CLEAN),
}


@pytest.mark.parametrize("content", UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_file_reads_as_the_clean_one(write, content):
    assert values(write(content, "ROWS.CSV")) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", 'text\nyes, and; no\n"a, b"\n""\n\nlast', ["yes, and; no", "a, b", "", "last"]),
        ("a.csv", "id,text\n1,\n2,Привет 你好 😊\n3\n", ["", "Привет 你好 😊", ""]),
        ("a.csv", "text\n" + "long " * 100_000, [("long " * 100_000).strip()]),
        ("a.tsv", "\ttext\n0\tone\n", ["one"]),
        ("a.tsv", 'text\tid\n"Great" film\t1\n"Open\t2\nend\t3\n', ['"Great" film', '"Open', "end"]),
        ("a.jsonl", '{"text": null}\n{"text": 1.50}\n{"text": "cut \\ud83d"}', ["", "1.50", "cut \ufffd"]),
    ],
    ids=["lone column", "empty and foreign", "long", "unnamed index", "bare quotes", "odd JSON"],
)
def test_every_text_is_kept(write, name, content, texts):
    assert values(write(content, name), ["text"]) == [[text] for text in texts]


def test_rows_are_not_held_in_memory(write):
    rows = read_rows(write("id,text\n" + f"1,{'word ' * 100}\n" * 5000), ["text"])
    tracemalloc.start()
    count = sum(1 for _ in rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 5000
    assert peak < 250_000  # A tenth of the file.


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n", "no row of"),
        ("a.csv", "Title\nbody;tag\na;b\n", r"line 2 has \['body', 'tag'\].*--label-column"),
        ("a.csv", "text,Text,label\na,b,c\n", "line 1: 2 columns are called 'text'"),
        ("a.csv", "text,label\na,x\nyes, no,y\n", r"line 3: \['yes', 'no', 'y'\].*put quotes"),
        ("a.csv", 'text,label\n"open,x\nb,y\n', "line 2: the quotes in '\"open,x'"),
        ("a.jsonl", '{"text": "a"}\n[1]\n', r"line 2: '\[1\]' is not a JSON object"),
        ("a.jsonl", '{"body": "a"}\n', r"line 1: .*\['body'\].*--text-column"),
        ("a.jsonl", '{"text": "a", "label": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested too deep"),
        ("a.jsonl", "".join(f'{{"text": "a", "{i}": 1}}\n' for i in range(1000)), "1,000 different keys"),
        ("a.json", '[\n{"text": "a"},\n"b"]', "line 3: .* is not a JSON object"),
        ("a.json", '[\n{"text": "a"},\n{"text": "b', "line 3: the JSON array is broken"),
        ("a.json", "[]", "is empty"),
        ("a.txt", "__label__billing I paid twice, sadly\n", "fastText's format; save it as CSV"),
        ("a.xlsx", CLEAN, "not an xlsx workbook"),
        ("a.xls", CLEAN, "save it as .csv"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_in_doubt_gets_one_line_with_the_cause(write, name, content, message):
    with pytest.raises(UserError, match=message) as refusal:
        read_labelled(write(content, name))
    assert "\n" not in str(refusal.value)


def test_too_large_a_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(table.MAX_MEGABYTES * 10**6 + 1)
    with pytest.raises(UserError, match="larger than 500 MB"):
        read_rows(tmp_path / "a.csv", ["text"])


INBOX = "id,text,date\n00123,The shipment is late,2025-01-01\n,,\n\nT3,,2025-01-03\nT4, - wrong amount \n,,\n"


def test_a_whole_table_keeps_its_ids_and_its_rows_with_no_text(write):
    whole = read_table(write(INBOX))
    rows = [
        ["00123", "The shipment is late", "2025-01-01"],
        ["T3", "", "2025-01-03"],
        ["T4", "- wrong amount", ""],
    ]
    assert (whole.header, whole.text_positions, whole.count) == (["id", "text", "date"], [1], 3)
    assert list(whole.rows()) == rows
    lined_up = read_table(write(INBOX), keep_blank_rows=True)
    assert (lined_up.count, list(lined_up.rows())) == (4, [rows[0], ["", "", ""], *rows[1:]])


def test_a_whole_table_of_json_has_every_key_and_numbers_as_typed(write):
    lines = '{"id": 12345678901234567890, "Text": "a"}\n{"text": "b", "more": {"n": [1]}, "id": 1.50}'
    whole = read_table(write(lines, "a.jsonl"))
    assert whole.header == ["id", "Text", "more"]
    assert list(whole.rows()) == [["12345678901234567890", "a", ""], ["1.50", "b", '{"n": [1]}']]


def test_a_whole_table_is_checked_to_its_end_before_it_is_returned(write):
    with pytest.raises(UserError, match="line 302"):
        read_table(write("id,text\n" + "1,fine\n" * 300 + "2,one, too many\n"))


def test_two_stray_quotes_in_a_tsv_file_do_not_join_its_rows(write):
    rows = [['"where is my parcel', "delivery"], ["I paid twice", "billing"], ['it is 15"', "product"]]
    labelled = read_labelled(write("text\tlabel\n" + "".join(f"{a}\t{b}\n" for a, b in rows), "a.tsv"))
    assert [[d.text, *d.labels] for d in labelled.documents] == rows
    assert "line 2" in labelled.notes[0]


def test_a_json_array_reads_as_json_lines_do_and_knows_its_lines(write):
    objects = [{"text": text, "label": label} for text, label in ROWS]
    assert values(write(json.dumps(objects), "a.json")) == ROWS
    assert read_labelled(write("\n" + json.dumps(objects, indent=1), "a.json")).lines == [3, 7, 11, 15]


def test_a_spreadsheets_error_is_no_text_and_stays_in_other_columns(write):
    whole = read_table(write("text,price\n#REF!,1\n#1 fan,#N/A\n"))
    assert list(whole.rows()) == [["", "1"], ["#1 fan", "#N/A"]]


def test_a_folder_for_each_label_is_named_as_such(tmp_path):
    (tmp_path / "billing").mkdir()
    (tmp_path / "billing" / "1.txt").write_text("I paid twice")
    with pytest.raises(UserError, match="a folder of texts for each label, gather them into one CSV"):
        read_labelled(tmp_path)


def test_reading_and_writing_import_no_torch():
    modules = ", ".join(f"fewshot_lib.user_files.{name}" for name in ("labels", "writing"))
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; exit('torch' in sys.modules)"], check=True)
