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
    asked_16_bits: int  # Runs whose settings say bfloat16,
    had_16_bits: int  # and those of them whose processor had it. The others ran in float32.


def effort() -> Effort:
    """Of the runs behind the verdicts."""
    records = [published(spec) for spec in {spec.key(): spec for spec in verdicts.specs()}.values()]
    training = {record.trained: record.seconds["train"] for record in records}
    seconds = sum(training.values()) + sum(record.seconds["test"] for record in records)
    asked = [record for record in records if record.spec.settings.get("arithmetic") == "bfloat16"]
    on_cpu = sum(", cpu" in record.hardware for record in records)
    return Effort(
        len(records), on_cpu, seconds / 3600, len(asked), sum("+BF16" in each.hardware for each in asked)
    )


def count_untrained(specs: Iterable[Spec]) -> int:
    """In how many runs training never beat the first weights on meta-validation, and so kept them."""
    return sum(published(spec).facts["best_step"] == 0 for spec in specs)
