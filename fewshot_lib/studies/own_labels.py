"""How good is `FewShotClassifier`? Its recorded benchmark, its targets, and others' published scores."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fewshot_lib.data.sources.fixed_labels import INTENTS
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.studies.answers import answer

_AFRESH = "make bench-classifier RECORD=1"

# Accuracy at 5 shots, in the order of INTENTS, as _SOURCE lists it.
_SOURCE = "the table of results at github.com/jianguoz/Few-Shot-Intent-Detection"
_ELSEWHERE = {
    "USE+ConveRT": (77.75, 90.49, 80.01),
    "DNNC": (80.40, 91.02, 80.46),
    "CPFT": (80.86, 92.34, 82.03),
    "ICDA": (84.01, 92.62, 82.45),
}
_ACCURACY_TARGETS = (83.6, 90.3, 80.4)  # Set beforehand: 2 points above the classifier of format 1.


def benchmark() -> dict[str, Any]:
    return json.loads((published_dir() / "classifier.json").read_bytes())


def _measures(study: str) -> pd.DataFrame:
    """A row for each of the INTENTS."""
    return pd.json_normalize([benchmark()[study][corpus] for corpus in INTENTS])


def _by_corpus(figures: Mapping[str, Sequence[float]], title: str, notes: str) -> pd.DataFrame:
    rows = [
        (label, "all labels at once", corpus, value)
        for label, values in figures.items()
        for corpus, value in zip(INTENTS.values(), values, strict=True)
    ]
    return answer(rows, "label group corpus value", title=title, notes=notes, afresh=_AFRESH)


def accuracy() -> pd.DataFrame:
    ours = {"frozen": "ours, not fine-tuned", "default": "ours, default", "larger": "ours, larger encoder"}
    figures = {label: _measures(study).accuracy for study, label in ours.items()} | _ELSEWHERE
    notes = f"One run each, on the fixed training and test sets. The last {len(_ELSEWHERE)} rows are from "
    notes += f"{_SOURCE}; we did not run them. Ours also read the labels' names."
    found = _by_corpus(figures, "Accuracy from 5 examples a label", notes)
    return found.assign(reference=found.label.isin(_ELSEWHERE))


def _after_labelling() -> tuple[pd.Series, pd.Series]:
    """The accuracy from suggested rows, and the mean accuracy from random ones."""
    found = _measures("suggested")
    return found["suggested.accuracy"], found.random.map(lambda draws: pd.DataFrame(draws).accuracy.mean())


def accuracy_at_the_start() -> pd.DataFrame:
    names, (suggested, random) = _measures("names"), _after_labelling()
    figures = {
        "names alone": names["alone.accuracy"],
        "names and the inbox": names["with_inbox.accuracy"],
        "names and random rows": random,
        "names and suggested rows": suggested,
    }
    draws = len(_measures("suggested").random[0])
    notes = "The inbox is the corpus's whole training set, without its labels. Twice as many rows as there "
    notes += f"are labels are taken from it. The row for random ones is the mean of {draws} draws."
    return _by_corpus(figures, "Accuracy at the start of the job", notes)


def targets() -> pd.DataFrame:
    ours, larger, gain = _measures("default"), _measures("larger"), np.subtract(*_after_labelling())
    asked = ", ".join(map(str, _ACCURACY_TARGETS))
    checks = {  # The measure on each corpus, and whether it reaches the target.
        f"accuracy (at least {asked})": (ours.accuracy, ours.accuracy >= _ACCURACY_TARGETS),
        "accuracy, larger encoder (above ICDA)": (larger.accuracy, larger.accuracy >= _ELSEWHERE["ICDA"]),
        "calibration error (5 or less)": (ours.calibration_error, ours.calibration_error <= 5),
        "gain from suggest (5 or more)": (gain, gain >= 5),
    }
    figures = {target: values for target, (values, _) in checks.items()}
    notes = "In percent, or in points. Each target, in brackets, was set before the classifier was written."
    found = _by_corpus(figures, "The classifier against its targets", notes)
    return found.assign(met=np.concatenate([met for _, met in checks.values()]))


def reliability() -> pd.DataFrame:
    """For each bin of scores with 20 answers or more: its mean score and its right answers, in percent."""
    studies = {name: benchmark()["default"][corpus] for corpus, name in INTENTS.items()}
    studies["Reuters stories"] = benchmark()["longer_texts"]["reuters"]
    rows = [
        (name, 100 * promised, 100 * delivered)
        for name, study in studies.items()
        for count, promised, delivered in study["reliability"]
        if count >= 20
    ]
    return answer(rows, "corpus promised delivered", afresh=_AFRESH)
