import csv
import io
import os
import re
import subprocess
import sys

import openpyxl
import pytest
from bs4 import BeautifulSoup

from fewshot_lib import classifier
from fewshot_lib.classifier import answering, fit_file
from fewshot_lib.cli import main
from fewshot_lib.errors import UserError

EXAMPLES = """text,label
My parcel has not arrived,NA
Where is my delivery?,NA
The courier lost the package,NA
I want my money back,007
Please refund the payment,007
I was charged twice for it,007
I forgot my password,-login
I cannot sign in to my account,-login
My username is not accepted,-login
"""


def fit(folder, content, *flags):
    (folder / "examples.csv").write_text(content)
    return main(["fit", str(folder / "examples.csv"), "--out", str(folder / "saved"), *flags])


def predict(saved, path, content, capsys):
    path.write_text(content, "utf-8")
    capsys.readouterr()
    assert main(["predict", str(saved), str(path)]) == 0
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    assert fit(folder, EXAMPLES, "--encoder", "sentence-transformers/all-MiniLM-L6-v2") == 0
    return folder / "saved"


def test_predict_keeps_every_row_in_order_and_formulas_as_text(saved, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(answering, "_MOST_TEXTS", 2)
    texts = [
        "Reset my password",
        "",
        "",
        "",
        "=refund me",
        "The parcel is late",
        "Привет",
        "word " * 9999 + "end",
    ]
    content = "id;Text\n" + "".join(f"{i};{text}\n" for i, text in enumerate(texts))
    rows = predict(saved, tmp_path / "new.csv", content, capsys)
    assert [row["text"] for row in rows] == [text.replace("=", "'=") for text in texts]
    assert [row["label"] for row in rows[:6]] == ["'-login", "", "", "", "007", "NA"]
    likeliest = classifier.FewShotClassifier.load(saved).predict_proba([texts[5]]).max()
    assert float(rows[5]["score"]) == pytest.approx(likeliest, abs=1e-3)


def test_fit_estimates_when_it_can_and_else_says_why(tmp_path, capsys):
    assert fit(tmp_path, EXAMPLES + "I want my money back,007\n") == 0
    out, err = capsys.readouterr()
    assert "9 examples of 3 labels" in out
    assert float(re.search(r"accuracy: ([\d.]+)% \(3 folds", out)[1]) > 60
    assert "commonest label scores 33.3%" in out
    assert "left out line 11" in err
    assert fit(tmp_path, EXAMPLES + "Hello,greeting\n") == 0
    assert re.search("No estimate.*'greeting'", capsys.readouterr().out)
    assert "greeting" in classifier.FewShotClassifier.load(tmp_path / "saved").classes_


def test_several_labels_go_in_and_come_out(tmp_path, capsys):
    both = ["My parcel is lost so refund me", "No delivery came and I want my money"]
    content = EXAMPLES.replace("text,label", "q,tags") + "".join(f"{text},NA|007\n" for text in both)
    assert fit(tmp_path, content, "--text-column", "q", "--label-column", "tags", "--no-label-names") == 0
    assert "micro-F1" in capsys.readouterr().out
    [row] = predict(tmp_path / "saved", tmp_path / "new.csv", f"text\n{both[0]}\n", capsys)
    assert row["label"] == "007|NA"
    assert classifier.FewShotClassifier.load(tmp_path / "saved").label_names is False


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("text,label\na,x\nb,x\n", [], "needs 2 labels"),
        (EXAMPLES + "One more,NA\n", [], "take a sample of 9"),
        (EXAMPLES, ["--report", "report.pdf"], "end its name in .html"),
        (EXAMPLES, ["--device", "tpu"], "choose from auto"),
        (EXAMPLES, ["--encoder", "./no/such/folder"], "no/such/folder"),
    ],
    ids=["one label", "too many", "report", "device", "encoder"],
)
def test_a_refused_fit_says_one_line_and_saves_nothing(
    tmp_path, capsys, monkeypatch, content, flags, message
):
    monkeypatch.setattr(fit_file, "MAX_EXAMPLES", 9)
    assert fit(tmp_path, content, *flags) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "saved").exists()


