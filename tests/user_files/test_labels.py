import csv
import io

import numpy as np
import pytest

from fewshot_lib.errors import UserError
from fewshot_lib.user_files import labels as table_labels
from fewshot_lib.user_files.labels import read_label_names, read_labelled


def with_cells(*cells):
    """A table with a text of its own for each label cell."""
    content = io.StringIO()
    csv.writer(content).writerows([("text", "label"), *((f"text {i}", cell) for i, cell in enumerate(cells))])
    return content.getvalue()


def labels_of(path):
    return [document.labels for document in read_labelled(path).documents]


@pytest.mark.parametrize(
    "cell",
    ["b | a", '["a", "b"]', "['b', 'a']", "['a' 'b']", "['a'\n 'b']", "('a', 'b')", "{'a', 'b'}", "a|b|a|"],
)
def test_several_labels(write, cell):
    labelled = read_labelled(write(with_cells(cell, "[urgent]")))
    assert labelled.multi_label
    assert [d.labels for d in labelled.documents] == [("a", "b"), ("[urgent]",)]


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_awkward_names_survive_a_list_as_python_and_numpy_print_it(write, kind):
    names = ["it's", 'a "b"', "c, d", "e] [f", "back\\slash", "é😊", "12"]
    assert labels_of(write(with_cells(str(kind(names))))) == [tuple(sorted(names))]


def test_labels_that_only_resemble_lists_or_each_other_stay_as_typed(write):
    cells = ["(0, 10]", "[10, 20)", "[a] or [b]", "(none)", "-1", "1", "1.1", "1.10", "1,000", "C", "C++"]
    cells += ["C#", "#C", "a#b"]
    assert labels_of(write(with_cells(*cells))) == [(cell,) for cell in cells]


def test_lists_of_numbers_are_labels_unless_they_are_one_hot(write):
    assert labels_of(write(with_cells("[0, 1]", "[2]", "[1 2]"))) == [("0", "1"), ("2",), ("1", "2")]


def test_differences_that_nobody_can_see_make_no_new_label(write):
    cells = ["café bar", " café  bar ", "cafe\u0301\xa0bar", "\u200bcafé bar\u200e"]
    assert set(labels_of(write(with_cells(*cells)))) == {("café bar",)}


def test_an_empty_list_teaches_no_label_and_an_empty_cell_teaches_nothing(write):
    path = write(with_cells("a", "", "[]", "b", "|"))
    labelled = read_labelled(path)
    assert [d.labels for d in labelled.documents] == [("a",), (), ("b",)]
    assert (labelled.lines, labelled.notes) == ([2, 4, 5], ["left out lines 3, 6, with no label"])
    assert read_labelled(path, keep_no_label=False).lines == [2, 5]


def test_a_spreadsheets_error_in_csv_is_no_label(write):
    labelled = read_labelled(write(with_cells("N/A", "#N/A", "#REF!", "#help")))
    assert [d.labels for d in labelled.documents] == [("N/A",), ("#help",)]
    assert labelled.notes == ["left out lines 3, 4, with no label"]


def test_several_columns_with_the_labels_name_give_several_labels(write):
    path = write("Summary,Labels,Labels,Comment,Comment\none,a,b,x,y\ntwo,,b\nthree,,\nfour,[],\n")
    labelled = read_labelled(path, "Summary", "Labels")
    assert [d.labels for d in labelled.documents] == [("a", "b"), ("b",), ()]
    assert labelled.multi_label and "2 columns are called 'Labels'" in labelled.notes[0]


def test_rows_that_stray_quotes_swallowed_in_a_csv_file_are_pointed_out(write):
    content = 'text,label\n"where is it,late\nI paid twice,bill\nit is 15",screen\nrefund me,bill\n'
    [note] = read_labelled(write(content + '"Hello, team\nit is late",late\n')).notes
    assert "line 2 seems to hold other rows" in note


def test_json_labels_may_be_lists_numbers_or_missing(write):
    lines = '{"q": "one"}\n{"q": "two", "tags": [1, "é"]}\n{"q": "three", "tags": 1.50}'
    labelled = read_labelled(write(lines, "a.jsonl"), "Q", "tags")
    assert [d.labels for d in labelled.documents] == [("1", "é"), ("1.50",)]


