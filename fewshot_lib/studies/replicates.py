"""How much is luck? The same experiment five times over, at 5-way, each with its own split and seed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import Estimate, estimate
from fewshot_lib.studies.answers import Difference, answer, as_difference
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.published import SHOTS, full_spec, measured, published, published_gap
from fewshot_lib.studies.readings import settings_under
from fewshot_lib.studies.searches import DRAWN, Reading

type Replicates = tuple[tuple[str, int], ...]  # The corpus and the seed of each.
type Changes = Mapping[str, Any] | None  # To a method's settings.

REPLICATES: Replicates = (("minireuters", 0), *((f"minireuters-{i + 1}", i) for i in range(1, 5)))
HEADLINE = (
    *("random-tcn-att", "pretrained-tcn-att", "supervised-tcn-att"),
    *("maml-tcn-att", "ataml-tcn-att", "ataml-tcn-att-finetuned", "knn"),
)
AFRESH = records_command("verdicts")


def replicate_specs(
    method: str,
    replicates: Replicates = REPLICATES,
    study: str = "scores",
    settings: Changes = None,
    k_shot: int = 1,
    reading: Reading = DRAWN,
) -> list[Spec]:
    settings = {**settings_under(reading, method), **(settings or {})}
    return [full_spec(method, name, study, settings, k_shot=k_shot, seed=seed) for name, seed in replicates]


def specs() -> list[Spec]:
    return [spec for method in HEADLINE for k in SHOTS for spec in replicate_specs(method, k_shot=k)]


def levels(method: str, k_shot: int = 1, reading: Reading = DRAWN) -> list[float]:
    """A method's mean micro-F1 in each replicate."""
    runs = replicate_specs(method, k_shot=k_shot, reading=reading)
    return [float(np.mean(values)) for values in measured(runs)]


def replicated_score(method: str, k_shot: int = 1, reading: Reading = DRAWN) -> Estimate:
    return estimate(levels(method, k_shot, reading))


def over_replicates(first: Sequence[Spec], second: Sequence[Spec]) -> Difference:
    """The mean of the replicates' paired gaps."""
    return as_difference([gap.mean for gap in map(published_gap, first, second)])


def replicated_gap(first: str, second: str, k_shot: int = 1, reading: Reading = DRAWN) -> Difference:
    """First minus second, both under one reading."""
    runs = (replicate_specs(method, k_shot=k_shot, reading=reading) for method in (first, second))
    return over_replicates(*runs)


def beside_paper(methods: Sequence[str], shots: Sequence[int] = SHOTS) -> pd.DataFrame:
    rows = [
        (method, METHODS[method].label, k, replicated_score(method, k), five_way_figure(method, k))
        for k in shots
        for method in methods
    ]
    return answer(rows, "method label k_shot score paper", afresh=AFRESH)


def score_table(methods: Sequence[str]) -> pd.DataFrame:
    """The figures of `beside_paper`, as a table."""
    rows = []
    for each in beside_paper(methods).itertuples():
        task, paper = f"5-way {each.k_shot}-shot", "" if np.isnan(each.paper) else each.paper
        rows += [(each.label, task, "ours", each.score), (each.label, task, "the paper", paper)]
    notes = f"In percent, with 95% intervals over {len(REPLICATES)} replicates."
    return answer(
        rows, "label task source score", title="Micro-F1 on minireuters", notes=notes, afresh=AFRESH
    )


def replicate_scores(methods: Sequence[str]) -> pd.DataFrame:
    rows: list[tuple] = []
    for method in methods:
        label, runs = METHODS[method].label, replicate_specs(method)
        scores = [estimate(values) for values in measured(runs)]
        for number, (spec, score) in enumerate(zip(runs, scores, strict=True), start=1):
            rows.append((label, "replicate", str(number), score.mean, published(spec)))
        rows.append((label, "all five", "ours", replicated_score(method)))
        rows.append((label, "all five", "one split's ±", np.mean([score.ci95 for score in scores])))
        rows.append((label, "the paper", "one split", five_way_figure(method) or ""))
    title = "Micro-F1 on five replicates of minireuters, at 5-way 1-shot"
    notes = (
        "In percent. “One split's ±” is the mean half-width of the 95% interval that episodes alone give. "
        "MAML and the fine-tuned networks were tested on fewer episodes than the other rows. So a paired "
        "gap, which uses the episodes that both rows had, is not a difference of these means."
    )
    return answer(rows, "label group measure value record", title=title, notes=notes, afresh=AFRESH)


def luck(*pairs: tuple[str, str]) -> pd.DataFrame:
    """Each pair's gap at 1 shot: in each replicate, over its episodes, and last over the replicates."""
    rows = []
    for pair in pairs:
        name, runs = " − ".join(METHODS[method].label for method in pair), list(map(replicate_specs, pair))
        rows += [(name, f"replicate {n}", gap) for n, gap in enumerate(map(published_gap, *runs), start=1)]
        rows.append((name, "all five", over_replicates(*runs)))
    return answer(rows, "pair replicate gap", afresh=AFRESH)
