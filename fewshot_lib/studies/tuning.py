"""Which trial of each search wins? The highest mean on meta-validation does.

Of trials that tie to one decimal, the earlier wins. One that diverges loses.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.answers import Difference, answer, average
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.published import published_gap, score_and_record
from fewshot_lib.studies.searches import (
    ATAML_SEARCH,
    MAML_SEARCH,
    PRINTED_SEARCHES,
    SEARCHES,
    SIGNATURES_SEARCH,
    SKIP_SEARCHES,
    Search,
    Trial,
)

_AFRESH = records_command("tuning")


def step_specs() -> dict[str, list[Spec]]:
    """ATAML at 10-way 5-shot on meta-validation: as it is, and with an inner step that grows with N.

    The meta-learners were to take up the larger step if its mean came out more than a point higher.
    """
    trials: dict[str, Trial] = {"the same rate as at 5-way": {}, "twice that": {"per_label_step": True}}
    return {name: replace(ATAML_SEARCH, shots=(5,)).specs(trial, n_way=10) for name, trial in trials.items()}


def specs() -> list[Spec]:
    searches = (*SEARCHES, SIGNATURES_SEARCH, *PRINTED_SEARCHES, *SKIP_SEARCHES)
    trials = [spec for search in searches for trial in search.trials for spec in search.specs(trial)]
    return trials + [spec for runs in step_specs().values() for spec in runs]


def trial_means(searches: Iterable[Search]) -> pd.DataFrame:
    """Each trial's mean in the first metric, which is NaN if a run diverged, and whether it is the `best`."""
    rows = []
    for search in searches:
        for trial in search.trials:
            scores = [score_and_record(spec)[0] for spec in search.specs(trial)]
            mean = np.mean([score.mean if score else np.nan for score in scores])
            rows.append((search.label, search.method, trial, mean))
    means = answer(rows, "search method trial score", afresh=_AFRESH)
    return means.assign(best=means.index.isin(means.score.round(1).groupby(means.search).idxmax()))


def mamls_shortfall() -> Difference:
    """The winner of MAML's search minus its second trial, whose settings its rows have."""
    winner, published = (MAML_SEARCH.specs(trial) for trial in MAML_SEARCH.trials[:2])
    return average(map(published_gap, winner, published))


def trial_scores(search: Search) -> pd.DataFrame:
    rows: list[tuple] = []
    for each in trial_means([search]).itertuples():
        name = ", ".join(f"{name} {_setting(value)}" for name, value in each.trial.items())
        for spec in search.specs(each.trial):
            rows.append((name, spec.corpus, f"{spec.k_shot}-shot", *score_and_record(spec), False))
        rows.append((name, "all", "mean", "lost" if np.isnan(each.score) else each.score, None, each.best))
    notes = f"On meta-validation at 5-way, with 95% intervals over {spec.episodes} episodes. "
    notes += "Bold marks the winner."
    columns = "trial corpus shots score record best"
    return answer(rows, columns, title=f"Trials of {search.label}", notes=notes, afresh=_AFRESH)


def _setting(value: float | str) -> str:
    return str(value).lower() if isinstance(value, str | bool) else f"{value:g}"


def step_scores() -> pd.DataFrame:
    runs = [(name, spec) for name, own in step_specs().items() for spec in own]
    return answer(
        [(name, "meta-validation", spec.corpus, *score_and_record(spec)) for name, spec in runs],
        "rate split corpus score record",
        title="ATAML at 10-way 5-shot, by the head's inner rate",
        notes="Micro-F1 on minireuters, and accuracy on ministack-single, with 95% intervals over episodes.",
        afresh=_AFRESH,
    )