@pytest.mark.parametrize("out", ["", "thesis.tex", "thesis.tex/below"])
def test_out_is_checked_first_and_other_files_are_left_alone(tmp_path, out):
    (tmp_path / "thesis.tex").write_text("years of work")
    with pytest.raises(UserError, match="--out"):
        fit_file.fit_file(fit_file.Sources(tmp_path / "not even read.csv"), tmp_path / out)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["years of work"]


def test_a_bad_last_row_is_refused_before_any_output(saved, tmp_path, capsys):
    (tmp_path / "new.csv").write_text("id,text\n" + "1,fine\n" * 300 + "2,one, too many\n")
    assert main(["predict", str(saved), str(tmp_path / "new.csv")]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert "line 302" in err


def test_a_reader_that_has_gone_ends_the_output_quietly():
    gone, pipe = os.pipe()
    os.close(gone)
    code = "from fewshot_lib import cli; cli.runs._list = lambda _: print('é'); exit(cli.main(['list']))"
    ended = subprocess.run([sys.executable, "-c", code], stdout=pipe, stderr=subprocess.PIPE)
    os.close(pipe)
    assert (ended.returncode, ended.stderr) == (141, b"")


INBOX = """id,text,date
T1,The shipment is late,2025-01-01
,,
007,My password is rejected,2025-01-02
T3,,2025-01-03
T4,The central bank raised its interest rate,-1
"""


def test_keep_columns_gives_back_every_row_and_a_precision_leaves_the_unsure_empty(saved, tmp_path, capsys):
    (tmp_path / "inbox.csv").write_text(INBOX)
    flags = ["--keep-columns", "--precision", "0.6"]
    assert main(["predict", str(saved), str(tmp_path / "inbox.csv"), *flags]) == 0
    out, err = capsys.readouterr()
    rows = list(csv.reader(io.StringIO(out)))
    assert [row[:3] for row in rows] == list(csv.reader(io.StringIO(INBOX)))
    assert [row[3] for row in rows] == ["label", "NA", "", "'-login", "", ""]
    assert "labelled 2 of 3 rows" in err
    assert main(["predict", str(saved), str(tmp_path / "inbox.csv"), "--precision", "0.9"]) == 0
    assert re.search(r"labelled 0 of 3 rows.*label at least \d+ more", capsys.readouterr().err, re.DOTALL)


def test_a_workbook_comes_out_with_its_own_label_column_untouched(saved, tmp_path):
    (tmp_path / "inbox.csv").write_text("Label,text\nold,=refund me\n")
    out = tmp_path / "routed.xlsx"
    assert (
        main(["predict", str(saved), str(tmp_path / "inbox.csv"), "--keep-columns", "--out", str(out)]) == 0
    )
    header, row = openpyxl.load_workbook(out, data_only=True).active.values
    assert header == ("Label", "text", "predicted_label", "predicted_score")
    assert row[:3] == ("old", "=refund me", "007")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict {saved} {inbox} --out {inbox}", "would replace the input"),
        ("predict {saved} {inbox} --precision 95", "give 0.95"),
        ("predict {saved} {inbox} --precision 0", "give 0.95"),
        ("suggest {inbox} --count 0", "from 1 to 10,000"),
        ("suggest {inbox} --count 2 --model {inbox}", "holds no classifier"),
        ("suggest {inbox} --count 2 --out {inbox}", "would replace the input"),
        ("fit --out {saved}", "nothing to learn from"),
    ],
)
def test_a_bad_flag_is_refused_in_one_line_and_the_input_is_kept(saved, tmp_path, capsys, arguments, message):
    (inbox := tmp_path / "inbox.csv").write_text(INBOX)
    assert main([part.format(saved=saved, inbox=inbox) for part in arguments.split()]) == 2
    out, err = capsys.readouterr()
    [line] = err.splitlines()
    assert message in line
    assert (out, inbox.read_text()) == ("", INBOX)


def test_a_label_that_is_a_negative_number_and_a_row_with_none(tmp_path, capsys):
    none = "Thanks a lot,[]\nHave a nice day,[]\nJust saying hello,[]\n"
    assert fit(tmp_path, EXAMPLES.replace("-login", "-1") + none) == 0
    rows = predict(
        tmp_path / "saved", tmp_path / "new.csv", "text\nReset my password\nHello and thanks\n", capsys
    )
    assert [row["label"] for row in rows] == ["-1", ""]


