"""`fewshot compare`, from a user's own folder."""

import csv
import io

import numpy as np
import pytest
from own_methods import MINE
from scipy.stats import ttest_rel
from toy import toy_corpus

from fewshot_lib.cli import main
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import read_record
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.figures.shots import plot_shots
from fewshot_lib.studies.compare import compared, compared_specs

OTHERS = """
from fewshot_lib.errors import Diverged
from fewshot_lib.methods.protocol import Traits

class Slow(Mine):
    traits = Traits(adaptation="slow")

class Joint(Mine):
    track = "joint"

class Broken(Mine):
    def train(self, train, validation, context):
        raise Diverged("on purpose")
"""
SMALL = ["--corpus", "reuters-single", "--profile", "smoke", "--jobs", "1"]


@pytest.fixture(autouse=True)
def mine(own_folder):
    (own_folder / "mine.py").write_text(MINE + OTHERS)


def rows_of(capsys):
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


def write_file(path, short=0):
    """Twenty-four labels with 12 texts each, and `short` labels with 3."""
    corpus = toy_corpus(multi_label=False)
    rows = [
        (d.text, d.labels[0]) for s in (corpus.train, corpus.validation, corpus.test) for d in s.documents
    ]
    rows += [(f"rare {label} {number}", f"rare{label}") for label in range(short) for number in range(3)]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("body", "topic"), *rows])
    return ["--corpus", str(path), "--text-column", "body", "--label-column", "topic", *SMALL[2:]]


def test_scores_and_gaps_are_on_the_episodes_that_the_slowest_method_met(cache, capsys):
    command = "compare knn mine:Slow --corpus reuters-single --k-shot 1 --jobs 1 --format csv"
    assert main(command.split()) == 0
    first, second = rows_of(capsys)
    knn, slow = (read_record(path).result["accuracy"] for path in sorted(cache.glob("records/*.json")))
    assert (len(knn), len(slow), first["episodes"]) == (100, 20, "20")
    assert float(first["mean"]) == pytest.approx(np.mean(knn[:20]), abs=0.005)
    low, high = ttest_rel(slow, knn[:20]).confidence_interval()
    assert float(second["gap"]) == pytest.approx((low + high) / 2, abs=0.005)
    assert float(second["gap_ci95"]) == pytest.approx((high - low) / 2, abs=0.005)
    assert (first["gap"], first["gap_ci95"]) == ("0.00", "0.00")


def test_one_method_under_two_tracks_has_no_gap_and_the_tracks_are_named(capsys):
    assert main(["compare", "mine:Mine", "mine:Joint", *SMALL]) == 0
    printed = capsys.readouterr().out
    assert printed.count("+0.0 ± 0.0") == 3
    assert "In the track joint, mine:Joint may see" in printed
    assert main(["compare", "mine:Mine", "mine:Joint", *SMALL, "--format", "csv"]) == 0
    assert "different tracks" in capsys.readouterr().err
    assert main(["compare", "mine:Mine", "knn", *SMALL]) == 0
    assert "different tracks" not in capsys.readouterr().out


def test_a_file_has_one_split_for_every_k(own_folder, cache, capsys):
    flags = write_file(own_folder / "mine.csv", short=6)  # Enough texts for 1 shot, and too few for 5.
    assert main(["compare", "knn", "constant", *flags, "--k-shot", "5,1", "--format", "csv"]) == 0
    assert [(row["method"], row["k_shot"]) for row in rows_of(capsys)] == [
        (method, k_shot) for method in ("knn", "constant") for k_shot in "15"
    ]
    assert len({read_record(path).fingerprints["corpus"] for path in cache.glob("records/*.json")}) == 1


def test_a_files_name_stays_text(own_folder, capsys):
    command = ["compare", "constant", *write_file(own_folder / "=$a_{$ <b>.csv"), "-p", "k_shot", "2"]
    assert main([*command, "--plot", "shots.PNG"]) == 0
    assert r"=\$a\_{\$ \<b\>.csv" in capsys.readouterr().out
    assert (own_folder / "shots.PNG").read_bytes().startswith(b"\x89PNG")
    assert main([*command, "--format", "latex"]) == 0
    assert r"=\$a\_\{\$ \textless{}b\textgreater{}.csv" in capsys.readouterr().out
    assert main([*command, "--format", "csv"]) == 0
    [row] = rows_of(capsys)
    assert (row["corpus"], row["k_shot"]) == ("'=$a_{$ <b>.csv", "2")


def test_a_run_that_diverges_leaves_the_others_their_rows(capsys):
    assert main(["compare", "mine:Broken", "knn", *SMALL, "--k-shot", "1", "--format", "csv"]) == 1
    broken, knn = rows_of(capsys)
    assert (broken["mean"], knn["gap"]) == ("diverged", "")
    assert float(knn["mean"]) > 40
    assert main(["compare", "mine:Broken", *SMALL, "--plot", "shots.png"]) == 1


def test_the_plot_draws_the_tables_figures():
    options = Options(profile="smoke", jobs=1)
    specs = compared_specs(["knn", "svm", "mine:Mine"], "reuters-single", [1, 5], options)
    found = compared(specs, run_all(specs, options))
    scores, gaps = plot_shots(found).axes

    def intervals(ax):
        return [segment[:, 1] for drawn in ax.containers for segment in drawn.lines[2][0].get_segments()]

    np.testing.assert_allclose(intervals(scores), [(score.low, score.high) for score in found.score])
    np.testing.assert_allclose(intervals(gaps), [(gap.low, gap.high) for gap in found.gap[2:]])
    assert len({drawn.lines[0].get_color() for drawn in scores.containers}) == 3  # The book has two alike.


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("knn", "named twice"),
        ("nothing", "unknown method"),
        ("mine:Nothing", "nothing named"),
        ("--k-shot 1,,5", "k_shot is ''"),
        ("--k-shot 1,0", "k_shot is '0'"),
        ("--k-shot 1,500", "k_shot is 500"),
        ("--k-shot 1,2 -p k_shot 2", "given as both"),
        ("--plot shots.docx", "end its name in"),
        ("--plot nowhere/shots.png", "not a folder"),
        ("-p scale 0", "never reads"),
        ("--text-column body", "for your own file"),
        ("--encoding cp1251", "for your own file"),
    ],
)
def test_a_mistake_is_refused_before_any_run(cache, capsys, flags, message):
    assert main(["compare", "knn", *flags.split(), *SMALL]) == 2
    out, err = capsys.readouterr()
    assert message in err
    assert (out, err.count("\n"), list(cache.glob("records/*"))) == ("", 1, [])


def test_published_runs_are_compared_in_each_metric(capsys):
    command = "compare knn ataml-tcn-att --corpus minireuters --k-shot 1,5 --profile full --format csv"
    assert main(command.split()) == 0
    rows = rows_of(capsys)
    assert [row["metric"] for row in rows] == 4 * ["micro_f1"] + 4 * ["macro_f1"]
