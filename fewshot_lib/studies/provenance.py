"""How were the published records made? Their cost, their arithmetic, and how their training went."""

from collections.abc import Iterable
from typing import NamedTuple

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies import verdicts
from fewshot_lib.studies.published import published


class Effort(NamedTuple):
    runs: int
    on_cpu: int
    hours: float  # On one core. A training that several runs share counts once.
    arithmetics: list[str]  # Those of the networks.


def effort() -> Effort:
    """Of the runs behind the verdicts."""
    records = [published(spec) for spec in {spec.key(): spec for spec in verdicts.specs()}.values()]
    training = {record.trained: record.seconds["train"] for record in records}
    seconds = sum(training.values()) + sum(record.seconds["test"] for record in records)
    on_cpu = sum(", cpu" in record.hardware for record in records)
    arithmetics = {record.spec.settings.get("arithmetic", "float32") for record in records}
    return Effort(len(records), on_cpu, seconds / 3600, sorted(arithmetics))


def count_unimproved(specs: Iterable[Spec]) -> int:
    """In how many runs training never beat the first weights on meta-validation."""
    return sum(published(spec).never_improved for spec in specs)