def test_rows_that_cannot_teach_are_left_out_and_reported(write):
    labelled = read_labelled(write('text,label\n"a\nb",x\nA  b,x\n,x\nc,\nd,x\nd,y\ne,y\n'))
    assert [(d.text, d.labels) for d in labelled.documents] == [("a\nb", ("x",)), ("e", ("y",))]
    assert not labelled.multi_label
    assert [note.split(";")[0] for note in labelled.notes] == [
        "left out line 5, with no text",
        "left out line 6, with no label",
        "left out line 4, repeating an earlier text",
        "left out lines 7, 8, giving one text different labels",
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["[1, 0, 0]", "[0, 1, 0]"], "line 2: .*one-hot"),
        (["[1, 0]", "[0, 1]"], "line 2: .*one-hot"),
        (["a", "[0. 1. 0.]"], "line 3: .*one-hot"),
        (["[True, False, False]"], "one-hot"),
        (["1|0|0"], "one-hot"),
        (["[0.1, 0.9]"], "not a list of labels"),
        (['{"a", []}'], "not a list of labels"),
        (['{"x": 1}'], "not a list of labels"),
        (["['x'"], "line 2: .* is not a list of labels"),
        (["['a''b']"], "not a list of labels"),
        (["[a, b]"], "not a list of labels"),
        (["[np.str_('a')]"], "not a list of labels"),
        (['[["a"], ["b"]]'], "not a list of labels"),
        (["spam", "Spam."], "line 3: the label 'Spam.' looks like 'spam' on line 2"),
        (["1", "1.0"], "'1.0' looks like '1'"),
        (["007", "7"], "'7' looks like '007'"),
        (["true", "TRUE"], "looks like"),
        (["can't", "can’t"], "looks like"),
        (["a - b", "a – b"], "looks like"),
        (["AB", "ＡＢ"], "looks like"),
        (["x", "y", "x; y"], r"line 4: 'x; y'.*write 'x\|y'"),
        (["x", "y", "x#y"], r"line 4: 'x#y'.*write 'x\|y'"),
        (["x#y", "y#x"], r"line 3: 'y#x'.*write 'y\|x'"),
    ],
)
def test_a_label_in_doubt_gets_one_line_with_the_cause(write, cells, message):
    with pytest.raises(UserError, match=message) as refusal:
        read_labelled(write(with_cells(*cells)))
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(("limit", "message"), [("MAX_ROWS", "3 labelled rows"), ("MAX_LABELS", "3 labels")])
def test_the_limits_on_rows_and_labels_are_exact(write, monkeypatch, limit, message):
    monkeypatch.setattr(table_labels, limit, 4)
    assert len(read_labelled(write("text,label\na,w\nb,x\nc,y\nd,z\n")).documents) == 4
    monkeypatch.setattr(table_labels, limit, 3)
    with pytest.raises(UserError, match=f"more than {message}"):
        read_labelled(write("text,label\na,w\nb,x\nc,y\nd,z\n"))


@pytest.mark.parametrize(
    ("name", "content", "description"),
    [
        ("a.txt", "\ufeffname\r\n\r\n late, lost \r\nname\r\n", ""),
        ("a.txt", "name\nlate, lost\tNo parcel\n", "No parcel"),
        ("a.txt", "label\nname\nlate, lost\n", ""),
        ("a.csv", 'Name;Description\nname;\n"late, lost";No parcel\n', "No parcel"),
        ("a.csv", 'id,label\n1,name\n2,"late, lost"\n', ""),
        ("a.jsonl", '{"label": "name"}\n{"label": "late, lost", "description": "No parcel"}', "No parcel"),
    ],
)
def test_label_names_come_from_a_list_or_a_table(write, name, content, description):
    assert read_label_names(write(content, name)) == {"name": "", "late, lost": description}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n", "names no label"),
        ("a.txt", "a|b\n", "line 1: .*name one label"),
        ("a.txt", "late\nLate\n", "line 2: the label 'Late' looks like 'late'"),
        ("a.csv", "late\nlost\n", "add a header with `label`"),
        ("a.csv", "label,description\n,No parcel\n", "line 2: there is no label's name"),
        ("a.csv", "label,description\na,one\na,two\n", "line 3: 'a' has another description"),
    ],
)
def test_a_list_of_names_in_doubt_is_refused(write, name, content, message):
    with pytest.raises(UserError, match=message):
        read_label_names(write(content, name))
