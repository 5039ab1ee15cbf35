import pytest

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.corpus import draw_table_corpus
from fewshot_lib.user_files.labels import read_labelled
from fewshot_lib.user_files.rows import read_table
from fewshot_lib.user_files.texts import MAX_TEXT_CHARACTERS

BOTH = ("subject", "body")
TICKETS = {
    "a.csv": "Body,subject,label\nIt is late,Parcel,a\n#N/A,Refund,b\nNo access,,c\n",
    "a.jsonl": '{"Body": "It is late", "subject": "Parcel", "label": "a"}\n'
    '{"subject": "Refund", "label": "b"}\n{"body": "No access", "label": "c"}\n',
}


@pytest.mark.parametrize("name", TICKETS)
def test_columns_are_joined_in_the_order_given(write, name):
    path, texts = write(TICKETS[name], name), ["Parcel\n\nIt is late", "Refund", "No access"]
    assert list(read_table(path, BOTH).texts()) == texts
    assert [document.text for document in read_labelled(path, BOTH).documents] == texts
    assert next(read_table(path, ("body", "subject", "BODY")).texts()) == "It is late\n\nParcel"


@pytest.mark.parametrize("name", TICKETS)
def test_a_misspelt_second_column_is_refused(write, name):
    with pytest.raises(UserError, match=r"'bdy'.*with --text-column$"):
        read_table(write(TICKETS[name].replace('{"body"', '{"subject"'), name), ("subject", "bdy"))


def test_a_corpus_of_joined_columns_is_that_of_their_texts(write):
    apart = "subject,body,label\n" + "".join(f"s{i},b{i},l{i % 6}\n" for i in range(18))
    whole = "text,label\n" + "".join(f'"s{i}\n\nb{i}",l{i % 6}\n' for i in range(18))
    first = draw_table_corpus(write(apart, "a.csv"), (BOTH, "label"), 2, 1, 0)
    assert first.fingerprint == draw_table_corpus(write(whole), ("text", "label"), 2, 1, 0).fingerprint


@pytest.mark.parametrize("reader", [read_table, read_labelled])
def test_the_limit_is_on_the_joined_text(write, reader):
    path = write(f"subject,body,label\nshort,one,a\nlong,{'x' * MAX_TEXT_CHARACTERS},b\n")
    reader(path, "body")
    with pytest.raises(UserError, match=r"rows.csv, line 3: the text has 1,000,006 characters.*1,000,000"):
        reader(path, BOTH)
