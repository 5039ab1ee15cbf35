"""The recorded benchmark of `FewShotClassifier`, its targets, and others' published scores."""

import json
from dataclasses import dataclass
from statistics import mean
from typing import Any

from fewshot_lib.experiments.records import published_dir

COMMAND = "make bench-classifier RECORD=1"
CORPORA = {"banking77": "Banking77", "clinc150": "CLINC150", "hwu64": "HWU64"}

# Accuracy at 5 shots, in the order of CORPORA, as SOURCE lists it.
SOURCE = "the table of results at github.com/jianguoz/Few-Shot-Intent-Detection"
ELSEWHERE = {
    "USE+ConveRT": (77.75, 90.49, 80.01),
    "DNNC": (80.40, 91.02, 80.46),
    "CPFT": (80.86, 92.34, 82.03),
    "ICDA": (84.01, 92.62, 82.45),
}
_ACCURACY_TARGETS = (83.6, 90.3, 80.4)  # Set beforehand: 2 points above the classifier of format 1.


@dataclass(frozen=True)
class Target:
    """A measure on each corpus, and whether it reaches what was asked beforehand."""

    measure: str
    asked: str
    values: list[float]
    met: list[bool]


def benchmark() -> dict[str, Any]:
    return json.loads((published_dir() / "classifier.json").read_bytes())


def column(study: str, measure: str) -> list[float]:
    """A measure on each of the CORPORA."""
    return [benchmark()[study][corpus][measure] for corpus in CORPORA]


def after_labelling() -> tuple[list[float], list[float]]:
    """On each corpus, the accuracy from suggested rows, and the mean accuracy from random ones."""
    studies = [benchmark()["suggested"][corpus] for corpus in CORPORA]
    suggested = [study["suggested"]["accuracy"] for study in studies]
    return suggested, [mean(draw["accuracy"] for draw in study["random"]) for study in studies]


def targets() -> list[Target]:
    def at_least(measure: str, asked: str, values: list[float], bounds: tuple[float, ...]) -> Target:
        return Target(measure, asked, values, [v >= b for v, b in zip(values, bounds, strict=True)])

    errors = column("default", "calibration_error")
    gains = [ours - random for ours, random in zip(*after_labelling(), strict=True)]
    asked = ", ".join(map(str, _ACCURACY_TARGETS))
    return [
        at_least("accuracy", f"at least {asked}", column("default", "accuracy"), _ACCURACY_TARGETS),
        at_least("accuracy, larger encoder", "above ICDA", column("larger", "accuracy"), ELSEWHERE["ICDA"]),
        Target("calibration error", "5 or less", errors, [error <= 5 for error in errors]),
        at_least("rows labelled at 0.95", "50 or more", column("default", "routed"), (50,) * 3),
        at_least("of those, right", "93 or more", column("default", "routed_right"), (93,) * 3),
        at_least("gain from suggest", "5 or more", gains, (5,) * 3),
    ]
