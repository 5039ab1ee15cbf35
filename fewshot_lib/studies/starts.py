"""What does meta-learning buy? Four starts, each adapted in the same two ways."""

from collections.abc import Mapping
from itertools import product
from typing import Literal, NamedTuple

import pandas as pd

from fewshot_lib.data.words import WORDS
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import Estimate, estimate
from fewshot_lib.studies.answers import Difference, answer, difference
from fewshot_lib.studies.claims import MATERIAL, RECIPE
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.published import full_spec, measured, published, published_gap, score_and_record

STARTS = {  # The row whose training, and whose search, gives each.
    "random": "random-tcn-att",
    "supervised": "supervised-tcn-att",
    "MAML": "maml-tcn-att",
    "ATAML": "ataml-tcn-att",
}
META_STARTS = ("MAML", "ATAML")
CORPORA = ("minireuters", "ministack-single", "ministack-multi")
COLUMNS = tuple((corpus, *size) for corpus, size in product(CORPORA, ((5, 1), (10, 5))))  # With N and K.
READERS = ("ataml-tcn-att", "random-tcn-att", "knn")
_AFRESH = records_command("starts")


class Arm(NamedTuple):
    """A start, and a way to adapt it. Only a meta-learned start has an inner loop."""

    start: str
    way: Literal["all weights", "attention and head", "its inner loop"]

    def spec(self, corpus: str = CORPORA[0], n_way: int = 5, k_shot: int = 1) -> Spec:
        method, settings = STARTS[self.start], {}
        if self.way != "its inner loop":
            method += "-finetuned" if self.start in META_STARTS else ""
            settings = RECIPE
        if self.way == "attention and head":
            settings = settings | {"frozen_encoder": True}
        return full_spec(method, corpus, settings=settings, n_way=n_way, k_shot=k_shot)


FINE_TUNED = tuple(Arm(start, "all weights") for start in STARTS)
FROZEN = tuple(Arm(start, "attention and head") for start in STARTS)
ARMS = (*FINE_TUNED, *FROZEN, *(Arm(start, "its inner loop") for start in META_STARTS))


def reading(method: str, words: int) -> Spec:
    """On miniReuters at 5-way 1-shot. A network is trained anew for each number of words."""
    return full_spec(method, settings={"max_tokens": words})


def _by_words() -> list[tuple]:
    runs = product(READERS, (16, 32, 64, 128, WORDS, 512))
    return [(METHODS[method].label, method, words, reading(method, words)) for method, words in runs]


def _by_shots() -> list[tuple]:
    """Each start is trained once, at 5-way 1-shot, and tested with every number of shots."""
    runs = product(CORPORA[:2], (*FINE_TUNED, Arm("ATAML", "its inner loop")), (1, 2, 5, 10))
    return [
        (", ".join(arm), STARTS[arm.start], corpus, k, arm.spec(corpus).model_copy(update={"k_shot": k}))
        for corpus, arm, k in runs
    ]


def specs() -> list[Spec]:
    crossed = [arm.spec(*column) for column in COLUMNS for arm in ARMS]
    return crossed + [spec for *_, spec in _by_words() + _by_shots()]


def _as_plotted(spec: Spec) -> list[float]:
    """A run's scores on the episodes that the slowest row met."""
    return measured([spec])[0][: FINE_TUNED[0].spec().episodes]


def _curves(runs: list[tuple], columns: str) -> pd.DataFrame:
    return answer([(*about, estimate(_as_plotted(spec))) for *about, spec in runs], columns, afresh=_AFRESH)


def plotted_gap(first: Spec, second: Spec) -> Difference:
    """Between two points of the curves, on the curves' own episodes."""
    return difference(_as_plotted(first), _as_plotted(second))


def scores_by_words() -> pd.DataFrame:
    return _curves(_by_words(), "label method words score")


def scores_by_shots() -> pd.DataFrame:
    return _curves(_by_shots(), "label method corpus k_shot score")


def cross() -> pd.DataFrame:
    rows = [
        (", ".join(arm), corpus, f"{n} × {k}", *score_and_record(arm.spec(corpus, n, k)))
        for arm, (corpus, n, k) in product(ARMS, COLUMNS)
    ]
    slow, fast = sorted({arm.spec().episodes for arm in ARMS})
    title = "Each start, and each way to adapt it"
    notes = "Accuracy on ministack-single, and micro-F1 on the others: the mean and its 95% interval over "
    notes += f"{slow} test episodes. ATAML's inner loop is fast, and has {fast}, which begin with those. "
    notes += "A heading gives the ways × the shots. Each column has one split and one seed."
    return answer(rows, "arm corpus task score record", title=title, notes=notes, afresh=_AFRESH)


def contrasts(pairs: Mapping[str, tuple[Arm, Arm]], title: str = "") -> pd.DataFrame:
    """For each named pair, first minus second in each column."""
    rows = [
        (name, corpus, f"{n} × {k}", published_gap(*(arm.spec(corpus, n, k) for arm in pairs[name])))
        for name, (corpus, n, k) in product(pairs, COLUMNS)
    ]
    notes = "In points, with 95% intervals over the episodes that both rows met. So a gap is not always "
    notes += "the difference of two means above."
    return answer(rows, "pair corpus task gap", title=title, notes=notes, afresh=_AFRESH)


def is_material(gap: Estimate) -> bool:
    """Whether a gap is beyond the margin, and its interval is clear of zero."""
    return abs(gap.mean) > MATERIAL and (gap.above_zero or gap.below_zero)


def tally(first: Arm, second: Arm) -> str:
    """In how many columns the first is materially ahead, and in how many behind, in words."""
    material = [gap.mean for gap in contrasts({"": (first, second)}).gap if is_material(gap)]
    ahead, behind = sum(gap > 0 for gap in material), sum(gap < 0 for gap in material)
    return f"ahead in {ahead or 'none'} of the {len(COLUMNS)} columns, and behind in {behind or 'none'}"


def unimproved_starts() -> list[str]:
    """Where a start's training never beat its random weights on meta-validation."""
    return [
        f"{arm.start} on {corpus} at {n}-way {k}-shot"
        for arm, (corpus, n, k) in product(FINE_TUNED, COLUMNS)
        if published(arm.spec(corpus, n, k)).never_improved
    ]
