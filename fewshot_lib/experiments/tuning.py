"""A random search on meta-validation, with the same number of trials for each family of methods."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec, make_spec

TRIALS = 8
STALLED = {"maml-tcn-att": 6}  # The place of a trial that cannot win: see `stalled_winner`.
_EPISODES = {"fast": 300, "slow": 100, "slowest": 40}


@dataclass(frozen=True)
class Search:
    """The values to try. The first of each was chosen informally, and together those are the first trial."""

    space: dict[str, tuple[float, ...]]
    corpus: str = "minireuters"
    fixed: dict[str, Any] = field(default_factory=dict)  # Where its budget is larger than that of `quick`.


_META = {"head_rate": (2, 1, 5, 10), "attention_rate": (0.02, 0.005, 0.1, 0.5), "test_steps": (20, 10, 40)}
_FINE_TUNING = {
    "tune_steps": (30, 15, 45),
    "tune_rate": (3e-3, 3e-4, 1e-3, 1e-2),
    "tune_head_rate": (0.03, 0.01, 0.1, 0.3),
}
_PROTONET = {"rate": (1e-3, 3e-4, 3e-3), "hidden": (512, 256, 1024), "queries": (5, 10)}
_SVM = {"svm_cost": (0.03, 0.001, 0.003, 0.01, 0.1, 0.3, 1, 10)}

SEARCHES = {  # By the row that stands for a family.
    "ataml-tcn-att": Search({"rate": (1e-3, 5e-4, 2e-3, 4e-3), **_META}),
    "maml-tcn-att": Search(
        {"rate": (2e-3, 5e-4, 1e-3, 4e-3), "encoder_rate": (0.1, 0.01, 0.03), **_META},
        fixed={"steps": 300, "check_every": 20, "patience": 8},
    ),
    "random-tcn-att": Search({**_FINE_TUNING}),
    "pretrained-tcn-att": Search({"rate": (2e-3, 2e-4, 6e-4, 6e-3), **_FINE_TUNING}),
    "supervised-tcn-att": Search({"rate": (2e-3, 2e-4, 6e-4, 6e-3), **_FINE_TUNING}),
    "ulmfit": Search(
        {
            "tune_steps": (15, 5, 30),
            "tune_rate": (0.02, 0.005, 0.05),
            "classifier_steps": (8, 4, 16),
            "classifier_rate": (0.01, 0.003, 0.03),
        },
        "ministack-single",
        {"pretrain_steps": 1500},
    ),
    "svm": Search({**_SVM}),
    "naive-bayes": Search({"smoothing": (0.01, 1e-4, 0.001, 0.003, 0.03, 0.1, 0.3, 1)}),
    "doc2vec-svm": Search({"size": (100, 50, 300), **_SVM}),
    "doc2vecc-svm": Search({"rate": (0.03, 0.01), "window": (10, 5), **_SVM}),
    "protonet": Search({**_PROTONET}, "banking77", {"steps": 1000}),
    "hybrid-protonet": Search(
        {**_PROTONET, "head_rate": (0.01, 0.003, 0.03), "dropout": (0.2, 0, 0.5)},
        "banking77",
        {"steps": 1000},
    ),
}


def stalled_winner() -> Spec:
    """MAML's best trial on the second replicate, where its training stalls. So it is passed over."""
    settings = trials("maml-tcn-att")[STALLED["maml-tcn-att"]].settings
    searched = {name: settings[name] for name in SEARCHES["maml-tcn-att"].space}
    options = Options(profile="full", seed=1, episodes=_EPISODES["slow"])
    settings = searched | {"check_every": 50, "patience": 3}
    return make_spec("maml-tcn-att", "minireuters-2", options, study="validation", settings=settings)


def trials(method: str) -> list[Spec]:
    """Runs at 5-way 1-shot, on a small budget. Raising `TRIALS` keeps the earlier ones."""
    search = SEARCHES[method]
    first, *others = product(*search.space.values())
    drawn = [others[i] for i in np.random.default_rng(2018).permutation(len(others))]
    options = Options(profile="quick", episodes=_EPISODES[METHODS[method].method.adaptation])
    candidates = [
        search.fixed | dict(zip(search.space, values, strict=True)) for values in [first, *drawn][:TRIALS]
    ]
    return [make_spec(method, search.corpus, options, study="validation", settings=s) for s in candidates]
