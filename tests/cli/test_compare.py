"""`fewshot compare`, from a user's own folder."""

import csv
import io
import json

import numpy as np
import pytest
from own_methods import MINE
from scipy.stats import ttest_1samp, ttest_rel
from toy import toy_corpus

from fewshot_lib.cli import main
from fewshot_lib.data.corpora import PUBLIC
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import read_record
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.figures.shots import plot_shots
from fewshot_lib.studies.compare import Configuration, compared, compared_runs
from fewshot_lib.studies.published import measured
from fewshot_lib.studies.replicates import replicate_specs
from fewshot_lib.studies.replicating import replicates_note, replicates_of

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

class Unlucky(Mine):
    def train(self, train, validation, context):
        if context.seed == 1:
            raise Diverged("on purpose")
        return super().train(train, validation, context)

class Noted(Mine):
    remark: str = ""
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
    assert (len(knn), len(slow), first["episodes"]) == (100, 12, "12")
    assert float(first["mean"]) == pytest.approx(np.mean(knn[:12]), abs=0.005)
    low, high = ttest_rel(slow, knn[:12]).confidence_interval()
    assert float(second["gap"]) == pytest.approx((low + high) / 2, abs=0.005)
    assert float(second["gap_ci95"]) == pytest.approx((high - low) / 2, abs=0.005)
    assert (first["gap"], first["gap_ci95"]) == ("0.00", "0.00")


def test_one_method_under_two_tracks_has_no_gap_and_the_tracks_are_named(capsys):
    assert main(["compare", "mine:Mine", "mine:Joint", *SMALL]) == 0
    printed = capsys.readouterr().out
    assert printed.count("+0.0 ± 0.0") == 3
    assert "The track joint may see" in printed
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
    methods = [Configuration("knn"), Configuration("knn", {"neighbours": "3"}), Configuration("mine:Mine")]
    runs = compared_runs(methods, "reuters-single", [1, 5], options, replicates=2, study="validation")
    found = compared(runs, run_all(list(runs.spec), options))
    scores, gaps = plot_shots(found).axes

    def intervals(ax):
        return [segment[:, 1] for drawn in ax.containers for segment in drawn.lines[2][0].get_segments()]

    np.testing.assert_allclose(intervals(scores), [(score.low, score.high) for score in found.score])
    np.testing.assert_allclose(intervals(gaps), [(gap.low, gap.high) for gap in found.gap[2:]])
    assert len({drawn.lines[0].get_color() for drawn in scores.containers}) == 3  # The book has two alike.
    assert "Meta-validation" in scores.get_title() and "2 replicates" in scores.figure.get_suptitle()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("knn", "named twice"),
        ("nothing", "unknown method"),
        ("knn,svm", "write it like knn,neighbours=3"),
        ("knn[neighbours=3]", "write it like knn,neighbours=3"),
        ("knn,neighbors=3", "unknown setting 'neighbors'"),
        ("knn,neighbours=0", "neighbours is '0'"),
        ("knn,neighbours=2,neighbours=3", "given as both"),
        ("knn,neighbours=3 knn,neighbours=03", "have the same settings"),
        ("ataml-tcn-att,scale=1 -p scale 0", "given as both"),
        ("--replicates 0", "choose from 1 to 100"),
        ("--replicates 101", "choose from 1 to 100"),
        ("--replicates 2 --seed 4294967295", "smaller --seed"),
        ("--validation --n-way 6", "has 5 meta-validation labels"),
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


def assert_interval(row, mean, width, expected):
    low, high = expected.confidence_interval()
    assert (float(row[mean]), float(row[width])) == pytest.approx(
        ((low + high) / 2, (high - low) / 2), abs=0.005
    )


def test_replicates_of_minireuters_are_the_published_ones(cache, capsys):
    command = "compare knn ataml-tcn-att --corpus minireuters --k-shot 1 --profile full --replicates 3"
    theirs = [replicate_specs(method)[:3] for method in ("knn", "ataml-tcn-att")]
    knn, ataml = (np.mean(measured(specs), axis=1) for specs in theirs)
    runs = compared_runs(
        [Configuration("ataml-tcn-att")], "minireuters", [1], Options(profile="full"), replicates=3
    )
    assert list(runs.spec) == theirs[1]  # So the command below trains nothing.
    assert main([*command.split(), "--format", "csv"]) == 0
    out, err = capsys.readouterr()
    _, row, *_ = csv.DictReader(io.StringIO(out))
    assert_interval(row, "mean", "ci95", ttest_1samp(ataml, 0))
    assert_interval(row, "gap", "gap_ci95", ttest_rel(ataml, knn))
    assert (row["split"], row["replicates"]) == ("test", "3")
    assert "the splits minireuters to minireuters-3, with seeds 0 to 2" in err


def test_replicates_count_up_through_the_splits_that_exist(monkeypatch):
    assert replicates_of("hwu64", 7, 2) == [("hwu64", 7), ("hwu64-2", 8)]
    assert replicates_of("reuters-4", 0, 2) == [("reuters-4", 0), ("reuters-5", 1)]
    assert replicates_of("banking77", 0, 2) == [("banking77", 0), ("banking77", 1)]  # No class split.
    with pytest.raises(UserError, match="end at liu-5; choose from 1 to 5"):
        replicates_of("liu", 0, 6)
    count = sum(name.startswith("minireuters") for name in PUBLIC)
    with pytest.raises(UserError, match=f"choose from 1 to {count}"):
        replicates_of("minireuters", 0, count + 1)
    monkeypatch.setitem(PUBLIC, f"minireuters-{count + 1}", PUBLIC["minireuters"])
    assert replicates_of("minireuters-2", 1, count)[-1] == (f"minireuters-{count + 1}", count)


