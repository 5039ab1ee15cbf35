"""How were the published records made? What they cost, and how their training went."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.studies import verdicts
from fewshot_lib.studies.answers import answer
from fewshot_lib.studies.published import SHOTS, published
from fewshot_lib.studies.replicates import AFRESH, replicate_specs
from fewshot_lib.studies.searches import READINGS


class Effort(NamedTuple):
    runs: int
    on_gpu: int
    diverged: int
    hours: float  # Of all the processes together. A training that several runs share counts once.


def _behind_verdicts() -> list[Record]:
    return [published(spec) for spec in {spec.key(): spec for spec in verdicts.specs()}.values()]


def effort() -> Effort:
    """Of the runs behind the verdicts."""
    records = _behind_verdicts()
    training = {record.trained: record.seconds["train"] for record in records}
    seconds = sum(training.values()) + sum(record.seconds["test"] for record in records)
    on_gpu, diverged = (
        sum(each.device == "cuda" for each in records),
        sum(bool(each.diverged) for each in records),
    )
    return Effort(len(records), on_gpu, diverged, seconds / 3600)


def _trainings() -> list[Record]:
    return list({record.trained: record for record in _behind_verdicts() if record.curve}.values())


def last_steps() -> Counter[int]:
    """How many of the trainings behind the verdicts ended at each step."""
    return Counter(int(record.curve[-1]["step"]) for record in _trainings())


def count_rising_at_the_end() -> int:
    """How many of them met the limit on steps while they still gained, and so reached no plateau."""
    rising = 0
    for record in _trainings():
        *earlier, last = (check["validation"] for check in record.curve[1:])
        rising += last - max(earlier) > record.spec.settings["least_gain"]
    return rising


def count_no_gain(method: str, **run: Any) -> int:
    """In how many replicates no trained weights beat the first ones on meta-validation."""
    curves = (published(spec).curve for spec in replicate_specs(method, **run))
    return sum(max(curve, key=lambda check: check["validation"])["step"] == 0 for curve in curves if curve)


def curves(methods: Sequence[str]) -> pd.DataFrame:
    """A row for each check in each replicate of some methods, under each reading."""
    rows = [
        (METHODS[method].label, k, reading, spec.seed, check["step"], check["validation"])
        for method, k, reading in product(methods, SHOTS, READINGS)
        for spec in replicate_specs(method, k_shot=k, reading=reading)
        for check in published(spec).curve
    ]
    return answer(rows, "label k_shot reading seed step score", afresh=AFRESH)