def test_both_commands_say_how_many_texts_they_cannot_read(saved, tmp_path, capsys):
    assert fit(tmp_path, "text,label\n😀😀,happy\n😡,angry\nSo cross,angry\n") == 0
    assert "cannot read 2 of 3 texts" in capsys.readouterr().err
    assert main(["predict", str(saved), str(tmp_path / "examples.csv")]) == 0
    assert "cannot read 2 of 3 texts" in capsys.readouterr().err


def test_fit_starts_from_names_and_an_inbox(tmp_path, capsys):
    (tmp_path / "labels.csv").write_text("label,description\nparcels,\nQ2,signing in and passwords\n")
    (tmp_path / "inbox.csv").write_text(INBOX)
    files = ["--labels", tmp_path / "labels.csv", "--unlabelled", tmp_path / "inbox.csv"]
    out = ["--out", tmp_path / "saved", "--report", tmp_path / "saved/report.html"]
    assert main(["fit", *map(str, files + out)]) == 2
    assert "'parcels' has no example" in capsys.readouterr().err  # Half of the names are no words.
    (tmp_path / "labels.csv").write_text("label,description\nparcels,\naccess,signing in and passwords\n")
    assert main(["fit", *map(str, files + out)]) == 0
    assert "No estimate" in capsys.readouterr().out
    assert "cannot be tested" in (tmp_path / "saved/report.html").read_text()
    rows = predict(
        tmp_path / "saved", tmp_path / "new.csv", "text\nNo package came\nI am locked out\n", capsys
    )
    assert [row["label"] for row in rows] == ["parcels", "access"]


def test_a_label_spelt_one_way_in_the_list_and_another_in_the_examples_is_refused(tmp_path, capsys):
    (tmp_path / "labels.txt").write_text("na\n007\n")
    assert fit(tmp_path, EXAMPLES, "--labels", str(tmp_path / "labels.txt")) == 2
    assert "line 2: the label 'NA' looks like 'na'" in capsys.readouterr().err


def test_suggest_gives_rows_with_their_own_columns_and_never_an_example_again(saved, tmp_path, capsys):
    (tmp_path / "inbox.csv").write_text(INBOX + "T5,I forgot my password,\nT6,the shipment is late,\n")
    assert main(["suggest", str(tmp_path / "inbox.csv"), "--count", "9", "--model", str(saved)]) == 0
    out, err = capsys.readouterr()
    assert [line.rpartition(",")[0] for line in out.splitlines()] == [
        INBOX.splitlines()[i] for i in (0, 1, 3, 5)
    ]
    assert "only 3 distinct texts" in err


def test_the_report_points_at_a_mislabelled_line_and_keeps_text_as_text(tmp_path):
    content = EXAMPLES.replace("-login", "<script>$x") + "I forgot the <b>password</b> of my account,NA\n"
    assert fit(tmp_path, content, "--report", str(tmp_path / "report.html")) == 0
    source = (tmp_path / "report.html").read_text()
    page = BeautifulSoup(source, "html.parser")
    assert not page.select("script, b, link, img")
    assert len(page.select("svg")) == 2
    assert re.search("Line 11:.*<b>password</b>.*looks like <script>", page.select("li")[0].text, re.DOTALL)
    assert ["<script>$x", "NA"] in [
        [cell.text for cell in row.select("td.text")] for row in page.select("tr")
    ]


@pytest.mark.parametrize("command", ["suggest {inbox} --count 2", "predict {saved} {inbox}"])
def test_typed_labels_are_replaced_only_by_force(saved, tmp_path, capsys, monkeypatch, command):
    inbox, out = saved.parent / "examples.csv", tmp_path / "typed.csv"
    arguments = [*command.format(inbox=inbox, saved=saved).split(), "--out", str(out)]
    out.write_text("an afternoon's work")
    with monkeypatch.context() as patch:
        patch.setattr("fewshot_lib.classifier.label_file.read_table", None)  # It is refused before the work.
        assert main(arguments) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "--force" in line and out.read_text() == "an afternoon's work"
    assert main([*arguments, "--force"]) == 0
    assert out.read_text().startswith("text,label")


