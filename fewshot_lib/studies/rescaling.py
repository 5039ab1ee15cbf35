"""The paper's equations as printed, without our rescaling: three rows on the five replicates, at 1 shot."""

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import Estimate, estimate, paired
from fewshot_lib.studies.published import measured
from fewshot_lib.studies.replicates import replicate_specs
from fewshot_lib.studies.tuning import AS_PRINTED


def printed_specs() -> list[Spec]:
    return [spec for method, own in AS_PRINTED.items() for spec in replicate_specs(method, settings=own)]


def _episodes(method: str, rescaled: bool, k_shot: int = 1) -> list[list[float]]:
    settings = None if rescaled else AS_PRINTED[method]
    return measured(replicate_specs(method, settings=settings, k_shot=k_shot))


def _over_replicates(first: list[list[float]], second: list[list[float]]) -> Estimate:
    return estimate([paired(*pair).mean for pair in zip(first, second, strict=True)])


def gain(method: str) -> Estimate:
    """What a row scores with the rescaling and its settings, minus what it scores as printed."""
    return _over_replicates(_episodes(method, rescaled=True), _episodes(method, rescaled=False))


def replicated_gap(first: str, second: str, rescaled: bool = True, k_shot: int = 1) -> Estimate:
    """First minus second, both with the rescaling or both without."""
    return _over_replicates(_episodes(first, rescaled, k_shot), _episodes(second, rescaled, k_shot))
