import pytest

from fewshot_lib.errors import UserError
from fewshot_lib.user_files.labels import read_label_names, read_labelled
from fewshot_lib.user_files.rows import read_rows, read_table


def read(path, encoding=None):
    """A file's texts, and the notes on it."""
    notes = []
    return [text for _, (text,) in read_rows(path, ["text"], note=notes.append, encoding=encoding)], notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "text",
    ["café", "<meta charset=windows-1252> it’s", "a +ADw-b+AD4- c", "~{<:Ky2;S{#~}", "CafÃ©", "a\x1b$Bb"],
)
def test_unicode_is_never_taken_for_something_else(write, text, encoding):
    assert read(write(f"text\n{text}\n", encoding=encoding)) == ([text], [])


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("windows-1251", ["Заказ потерялся", "Курьер опять не приехал", "Мне нужна копия счёта за январь"]),
        ("macroman", ["Die Gebühr für größere Pakete ist zu hoch", "Können Sie das prüfen"]),
        ("cp932", ["荷物がまだ届きません", "二重に請求されました"]),
        ("windows-1252", ["It’s late again", "José paid £20 twice", "“Express” is slow – why?"]),
    ],
)
def test_a_guessed_encoding_gives_the_right_letters_and_is_named(write, encoding, texts):
    found, [note] = read(write("\n".join(["text", *texts]), encoding=encoding))
    assert found == texts
    assert "line 2" in note and f"read as {encoding}, which is a guess" in note and "--encoding" in note


def test_one_late_accent_decides_the_encoding(write):
    texts, _ = read(write("text\n" + ("plain " * 1000 + "\n") * 400 + "café\n", encoding="cp1252"))
    assert texts[-1] == "café"


@pytest.mark.parametrize("plain_rows", [0, 10_000])
def test_one_stray_byte_in_utf_8_is_pointed_out_and_can_be_overruled(write, plain_rows):
    path = write("text\n" + "my parcel is late again\n" * plain_rows + "“Café”\n")
    path.write_bytes(path.read_bytes() + b"it\x92s late\n")
    _, [note] = read(path)
    assert note.startswith(f"line {plain_rows + 3} ") and "--encoding" in note
    texts, [note] = read(path, "utf-8")
    assert texts[-2:] == ["“Café”", "it\ufffds late"]
    assert note.startswith(f"line {plain_rows + 3} ")


def test_a_stray_byte_is_not_taken_for_a_rare_encoding(write):
    path = write("id,name,text\n" + "1,Al,my parcel is late again\n" * 200 + "2,José,“Café” was cold\n")
    path.write_bytes(path.read_bytes() + b"3,Bob,it\x92s late\n")
    texts, [note] = read(path)
    assert texts[-2:] == ["“Café” was cold", "it\ufffds late"]
    assert note.startswith("line 203 ") and "bad byte" in note and "--encoding" in note


def test_every_reader_obeys_a_given_encoding(write):
    path, notes = write("text,label\nΩ,ü\n", encoding="cp437"), []
    assert read(path, "cp437") == (["Ω"], [])
    assert list(read_table(path, note=notes.append, encoding="cp437").rows()) == [["Ω", "ü"]]
    assert read_labelled(path, encoding="cp437").documents[0].labels == ("ü",)
    assert read_label_names(path, notes.append, encoding="cp437") == {"ü": ""}
    assert read_label_names(write("ü\n", "a.txt", "cp437"), notes.append, encoding="cp437") == {"ü": ""}
    assert notes == []


def test_a_file_that_is_opened_again_gets_its_note_once(write):
    notes = []
    read_label_names(write("name,description\ncafé,Réclamation\n", "a.txt", "cp1252"), notes.append)
    assert len(notes) == 1


@pytest.mark.parametrize("encoding", ["klingon", "base64", "utf-16", ""])
def test_an_encoding_that_cannot_read_the_file_is_refused(write, encoding):
    with pytest.raises(UserError, match=f"as '{encoding}'; give an --encoding"):
        read(write("text\nplain\n"), encoding)
