"""The same search for each family of methods.

Each has five trials. A trial is scored on the meta-validation of a multi-label and a single-label corpus,
at 1 and at 5 shots, with the budget and the checks that the method is published with. The highest mean of
those four scores wins, and of trials that tie to one decimal, the earlier. One that diverges loses.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.answers import answer
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.published import SHOTS, full_spec, score_and_record

type Trial = dict[str, Any]  # The value of each setting that its search varies.

CORPORA = ("minireuters", "ministack-single")
_EPISODES = {"fast": 200, "slow": 40, "slowest": 10}
_AFRESH = records_command("tuning")


@dataclass(frozen=True)
class Search:
    """`method` is the row that stands for a family. Each of `values` is a trial, in the order of `names`."""

    method: str
    names: tuple[str, ...]
    values: tuple[tuple[Any, ...], ...]
    corpora: tuple[str, ...] = CORPORA
    shots: tuple[int, ...] = SHOTS
    episodes: int | None = None  # None: by how slowly the method adapts.
    fixed: Mapping[str, Any] = field(default_factory=dict)  # What all its trials change.

    @property
    def label(self) -> str:
        label = METHODS[self.method].label
        if "plain_loss" in self.fixed:
            return f"{label}, as printed"
        return f"{label}, not rescaled" if self.fixed.get("scale") == 0 else label

    @property
    def trials(self) -> list[Trial]:
        return [dict(zip(self.names, values, strict=True)) for values in self.values]

    def specs(self, trial: Trial, n_way: int = 5) -> list[Spec]:
        episodes = self.episodes or _EPISODES[METHODS[self.method].method.traits.adaptation]
        settings = {**self.fixed, **trial}
        return [
            full_spec(self.method, corpus, "validation", settings, n_way=n_way, k_shot=k, episodes=episodes)
            for corpus, k in product(self.corpora, self.shots)
        ]


def _meta(method: str, low: float, high: float) -> Search:
    """With a `low` or a `high` outer rate, two sizes of the inner rates, and three of the windows."""
    return Search(
        method,
        ("rate", "attention_rate", "bias_rate", "train_tokens"),
        (
            (low, 0.1, 0.6, 48),
            (high, 0.03, 0.2, 48),
            (low, 0.03, 0.2, 24),
            (high, 0.1, 0.6, 24),
            (low, 0.03, 0.2, 96),
        ),
    )


def _one_setting(method: str, name: str, *values: float) -> Search:
    return Search(method, (name,), tuple((value,) for value in values))


_TRANSFER = ("rate", "tune_rate", "tune_head_rate", "train_tokens")
_OF_PROTOTYPES = ("minireuters", "crisis-tweets")  # The hybrid network was made for tweets.
_COSTS = (0.03, 0.003, 0.01, 0.1, 1)

PROTONET_SEARCH = Search(
    "protonet",
    ("rate", "hidden", "length", "train_tokens"),
    (
        (1e-3, 256, 0, 96),
        (1e-3, 256, 8, 96),
        (3e-4, 512, 8, 48),
        (1e-3, 256, 4, 48),
        (3e-4, 256, 12, 96),
    ),
    _OF_PROTOTYPES,
)
ATAML_SEARCH = _meta("ataml-tcn-att", 5e-4, 1e-3)
SEARCHES = (
    ATAML_SEARCH,
    _meta("maml-tcn-att", 1e-3, 2e-3),
    Search(
        "random-tcn-att",
        ("tune_rate", "tune_head_rate"),
        ((3e-3, 0.03), (1e-3, 0.03), (3e-3, 0.1), (1e-3, 0.1), (6e-3, 0.05)),
    ),
    Search(
        "pretrained-tcn-att",
        _TRANSFER,
        (
            (2e-4, 1e-3, 0.03, 48),
            (2e-4, 3e-3, 0.03, 48),
            (6e-4, 3e-3, 0.1, 48),
            (2e-4, 1e-3, 0.1, 24),
            (6e-4, 1e-3, 0.03, 96),
        ),
    ),
    Search(
        "supervised-tcn-att",
        _TRANSFER,
        (
            (2e-3, 3e-3, 0.03, 48),
            (2e-3, 1e-3, 0.03, 48),
            (6e-4, 1e-3, 0.1, 48),
            (2e-3, 3e-3, 0.1, 24),
            (6e-4, 3e-3, 0.03, 96),
        ),
    ),
    Search(
        "ulmfit",
        ("tune_steps", "tune_rate", "classifier_steps", "classifier_rate"),
        (
            (15, 0.02, 8, 0.01),
            (15, 0.02, 16, 0.01),
            (5, 0.005, 16, 0.01),
            (30, 0.02, 8, 0.01),
            (15, 0.02, 16, 0.003),
        ),
    ),
    _one_setting("svm", "svm_cost", *_COSTS),
    _one_setting("naive-bayes", "smoothing", 0.01, 0.001, 0.003, 0.03, 0.1),
    _one_setting("knn", "neighbours", 1, 2, 3, 5, 10),
    _one_setting("doc2vec-svm", "svm_cost", *_COSTS),
    _one_setting("doc2vecc-svm", "svm_cost", *_COSTS),
    PROTONET_SEARCH,
    Search(
        "hybrid-protonet",
        ("rate", "hidden", "length", "train_tokens", "head_rate", "dropout"),
        (
            (1e-3, 256, 0, 96, 0.003, 0.2),
            (1e-3, 256, 8, 96, 0.003, 0.2),
            (3e-4, 512, 8, 48, 0.01, 0.2),
            (1e-3, 256, 4, 48, 0.01, 0),
            (3e-4, 256, 12, 96, 0.003, 0),
        ),
        _OF_PROTOTYPES,
    ),
)

# It is no row of the papers' tables, and is used on single-label corpora only.
SIGNATURES_SEARCH = Search(
    "signatures",
    ("rate", "epsilon"),
    tuple(product((1e-3, 3e-3, 0.01, 0.03), (1e-3, 1e-5))),
    corpora=("ministack-single",),
    shots=(1,),
    episodes=300,
)


def _as_printed(method: str, names: tuple[str, ...], *values: tuple[Any, ...]) -> Search:
    """Without our rescaling. These rows are tested on miniReuters at 1 shot only, and so are tuned there."""
    return Search(method, names, values, corpora=("minireuters",), shots=(1,), fixed={"scale": 0})


_INNER_LOOP = ("inner_rule", "rate", "inner_steps", "test_steps", "head_rate")
PRINTED_SEARCHES = (
    _as_printed(
        "random-tcn-att",
        ("tune_steps", "tune_rate", "tune_head_rate"),
        *((45, 3e-3, 0.3), (45, 3e-3, 0.1), (90, 3e-3, 0.03), (90, 1e-3, 0.3), (45, 3e-3, 1)),
    ),
    _as_printed(
        "taml-tcn",
        _INNER_LOOP,
        ("plain", 2e-3, 10, 30, 30),
        ("plain", 2e-3, 5, 40, 30),
        ("plain", 1e-3, 5, 40, 100),
        ("normalised", 2e-3, 5, 15, 0.3),
        ("normalised", 2e-3, 5, 15, 0.1),
    ),
    _as_printed(
        "ataml-tcn-att",
        (*_INNER_LOOP, "attention_rate"),
        ("plain", 2e-3, 5, 15, 1000, 0.003),
        ("plain", 2e-3, 5, 40, 300, 0.003),
        ("plain", 1e-3, 5, 40, 1000, 0.01),
        ("normalised", 2e-3, 5, 15, 0.3, 0.01),
        ("normalised", 2e-3, 5, 15, 1, 0.03),
    ),
)

# The hybrid network without our three additions. Its classifier learns at the rate of its embedding.
PRINTED_HYBRID_SEARCH = Search(
    "hybrid-protonet",
    ("rate", "head_rate", "hidden", "length", "train_tokens", "dropout"),
    (
        (1e-3, 1e-3, 256, 0, 96, 0.2),
        (1e-3, 1e-3, 256, 8, 96, 0.2),
        (3e-3, 3e-3, 256, 8, 48, 0),
        (3e-3, 3e-3, 512, 4, 96, 0),
        (0.01, 0.01, 256, 4, 96, 0.2),
    ),
    _OF_PROTOTYPES,
    fixed={"standardise": False, "plain_loss": 0},
)

# The place of each one's winner. They are written out, so that runs can be planned without records.
PRINTED_WINNERS = {"random-tcn-att": 3, "taml-tcn": 4, "ataml-tcn-att": 2, "hybrid-protonet": 3}


def _winner_as_printed(search: Search) -> Trial:
    return {**search.fixed, **search.trials[PRINTED_WINNERS[search.method]]}


AS_PRINTED = {search.method: _winner_as_printed(search) for search in PRINTED_SEARCHES}
HYBRID_AS_PRINTED = _winner_as_printed(PRINTED_HYBRID_SEARCH)


def step_specs() -> dict[str, list[Spec]]:
    """ATAML at 10-way 5-shot on meta-validation: as it is, and with an inner step that grows with N.

    The meta-learners were to take up the larger step if its mean came out more than a point higher.
    """
    trials: dict[str, Trial] = {"the same rate as at 5-way": {}, "twice that": {"per_label_step": True}}
    return {name: replace(ATAML_SEARCH, shots=(5,)).specs(trial, n_way=10) for name, trial in trials.items()}


def specs() -> list[Spec]:
    searches = (*SEARCHES, SIGNATURES_SEARCH, *PRINTED_SEARCHES, PRINTED_HYBRID_SEARCH)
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
