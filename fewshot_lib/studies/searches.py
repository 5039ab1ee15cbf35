"""The same search for each family of methods, under each reading of its paper.

Each has five trials. A trial is scored on the meta-validation of a multi-label and a single-label corpus,
at 1 and at 5 shots, with the stopping rule that the method is published with. The attentive networks have
three searches each, and so use miniReuters alone. `tuning.py` finds the winners.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Literal

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.published import SHOTS, full_spec

type Trial = dict[str, Any]  # The value of each setting that its search varies.
type Reading = Literal["as drawn", "as printed", "with a skip"]

DRAWN: Reading = "as drawn"  # The network of the paper's Figure 1, with our rescaling.
PRINTED: Reading = "as printed"  # Without the rescaling, and the hybrid without our three additions.
SKIP: Reading = "with a skip"  # As drawn, but each TCN has a skip connection.
READINGS = (DRAWN, PRINTED, SKIP)

CORPORA = ("minireuters", "ministack-single")
_EPISODES = {"fast": 200, "slow": 100, "slowest": 10}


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
    reading: Reading = DRAWN
    dear: tuple[int, ...] = ()  # The places of the trials that take twice as long as the others, or more.

    @property
    def label(self) -> str:
        label = METHODS[self.method].label
        return label if self.reading == DRAWN else f"{label}, {self.reading}"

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


def _one_setting(method: str, name: str, *values: float) -> Search:
    return Search(method, (name,), tuple((value,) for value in values))


def _of_network(method: str, names: tuple[str, ...], *values: tuple[Any, ...], **more: Any) -> Search:
    return Search(method, names, values, corpora=CORPORA[:1], **more)


def _as_printed(method: str, names: tuple[str, ...], *values: tuple[Any, ...]) -> Search:
    """The document vector is then far shorter, so the trials need rates of another size."""
    return _of_network(method, names, *values, fixed={"scale": 0}, reading=PRINTED)


# A meta-learner's last two trials train as it is tested: with as many inner steps, and on whole texts.
_AS_TESTED = ("inner_steps", "test_steps", "train_tokens")
ATAML_SEARCH = _of_network(
    "ataml-tcn-att",
    ("rate", "attention_rate", *_AS_TESTED),
    (1e-3, 0.03, 5, 40, 48),
    (3e-4, 0.1, 5, 40, 24),
    (3e-4, 0.03, 5, 40, 48),
    (3e-4, 0.03, 10, 10, 48),
    (3e-4, 0.03, 5, 40, None),
    dear=(3, 4),
)
MAML_SEARCH = _of_network(
    "maml-tcn-att",
    ("rate", "encoder_rate", *_AS_TESTED),
    (2e-3, 0.03, 5, 40, 48),
    (2e-3, 0.5, 5, 40, 48),
    (5e-4, 0.5, 5, 40, 48),
    (5e-4, 0.5, 10, 10, 48),
    (5e-4, 0.5, 5, 40, None),
    dear=(3, 4),
)
_TRANSFER = ("rate", "tune_rate", "tune_head_rate", "train_tokens")
_OF_TCNS = (
    ATAML_SEARCH,
    MAML_SEARCH,
    _of_network(
        "random-tcn-att",
        ("tune_rate", "tune_head_rate"),
        *((3e-3, 0.03), (1e-3, 0.03), (3e-3, 0.1), (3e-3, 0.015), (6e-3, 0.03)),
    ),
    _of_network(
        "pretrained-tcn-att",
        _TRANSFER,
        (2e-4, 1e-3, 0.03, 48),
        (2e-4, 3e-3, 0.03, 48),
        (6e-4, 3e-3, 0.1, 48),
        (2e-4, 3e-3, 0.015, 24),
        (6e-4, 1e-3, 0.03, 96),
    ),
    _of_network(
        "supervised-tcn-att",
        _TRANSFER,
        (2e-3, 3e-3, 0.03, 48),
        (2e-3, 1e-3, 0.03, 48),
        (6e-4, 1e-3, 0.1, 48),
        (2e-3, 3e-3, 0.015, 24),
        (6e-4, 3e-3, 0.03, 96),
    ),
)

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
DRAWN_SEARCHES = (
    *_OF_TCNS,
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

SKIP_SEARCHES = tuple(replace(search, fixed={"skip": True}, reading=SKIP) for search in _OF_TCNS)

_INNER_LOOP = ("inner_rule", "rate", "test_steps", "head_rate")
_FINE_TUNING = ("tune_steps", "tune_rate", "tune_head_rate")
PRINTED_SEARCHES = (
    _as_printed(
        "ataml-tcn-att",
        (*_INNER_LOOP, "attention_rate"),
        ("plain", 1e-3, 40, 1000, 0.01),
        ("plain", 2e-3, 40, 300, 0.003),
        ("plain", 5e-4, 40, 300, 0.003),
        ("normalised", 2e-3, 15, 0.3, 0.01),
        ("normalised", 5e-4, 40, 0.3, 0.003),
    ),
    _as_printed(  # Without attention the vector has another length again, so it cannot borrow ATAML's.
        "taml-tcn",
        _INNER_LOOP,
        ("plain", 2e-3, 40, 30),
        ("plain", 1e-3, 40, 100),
        ("plain", 5e-4, 40, 30),
        ("normalised", 2e-3, 15, 0.1),
        ("normalised", 5e-4, 40, 0.1),
    ),
    _as_printed(
        "maml-tcn-att",
        (*_INNER_LOOP, "attention_rate", "encoder_rate"),
        ("plain", 1e-3, 40, 300, 0.003, 1e-3),
        ("plain", 2e-3, 40, 100, 0.001, 3e-3),
        ("normalised", 1e-3, 15, 0.3, 0.003, 1e-4),
        ("normalised", 1e-3, 40, 0.1, 0.003, 1e-4),
        ("normalised", 2e-3, 15, 0.3, 0.01, 3e-5),
    ),
    _as_printed(
        "random-tcn-att",
        _FINE_TUNING,
        *((45, 3e-3, 0.3), (45, 3e-3, 0.1), (90, 3e-3, 0.03), (90, 1e-3, 0.3), (60, 1e-3, 1)),
    ),
    _as_printed(
        "pretrained-tcn-att",
        ("rate", *_FINE_TUNING),
        (2e-4, 45, 3e-3, 0.3),
        (2e-4, 90, 1e-3, 0.3),
        (6e-4, 45, 3e-3, 0.1),
        (2e-4, 60, 1e-3, 1),
        (6e-4, 45, 1e-3, 0.3),
    ),
    _as_printed(
        "supervised-tcn-att",
        ("rate", *_FINE_TUNING),
        (2e-3, 30, 1e-3, 0.03),
        (2e-3, 30, 1e-3, 0.3),
        (2e-3, 60, 1e-3, 0.1),
        (6e-4, 30, 3e-3, 0.1),
        (6e-4, 60, 1e-3, 0.3),
    ),
    Search(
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
        reading=PRINTED,
    ),
)
SEARCHES = {DRAWN: DRAWN_SEARCHES, PRINTED: PRINTED_SEARCHES, SKIP: SKIP_SEARCHES}

# It is no row of the papers' tables, and is used on single-label corpora only.
SIGNATURES_SEARCH = Search(
    "signatures",
    ("rate", "epsilon"),
    tuple(product((1e-3, 3e-3, 0.01, 0.03), (1e-3, 1e-5))),
    corpora=("ministack-single",),
    shots=(1,),
    episodes=300,
)
