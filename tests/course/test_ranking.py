"""`fewshot rank`, on made-up submissions and a made-up table."""

import csv
import fcntl
import io
import json
import shutil
from contextlib import chdir, redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from own_methods import write_toy_table

from fewshot_lib.cli import main
from fewshot_lib.course import ranking
from fewshot_lib.course.submissions import find_submissions
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.figures.markup import markdown_rows

STARTER = Path(__file__).parents[2] / "book/course/starter/method.py"

SUBMISSION = """\
import numpy as np
from fewshot_lib import from_function

@from_function
def Submission(support, texts):
    {}
"""
GOOD = SUBMISSION.format(
    "print('| 1 | me | 100 |')\n"
    "    words = [{word for word in text.split() if word.startswith('key')} for text in support.texts]\n"
    "    return [[len(own & set(text.split())) for own in words] for text in texts] @ support.targets"
)
CRASHING = SUBMISSION.format("return 1 / 0")
# It starts a process of its own, and both hold a lock for as long as they live.
HANGING = """\
import fcntl, os, time
lock = open({!r}, "w")
fcntl.flock(lock, fcntl.LOCK_EX)
os.fork()
time.sleep(600)
"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_toy_table(tmp_path_factory.mktemp("corpus") / "kept-back.csv")


@pytest.fixture(scope="module")
def runs(table):
    return [ranking.prepare(make_spec("constant", table, Options(episodes=20, seed=41)))]


@pytest.fixture(scope="module")
def ranked(table, tmp_path_factory):
    """A folder of three submissions, and the rows that the command prints for it."""
    folder = tmp_path_factory.mktemp("course") / "submissions"
    (folder / "=Ada Ünal/project").mkdir(parents=True)
    (folder / "=Ada Ünal/project/method.py").write_text(GOOD)
    (folder / "007.py").write_text(CRASHING)
    (folder / "1e3.py").write_text(HANGING.format(str(folder.parent / "lock")))
    command = ["rank", str(folder), "--corpus", table, "--seed", "41,42", "--k-shot", "1", "--episodes", "20"]
    with redirect_stdout(io.StringIO()) as printed:
        assert main([*command, "--time-limit", "4", "--format", "csv"]) == 0
    return folder, list(csv.DictReader(printed.getvalue().splitlines()))


def test_a_crash_and_a_hang_cost_only_their_own_rows(ranked):
    _, (good, starter, crashing, hanging) = ranked
    assert (good["rank"], good["student"], good["note"]) == ("1", "'=Ada Ünal", "")
    assert float(good["mean"]) > 95 and float(good["gap"]) > float(good["gap_ci95"])
    assert (starter["rank"], starter["student"], starter["gap"]) == ("", ranking.STARTER, "0.00")
    assert (crashing["rank"], crashing["student"], crashing["mean"]) == ("", "007", "")
    assert crashing["note"] == "method.py, line 6: ZeroDivisionError: division by zero"
    assert (hanging["rank"], hanging["student"], hanging["mean"]) == ("", "1e3", "")
    assert hanging["note"] == "went over the time limit of 4 s"


def test_no_process_and_no_file_is_left_behind(ranked):
    folder, _ = ranked
    with (folder.parent / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert {path.name for path in folder.rglob("*") if path.is_file()} == {"method.py", "007.py", "1e3.py"}


def test_the_starter_scores_what_fewshot_run_tells_a_student(ranked, table, tmp_path, capsys, own_folder):
    shutil.copy(STARTER, own_folder)
    means = []
    for seed in "41", "42":
        command = ["run", "method:Submission", "--corpus", table, "--seed", seed, "--episodes", "20"]
        assert main([*command, "--json"]) == 0
        means.append(json.loads(capsys.readouterr().out)["scores"]["accuracy"]["mean"])
    assert float(ranked[1][1]["mean"]) == pytest.approx(np.mean(means), abs=0.006)


def test_the_order_of_the_queries_gives_nothing_away(runs, tmp_path):
    (tmp_path / "a.py").write_text(SUBMISSION.format("return np.eye(5).repeat(len(texts) // 5, axis=0)"))
    assert 10 < ranking.score("a", tmp_path / "a.py", runs, 60).scores.mean() < 30


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({"main.py": GOOD}, "has no file method.py"),
        ({"old/method.py": GOOD, "new/method.py": GOOD}, "has 2 files called method.py"),
        ({"method.py": "def broken(:"}, "SyntaxError"),
        ({"method.py": "import os\nos._exit(0)"}, "ended before it had answered"),
        ({"method.py": "import os\nos.kill(os.getpid(), 9)"}, "was stopped by the system"),
        ({"method.py": SUBMISSION.format("input()")}, "method.py, line 6: EOFError"),
        ({"method.py": SUBMISSION.format("return np.zeros(3)"), "random.py": "1 / 0"}, "have shape (3,)"),
    ],
)
def test_a_row_says_why_it_has_no_score(files, note, runs, tmp_path):
    for name, source in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source)
    result = ranking.score("a", tmp_path, runs, 60)
    assert result.scores is None and note in result.note


def test_the_figures_of_a_table_worked_by_hand(monkeypatch):
    scores = {
        ranking.STARTER: [[40, 50], [60, 70], [20, 30]],
        "low": [[10, 10], [10, 10], [40, 40]],
        "one": [[42, 54], [62, 74], [22, 34]],
        "twin": [[42, 54], [62, 74], [22, 34]],
    }
    monkeypatch.setattr(ranking, "score", lambda name, *_: ranking.Result(name, np.array(scores[name]), 2))
    runs = [ranking.Run(corpus, None, []) for corpus in ("news", "news", "mail")]
    header, rows = ranking.rank(dict.fromkeys(["low", "one", "twin"]), runs, 60, lambda _: None)
    assert header[6:8] == ["news", "mail"]
    assert [row[:2] for row in rows] == [["1", "one"], ["1", "twin"], ["", ranking.STARTER], ["3", "low"]]
    # The two episodes average 42 and 54, and gain 2 and 4. With one degree of freedom, t is 12.706.
    assert rows[0][2:9] == ["48.00", "76.24", "3.00", "12.71", "58.00", "28.00", "2.0"]


def test_names_stay_text_in_markdown():
    names = [
        "007",
        "1e3",
        "a|b",
        "<b>Bo</b>",
        "*Cy* _d_ __e_f__ `g`",
        "[x](y)",
        "back\\slash",
        "R&amp;D",
        "李 明",
    ]
    table = markdown_rows(["student", "mean"], [[name, "1.00"] for name in names])
    page = BeautifulSoup(MarkdownIt().enable("table").render(table), "html.parser")
    assert [cell.text for cell in page.select("td:first-child")] == names


def test_litter_is_no_student_and_no_student_is_lost(tmp_path):
    for name in "__MACOSX", ".ipynb_checkpoints", "ada", "j.doe":
        (tmp_path / name).mkdir()
    for name in "ada.py", "BO.PY", "cy.zip", "._ada.py":
        (tmp_path / name).touch()
    notes = []
    assert set(find_submissions(tmp_path, notes.append)) == {"ada", "ada.py", "BO", "j.doe"}
    assert len(notes) == 1 and "cy.zip" in notes[0]


@pytest.mark.parametrize(
    ("folder", "flags", "message"),
    [
        ("nowhere", [], "is not a folder"),
        ("empty", [], "holds no submission"),
        (".", ["--corpus", "reuters"], "unknown corpus"),
        (".", ["--k-shot", "1,x"], "k_shot"),
        (".", ["--n-way", "40"], "--n-way"),
        (".", ["--time-limit", "0"], "--time-limit"),
        (".", ["--time-limit", "nan"], "--time-limit"),
    ],
)
def test_a_mistake_is_refused_before_any_submission_runs(folder, flags, message, table, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    with chdir(tmp_path):
        assert main(["rank", folder, "--corpus", table, "--seed", "1", *flags]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
