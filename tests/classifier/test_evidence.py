"""What counts as evidence, and what `evaluate` makes of it."""

import csv
import json
from itertools import product

import numpy as np
import pytest
from made_up_examples import LABELS, NEW, TEXTS
from sklearn.metrics import precision_recall_fscore_support

from fewshot_lib.classifier import FewShotClassifier
from fewshot_lib.classifier.copies import originals
from fewshot_lib.classifier.limits import Caution
from fewshot_lib.cli import main
from fewshot_lib.models.pretrained import DEFAULT_ENCODER

WORDS = {
    "weather": ["rain", "snow", "fog", "frost", "thunder"],
    "sport": ["football", "tennis", "rugby", "hockey", "cricket"],
    "cooking": ["soup", "onions", "pastry", "stew", "garlic"],
}
SAMPLE = {
    f"{start} {word}": label for label in WORDS for start, word in product(["More", "Lots of"], WORDS[label])
}
STRANGERS = [
    "Shares fell",
    "My printer is broken",
    "Vote on Monday",
    "A new tax",
    "Piano lessons",
    "Buy gold",
]


def fit(texts=TEXTS, labels=LABELS, **more):
    return FewShotClassifier(DEFAULT_ENCODER).fit(texts, labels, **more)


def write(path, *rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return str(path)


def test_near_copies_differ_in_numbers_addresses_or_one_word_of_many():
    texts = [
        "Order 1234 is late",
        "ORDER A77B is late!",
        "Order is late, ann@example.org",
        "The parcel that I ordered for my mother last week has not come",
        "The parcel that I ordered for my father last week has not come",
        "My card is late",
        "Order 99 is late",
    ]
    targets = np.eye(2)[[0, 0, 0, 0, 0, 0, 1]]
    assert originals(texts, targets).tolist() == [0, 0, 0, 3, 3, 5, 6]


def test_near_copies_make_random_labels_look_no_better():
    labels = ["a", "b", "a", "b", "a", "b", "b", "a", "b"]
    copies = [f"{text} (order {number})" for number in (3201, 2033, 75) for text in TEXTS]
    classifier = fit(copies, labels * 3)
    assert len(classifier._fitted().evidence) == 9
    assert classifier._review.score() < 0.7  # With a copy among its examples, each would be right.
    assert np.mean(classifier.cross_validate(copies, labels * 3, folds=3)) < 0.7


def test_picked_rows_teach_but_are_no_evidence():
    fair, picked = fit(), fit(picked=[True] * 9)
    assert fair.route(NEW[:1], 0.5) == ["weather"]
    assert picked.predict(NEW).tolist() == fair.predict(NEW).tolist()
    with pytest.warns(Caution, match=r"0 rows of evidence.*label at least \d+ more"):
        assert picked.route(NEW, 0.5) == [None] * 3


def test_the_scores_are_those_of_scikit_learn_and_leave_the_examples_out():
    classifier, labels = fit(), list(SAMPLE.values())
    labels[:4] = ["sport"] * 4
    result = classifier.evaluate([*SAMPLE, f"{TEXTS[0]} 77", "MORE stew!"], [*labels, "weather", "cooking"])
    assert result["left_out"] == {"are among the classifier's examples": 1, "are near copies of others": 1}
    precision, recall, _, rows = precision_recall_fscore_support(labels, classifier.predict(list(SAMPLE)))
    assert [own["precision"]["share"] for own in result["labels"]] == pytest.approx(precision)
    assert [own["recall"]["share"] for own in result["labels"]] == pytest.approx(recall)
    assert [own["recall"]["of"] for own in result["labels"]] == rows.tolist()
    # The tables of Clopper and Pearson give this for 26 of 30.
    assert result["accuracy"] == pytest.approx(
        {"share": 26 / 30, "low": 0.693, "high": 0.962, "of": 30}, abs=1e-3
    )


def test_the_loop_of_the_readme(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = dict(zip(TEXTS, LABELS, strict=True)) | SAMPLE | dict.fromkeys(STRANGERS, "[]")
    write(tmp_path / "inbox.csv", ["text"], *([text] for text in truth))

    def run(command):
        capsys.readouterr()
        assert main(command.split()) == 0
        return capsys.readouterr()

    def label(name, table):
        header, *rows = csv.reader(table.splitlines())
        assert header == ["text", "picked_as"]
        write(tmp_path / name, [*header, "label"], *([*row, truth[row[0]]] for row in rows))
        return {row[1] for row in rows}

    assert label("examples.csv", run("suggest inbox.csv --count 12").out) == {"typical"}
    assert "Evidence for --precision: 0 rows" in run("fit examples.csv --out router").out
    assert "labelled 0 of 45 rows" in run("predict router inbox.csv --precision 0.7").err
    assert main(["evaluate", "router", "examples.csv"]) == 2
    assert "no fair test" in capsys.readouterr().err
    assert label("more.csv", run("suggest inbox.csv --count 3 --model router").out) == {"doubtful"}

    assert label("sample.csv", run("suggest inbox.csv --count 30 --random --model router").out) == {"random"}
    assert "on 30 rows" in run("evaluate router sample.csv").out
    assert "labelled 0 of 45 rows" in run("predict router inbox.csv --precision 0.7").err  # Nothing changed.
    result = json.loads(run("evaluate router sample.csv --calibrate --precision 0.7 --json").out)
    assert result["routed"]["share"] > 0.3
    rows = list(csv.DictReader(run("predict router inbox.csv --precision 0.7 --top 2").out.splitlines()))
    assert np.mean([row["label"] == truth[row["text"]] for row in rows if row["label"]]) >= 0.7
    assert all(row["label"] in ("", row["label_1"]) and row["score_1"] >= row["score_2"] for row in rows)


@pytest.mark.parametrize(("label", "message"), [("Sport", "spell them alike"), ("music", "none of the")])
def test_labels_that_are_not_the_classifiers_are_named(tmp_path, capsys, label, message):
    fit().save(tmp_path)
    assert (
        main(["evaluate", str(tmp_path), write(tmp_path / "a.csv", ["text", "label"], ["Goal", label])]) == 2
    )
    assert message in capsys.readouterr().err


def test_rows_that_were_passed_over_spoil_a_sample(tmp_path, capsys):
    rows = [["text", "label"], [STRANGERS[0], ""], *SAMPLE.items()]
    assert main(["fit", write(tmp_path / "a.csv", *rows), "--out", str(tmp_path / "saved")]) == 0
    assert "Evidence for --precision: 0 rows" in capsys.readouterr().out
    assert main(["evaluate", str(tmp_path / "saved"), str(tmp_path / "a.csv"), "--calibrate"]) == 2
    assert "no label in lines 2" in capsys.readouterr().err


def test_a_sample_with_nothing_to_read_leaves_the_evidence_as_it_was():
    classifier = fit()
    with pytest.raises(ValueError, match="can read none"):
        classifier.evaluate(["😀😀", "\u200b"], ["sport", "weather"], calibrate=True)
    assert len(classifier._fitted().evidence) == 9
