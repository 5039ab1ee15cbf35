"""The same search for each family of methods, under each reading of its paper.

Each has five trials. A trial is scored on the meta-validation of a multi-label and a single-label corpus,
at 1 and at 5 shots, with the budget and the checks that the method is published with. The attentive
networks' further readings have only the first of those four scores. `tuning.py` finds the winners.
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

DRAWN: Reading = "as drawn"  # The network of the ATAML paper's Figure 1, with our rescaling.
PRINTED: Reading = "as printed"  # Without the rescaling, and the hybrid without our three additions.
SKIP: Reading = "with a skip"  # As drawn, but each TCN has a skip connection.
READINGS = (DRAWN, PRINTED, SKIP)

CORPORA = ("minireuters", "ministack-single")
IN_16_BITS = {"arithmetic": "bfloat16"}  # Two searches ran so, on a processor that is faster for it.
_EPISODES = {"fast": 200, "slow": 40, "slowest": 10}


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
ATAML_SEARCH = replace(_meta("ataml-tcn-att", 5e-4, 1e-3), fixed=IN_16_BITS)
MAML_SEARCH = _meta("maml-tcn-att", 1e-3, 2e-3)
SEARCHES = (
    ATAML_SEARCH,
    MAML_SEARCH,
    Search(
        "random-tcn-att",
        ("tune_rate", "tune_head_rate"),
        ((3e-3, 0.03), (1e-3, 0.03), (3e-3, 0.1), (1e-3, 0.1), (6e-3, 0.05)),
        fixed=IN_16_BITS,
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


def _under(reading: Reading, search: Search) -> Search:
    """An attentive network's trials under a further reading."""
    change = {"skip": True} if reading == SKIP else {"scale": 0}
    return replace(search, corpora=CORPORA[:1], shots=(1,), fixed=change, reading=reading)


_AS_DRAWN = {search.method: search for search in SEARCHES}
_MAML_WITH_A_SKIP = Search(
    "maml-tcn-att",
    ("rate", "encoder_rate", "train_tokens", "test_steps"),
    (
        (2e-3, 0.03, 24, 15),
        (2e-3, 0.5, 24, 15),
        (5e-4, 0.5, 24, 15),
        (5e-4, 0.5, 48, 15),
        (5e-4, 0.15, 24, 40),
    ),
)
SKIP_SEARCHES = tuple(
    _under(SKIP, search)
    for search in (
        _AS_DRAWN["random-tcn-att"],
        _AS_DRAWN["supervised-tcn-att"],
        _MAML_WITH_A_SKIP,
        ATAML_SEARCH,
    )
)

# Without the rescaling the document vector is far shorter, so the trials need rates of another size.
_INNER_LOOP = ("inner_rule", "rate", "inner_steps", "test_steps", "head_rate")
_RANDOM_AS_PRINTED = Search(
    "random-tcn-att",
    ("tune_steps", "tune_rate", "tune_head_rate"),
    ((45, 3e-3, 0.3), (45, 3e-3, 0.1), (90, 3e-3, 0.03), (90, 1e-3, 0.3), (45, 3e-3, 1)),
)
_SUPERVISED_AS_PRINTED = Search(
    "supervised-tcn-att",
    ("rate", "tune_steps", "tune_rate", "tune_head_rate"),
    (
        (2e-3, 30, 3e-3, 0.03),
        (2e-3, 30, 1e-3, 0.1),
        (2e-3, 30, 1e-3, 0.3),
        (6e-3, 30, 1e-3, 0.1),
        (2e-3, 90, 1e-3, 0.3),
    ),
)
_MAML_AS_PRINTED = Search(
    "maml-tcn-att",
    ("inner_rule", "rate", "test_steps", "head_rate", "attention_rate", "encoder_rate", "train_tokens"),
    (
        ("plain", 1e-3, 15, 300, 0.003, 1e-3, 24),
        ("plain", 2e-3, 40, 100, 0.001, 3e-3, 24),
        ("normalised", 1e-3, 15, 0.3, 0.003, 1e-4, 24),
        ("normalised", 1e-3, 15, 0.1, 0.003, 1e-4, 48),
        ("normalised", 2e-3, 15, 0.3, 0.01, 3e-5, 24),
    ),
)
_TAML_AS_PRINTED = Search(
    "taml-tcn",
    _INNER_LOOP,
    (
        ("plain", 2e-3, 10, 30, 30),
        ("plain", 2e-3, 5, 40, 30),
        ("plain", 1e-3, 5, 40, 100),
        ("normalised", 2e-3, 5, 15, 0.3),
        ("normalised", 2e-3, 5, 15, 0.1),
    ),
)
_ATAML_AS_PRINTED = Search(
    "ataml-tcn-att",
    (*_INNER_LOOP, "attention_rate"),
    (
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
    reading=PRINTED,
)
PRINTED_SEARCHES = (
    _under(PRINTED, _RANDOM_AS_PRINTED),
    _under(PRINTED, _SUPERVISED_AS_PRINTED),
    _under(PRINTED, _MAML_AS_PRINTED),
    _under(PRINTED, _TAML_AS_PRINTED),
    _under(PRINTED, _ATAML_AS_PRINTED),
    PRINTED_HYBRID_SEARCH,
)