@pytest.mark.parametrize(
    ("corpus", "study", "ending"),
    [
        ("reuters-single", "scores", "hold for this one split."),
        ("reuters-single", "validation", "only the luck of the training."),
        ("hwu64", "scores", "hwu64 to hwu64-2, with seeds 0 to 1."),
        ("hwu64", "validation", "has seen test labels."),
        ("minireuters", "validation", "the same validation labels."),
    ],
)
def test_the_note_says_what_the_replicates_differ_in(corpus, study, ending):
    runs = compared_runs([Configuration("knn")], corpus, [1], Options(), replicates=2, study=study)
    assert replicates_note(list(runs.spec)).endswith(ending)


def test_a_file_is_dealt_anew_for_each_replicate_unless_it_has_a_split_column(own_folder, cache, capsys):
    path = own_folder / "mine.csv"
    command = ["compare", "constant", *write_file(path), "--k-shot", "1", "--replicates", "2"]
    assert main([*command, "--validation"]) == 2  # A fifth of 24 labels is 4.
    assert capsys.readouterr().err.endswith("choose --n-way 4\n")
    assert main(command) == 0
    assert "deals the file's labels anew" in capsys.readouterr().out
    first, second = (read_record(path).spec.load_corpus() for path in cache.glob("records/*.json"))
    assert first.test.labels != second.test.labels

    header, *rows = csv.reader(path.read_text().splitlines())
    split_of = {label: s for s in ("train", "validation", "test") for label in getattr(first, s).labels}
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([[*header, "split"], *([*row, split_of[row[1]]] for row in rows)])
    assert main(command) == 0
    assert "differ only in their seeds 0 to 1" in capsys.readouterr().out


def test_one_replicate_that_diverges_leaves_its_method_no_mean(capsys):
    command = "compare constant mine:Unlucky --k-shot 1 --replicates 2 --format csv"
    assert main([*command.split(), *SMALL]) == 1
    out, err = capsys.readouterr()
    assert [row["mean"] for row in csv.DictReader(io.StringIO(out))] == ["20.00", "diverged"]
    assert "seed 1, diverged" in err


def test_settings_are_compared_as_run_sets_them_and_the_test_set_gets_a_warning(cache, capsys):
    assert main(["compare", "knn", "knn,neighbours=9", *SMALL, "--k-shot", "2", "--format", "csv"]) == 0
    out, err = capsys.readouterr()
    usual, changed = csv.DictReader(io.StringIO(out))
    assert changed["method"] == "knn,neighbours=9" and changed["mean"] != usual["mean"]
    assert "tunes on the test set" in err and "--validation" in err
    assert main(["run", "knn", "--set", "neighbours", "9", *SMALL, "--k-shot", "2", "--json"]) == 0
    assert f"{json.loads(capsys.readouterr().out)['scores']['accuracy']['mean']:.2f}" == changed["mean"]
    assert len(list(cache.glob("records/*.json"))) == 2
    for flags in ("knn knn,neighbours=9 --validation", "constant knn,neighbours=9"):
        assert main(["compare", *flags.split(), *SMALL, "--k-shot", "2"]) == 0
        assert "tunes on" not in capsys.readouterr().err


def test_validation_meets_its_own_texts_and_every_form_says_so(own_folder, capsys):
    (own_folder / "spy.py").write_text(
        "from fewshot_lib import from_function\n"
        "from fewshot_lib.data.corpora import load_corpus\n"
        "@from_function(track='names')\n"
        "def Spy(support, texts):\n"
        "    truth = {d.text: d.labels[0] for d in load_corpus('reuters-single').validation.documents}\n"
        "    return [[truth.get(text) == label for label in support.labels] for text in texts]\n"
    )

    def printed(command):
        assert main([*command.split(), "spy:Spy", *SMALL, "--k-shot", "1"]) == 0
        return capsys.readouterr().out

    on_test, on_validation = (json.loads(printed(f"run --json {flag}")) for flag in ("", "--validation"))
    assert (on_test["split"], on_validation["split"]) == ("test", "validation")
    assert on_test["scores"]["accuracy"]["mean"] < 50 < 100 == on_validation["scores"]["accuracy"]["mean"]
    for command in ("run", "compare", "compare --format latex"):
        assert "meta-validation scores" in printed(f"{command} --validation")
        assert "validation" not in printed(command)
    [row] = csv.DictReader(io.StringIO(printed("compare --format csv --validation")))
    assert (row["mean"], row["split"]) == ("100.00", "validation")


def test_latex_has_a_papers_names_bold_a_label_and_distinct_headings(capsys):
    methods = ["mine:Noted,remark=5%,_&", "constant"]
    assert main(["compare", *methods, *SMALL, "--k-shot", "1,5", "--format", "latex"]) == 0
    printed = capsys.readouterr().out
    head, noted, constant = (line[:-3].split(" & ") for line in printed.splitlines() if line.endswith(r"\\"))
    assert head == ["method", "1-shot", "1-shot gap", "5-shot", "5-shot gap"]
    assert (noted[0], constant[0]) == (r"Noted (remark = 5\%,\_\&)", "best constant answer")
    assert [cell.startswith(r"\textbf") for cell in noted[1:]] == [True, False, True, False]
    assert constant[1] == r"20.0 $\pm$ 0.0" and constant[2].startswith("$-$")
    assert r"\label{tab:5-way-accuracy-on-reuters-single}" in printed