def test_the_commands_obey_an_encoding(saved, tmp_path, capsys):
    inbox = tmp_path / "inbox.csv"
    inbox.write_text("text,label\nЯ,a\nЖ,b\n", "koi8_r")
    for command in ["predict", str(saved)], ["suggest", "--count", "2"]:
        assert main([*command, str(inbox), "--encoding", "koi8_r"]) == 0
        printed = capsys.readouterr()
        assert "\nЖ," in printed.out and "guess" not in printed.err
    assert main(["fit", str(inbox), "--out", str(tmp_path / "saved"), "--encoding", "nonsense"]) == 2
    assert "cannot read" in capsys.readouterr().err


def test_the_summary_counts_each_label_and_the_rows_that_have_none(tmp_path, capsys):
    assert fit(tmp_path, EXAMPLES + "Good morning,[]\nThank you,[]\n") == 0
    assert "Examples: '-login' 3, '007' 3, 'NA' 3, '[]' 2." in capsys.readouterr().out


def test_numbered_labels_beside_a_list_of_names_are_refused_with_advice_that_works(tmp_path, capsys):
    examples, names = "text,label\nI paid twice,0\nMy parcel is late,1\n", tmp_path / "names.txt"
    names.write_text("billing\ndelivery\n")
    assert fit(tmp_path, examples, "--labels", str(names)) == 2
    assert "its number and a tab" in capsys.readouterr().err
    names.write_text("0\tbilling\n1\tdelivery\n")
    assert fit(tmp_path, examples, "--labels", str(names)) == 0
    assert "2 examples of 2 labels" in capsys.readouterr().out


def test_a_text_that_the_encoder_cannot_read_gets_no_label(saved, tmp_path, capsys):
    rows = predict(saved, tmp_path / "new.csv", "text\n😀 😀 😀\nThe parcel is late\n", capsys)
    assert [row["label"] for row in rows] == ["", "NA"]


def test_every_command_joins_text_columns(tmp_path, capsys):
    flags = ["--text-column", "subject", "--text-column", "text"]
    content = "subject," + EXAMPLES.strip().replace("\n", "\nHelp,")
    examples = str(tmp_path / "examples.csv")
    assert fit(tmp_path, content, *flags, "--unlabelled", examples) == 0
    assert main(["suggest", examples, "--count", "2", *flags]) == 0
    capsys.readouterr()
    assert main(["predict", str(tmp_path / "saved"), examples, *flags]) == 0
    first = next(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert (first["text"], first["label"]) == ("Help\n\nMy parcel has not arrived", "NA")


def test_a_text_over_the_limit_is_refused_before_torch_is_imported(saved, tmp_path):
    (tmp_path / "good.csv").write_text(EXAMPLES)
    (tmp_path / "long.csv").write_text(EXAMPLES + "word " * 200_001 + ",NA\n")
    commands = [
        ["fit", "long.csv", "--out", "new"],
        ["fit", "good.csv", "--unlabelled", "long.csv", "--out", "new"],
        ["predict", str(saved), "long.csv"],
        ["suggest", "long.csv", "--count", "2"],
    ]
    program = (
        f"import os, sys; from fewshot_lib.cli import main; os.chdir({str(tmp_path)!r}); "
        f"print([main(command) for command in {commands}], 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "[2, 2, 2, 2] False\n"
    assert done.stderr.count("\n") == done.stderr.count("long.csv, line 11: the text has 1,000,004") == 4


@pytest.mark.parametrize(
    ("command", "sheets"), [("predict {saved} {inbox} --keep-columns", 2), ("suggest {inbox} --count 1", 1)]
)
def test_a_hidden_column_stays_hidden(saved, tmp_path, command, sheets):
    book, inbox, out = openpyxl.Workbook(), tmp_path / "inbox.xlsx", tmp_path / "out.xlsx"
    book.active.append(["text", "salary"])
    book.active.append(["Refund me", 900])
    book.active.column_dimensions["B"].hidden = True
    book.create_sheet("rates")
    book.save(inbox)
    assert main([*command.format(saved=saved, inbox=inbox).split(), "--out", str(out)]) == 0
    book = openpyxl.load_workbook(out)
    assert [book.active.column_dimensions[letter].hidden for letter in "ABC"] == [False, True, False]
    assert (book.active["B2"].value, len(book.worksheets)) == (900, sheets)
