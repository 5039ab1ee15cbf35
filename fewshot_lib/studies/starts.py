"""What meta-learning buys: four starts, each adapted in the same two ways."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

from fewshot_lib.data.words import WORDS
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.experiments.statistics import Estimate, paired
from fewshot_lib.studies.claims import MATERIAL, RECIPE
from fewshot_lib.studies.published import measured, published

type Way = Literal["all weights", "attention and head", "its inner loop"]

STARTS = {  # The row whose training, and whose search, gives each.
    "random": "random-tcn-att",
    "supervised": "supervised-tcn-att",
    "MAML": "maml-tcn-att",
    "ATAML": "ataml-tcn-att",
}
META_STARTS = ("MAML", "ATAML")
CORPORA = ("minireuters", "ministack-single", "ministack-multi")
SHOTS = (1, 2, 5, 10)  # Of the curves, which are on the first two corpora.
READINGS = (16, 32, 64, 128, WORDS, 512)
READERS = ("ataml-tcn-att", "random-tcn-att", "knn")


@dataclass(frozen=True)
class Column:
    """A corpus, and a size of task."""

    corpus: str
    n_way: int
    k_shot: int

    @property
    def task(self) -> str:
        return f"{self.n_way}-way {self.k_shot}-shot"

    def spec(self, method: str, settings: dict[str, Any]) -> Spec:
        options = Options(profile="full", n_way=self.n_way, k_shot=self.k_shot)
        return make_spec(method, self.corpus, options, settings=settings)


COLUMNS = tuple(Column(corpus, *size) for corpus, size in product(CORPORA, ((5, 1), (10, 5))))


@dataclass(frozen=True)
class Arm:
    """A start, and a way to adapt it. Only a meta-learned start has an inner loop."""

    start: str
    way: Way

    def spec(self, column: Column) -> Spec:
        method, settings = STARTS[self.start], {}
        if self.way != "its inner loop":
            method += "-finetuned" if self.start in META_STARTS else ""
            settings = RECIPE
        if self.way == "attention and head":
            settings = settings | {"frozen_encoder": True}
        return column.spec(method, settings)

    def curve(self, corpus: str) -> list[Spec]:
        """One start, trained at 5-way 1-shot, and tested with each number of `SHOTS`."""
        at_one_shot = self.spec(Column(corpus, 5, 1))
        return [at_one_shot.model_copy(update={"k_shot": k_shot}) for k_shot in SHOTS]


FINE_TUNED = tuple(Arm(start, "all weights") for start in STARTS)
FROZEN = tuple(Arm(start, "attention and head") for start in STARTS)
AS_IN_THE_PAPER = tuple(Arm(start, "its inner loop") for start in META_STARTS)
ARMS = (*FINE_TUNED, *FROZEN, *AS_IN_THE_PAPER)
ON_THE_CURVES = (*FINE_TUNED, Arm("ATAML", "its inner loop"))


def gaps(first: Arm, second: Arm) -> dict[Column, Estimate]:
    """First minus second in each column, on the episodes that both met."""
    return {column: paired(*measured([first.spec(column), second.spec(column)])) for column in COLUMNS}


def reading(method: str) -> list[Spec]:
    """On miniReuters at 5-way 1-shot, with each of the `READINGS`. A network is trained anew for each."""
    return [Column("minireuters", 5, 1).spec(method, {"max_tokens": words}) for words in READINGS]


def start_specs() -> list[Spec]:
    return [
        *(arm.spec(column) for column in COLUMNS for arm in ARMS),
        *(spec for method in READERS for spec in reading(method)),
        *(spec for corpus in CORPORA[:2] for arm in ON_THE_CURVES for spec in arm.curve(corpus)),
    ]


def is_material(gap: Estimate) -> bool:
    """Whether a gap is beyond the margin, and its interval is clear of zero."""
    return abs(gap.mean) > MATERIAL and (gap.above_zero or gap.below_zero)


def tally(first: Arm, second: Arm) -> str:
    """In how many columns the first is materially ahead, and in how many behind, in words."""
    material = [gap.mean for gap in gaps(first, second).values() if is_material(gap)]
    ahead, behind = sum(gap > 0 for gap in material), sum(gap < 0 for gap in material)
    return f"ahead in {ahead or 'none'} of the {len(COLUMNS)} columns, and behind in {behind or 'none'}"


def untrained_starts() -> list[tuple[str, Column]]:
    """Where a start's training did best at step 0, and so left its random weights as they were."""
    pairs = product(FINE_TUNED, COLUMNS)
    return [(arm.start, each) for arm, each in pairs if published(arm.spec(each)).facts.get("best_step") == 0]
