"""What does our rescaling change? Three rows with the paper's equations as printed, on the replicates."""

import pandas as pd

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.studies.answers import Difference, answer
from fewshot_lib.studies.claims import Comparison
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.replicates import AFRESH, levels, over_replicates, replicate_specs
from fewshot_lib.studies.tuning import AS_PRINTED


def _runs(method: str, rescaled: bool, k_shot: int = 1) -> list[Spec]:
    return replicate_specs(method, settings=None if rescaled else AS_PRINTED[method], k_shot=k_shot)


def specs() -> list[Spec]:
    return [spec for method in AS_PRINTED for spec in _runs(method, rescaled=False)]


def gain(method: str) -> Difference:
    """What a row scores with the rescaling and its settings, minus what it scores as printed."""
    return over_replicates(_runs(method, rescaled=True), _runs(method, rescaled=False))


def replicated_gap(first: str, second: str, rescaled: bool = True, k_shot: int = 1) -> Difference:
    """First minus second, both with the rescaling or both without."""
    return over_replicates(_runs(first, rescaled, k_shot), _runs(second, rescaled, k_shot))


def scores_both_ways() -> pd.DataFrame:
    rows: list[tuple] = []
    for method, settings in AS_PRINTED.items():
        label = METHODS[method].label
        rows.append((label, "micro-F1", "the paper", five_way_figure(method)))
        rows.append((label, "micro-F1", "not rescaled", estimate(levels(method, settings))))
        rows.append((label, "micro-F1", "rescaled", estimate(levels(method))))
        rows.append((label, "paired", "gain", gain(method)))
    title = "With and without the rescaling, on minireuters at 5-way 1-shot"
    notes = "In percent, with 95% intervals over five replicates. The rescaled and the unrescaled runs "
    notes += "each have the settings of their own search. Rescaled TAML has ATAML's."
    return answer(rows, "label group measure value", title=title, notes=notes, afresh=AFRESH)


def gaps_both_ways(*comparisons: Comparison) -> pd.DataFrame:
    rows = []
    for each in comparisons:
        rows.append((each.label, "gap", "the paper", each.paper))
        for name, rescaled in (("not rescaled", False), ("rescaled", True)):
            rows.append((each.label, "gap", name, replicated_gap(each.first, each.second, rescaled)))
    title = "The comparisons that we made both ways"
    notes = "In points, with 95% intervals over five replicates. These gaps have no part in the verdicts."
    return answer(rows, "pair group source gap", title=title, notes=notes, afresh=AFRESH)
