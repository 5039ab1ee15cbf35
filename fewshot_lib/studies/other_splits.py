"""Do the main comparisons come out the same on other splits: new ones of miniReuters, and a stand-in's?

The comparisons and the rule were committed before any network was trained on the new splits of miniReuters.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.methods.network import NetworkMethod
from fewshot_lib.studies.answers import Difference, answer, shots
from fewshot_lib.studies.claims import ATAML, ATAML_START, MAML, RANDOM, SUPERVISED, TAML, Comparison
from fewshot_lib.studies.published import SHOTS, published_gap
from fewshot_lib.studies.replicates import AFRESH, REPLICATES, Replicates, replicate_specs
from fewshot_lib.studies.searches import DRAWN, FLOAT32, SKIP, Reading
from fewshot_lib.studies.verdict_rule import outcomes

NEW_SPLITS: Replicates = tuple((f"minireuters-{i + 1}", i) for i in range(5, 10))
STAND_IN_SPLITS: Replicates = (
    ("ministack-single", 0),
    *((f"ministack-single-{i + 1}", i) for i in range(1, 5)),
)

# Each pair, and the table in which the ATAML paper compares it.
_PAIRS = {
    DRAWN: (
        (ATAML, RANDOM, 3),
        (MAML, RANDOM, 3),
        (ATAML, MAML, 3),
        (ATAML, TAML, 4),
        (ATAML, "knn", 9),
        (ATAML_START, RANDOM, None),
        (ATAML_START, SUPERVISED, None),
    ),
    SKIP: ((ATAML, RANDOM, 3), (ATAML, TAML, 4), (ATAML, "knn", 9)),
}
MAIN = tuple(
    Comparison(*pair, k_shot=k_shot, reading=reading)
    for reading, k_shot in product(_PAIRS, SHOTS)
    for pair in _PAIRS[reading]
)
# The stand-in has the cheapest rows only. The paper's figures are not for that corpus.
ON_STAND_IN = tuple(
    Comparison(first, second) for first, second, _ in _PAIRS[DRAWN] if not {first, second} & {MAML, TAML}
)

FIRST, NEW, ALL, STAND_IN = "first five", "new five", "all ten", "Stack Exchange"
_SETS: dict[str, tuple[Sequence[Comparison], Replicates]] = {
    FIRST: (MAIN, REPLICATES),
    NEW: (MAIN, NEW_SPLITS),
    ALL: (MAIN, REPLICATES + NEW_SPLITS),
    STAND_IN: (ON_STAND_IN, STAND_IN_SPLITS),
}


def _pairs_of_runs(comparison: Comparison, splits: Replicates) -> list[tuple[Spec, Spec]]:
    """The two methods' runs on each split. The first five are the verdicts' own, and the rest use float32."""

    def run(method: str, split: tuple[str, int]) -> Spec:
        is_new_network = split not in REPLICATES and isinstance(METHODS[method].method, NetworkMethod)
        settings = FLOAT32 if is_new_network else None
        [spec] = replicate_specs(method, (split,), "scores", settings, comparison.k_shot, comparison.reading)
        return spec

    return [(run(comparison.first, split), run(comparison.second, split)) for split in splits]


def specs() -> list[Spec]:
    planned = [(each, splits) for comparisons, splits in _SETS.values() for each in comparisons]
    return [spec for each, splits in planned for pair in _pairs_of_runs(each, splits) for spec in pair]


def judge_sets() -> pd.DataFrame:
    """A row for each comparison on each set of splits, by the verdicts' rule. Each set is corrected apart."""
    rows = []
    for name, (comparisons, splits) in _SETS.items():
        planned = [replace(each, replicates=splits) for each in comparisons]
        gaps = {
            each: [published_gap(*pair).mean for pair in _pairs_of_runs(each, splits)] for each in planned
        }
        for each, found in outcomes(gaps).items():
            says = f"{each.label}, {each.reading}"
            rows.append((says, each.k_shot, name, each, found.gap, found.size, found.direction))
    return answer(rows, "says k_shot splits comparison gap size_outcome direction_outcome", afresh=AFRESH)


def gap_on(
    judged: pd.DataFrame, splits: str, first: str, second: str, k_shot: int = 1, reading: Reading = DRAWN
) -> Difference:
    says = f"{Comparison(first, second).label}, {reading}"
    return judged.set_index(["says", "k_shot", "splits"]).gap[says, k_shot, splits]


def side_by_side(judged: pd.DataFrame, column: str) -> pd.DataFrame:
    """One column of `judge_sets`, with a row for each comparison and a column for each set of splits."""
    return judged.pivot(index=["says", "k_shot"], columns="splits", values=column)


def count_same(judged: pd.DataFrame, question: str) -> tuple[int, int]:
    """How many outcomes on the new splits are those of the first five, and how many there are."""
    found = side_by_side(judged, f"{question}_outcome")
    asked = found[found[FIRST] != "no figure"]
    return int((asked[FIRST] == asked[NEW]).sum()), len(asked)


def outcome_table(judged: pd.DataFrame, k_shot: int) -> pd.DataFrame:
    """The gaps and the outcomes on miniReuters."""
    rows: list[tuple] = []
    for each in judged[(judged.k_shot == k_shot) & (judged.splits != STAND_IN)].itertuples():
        rows.append((each.says, "gap", each.splits, each.gap))
        rows.append((each.says, "direction", each.splits, each.direction_outcome))
        rows.append((each.says, "size", each.splits, each.size_outcome))
    title = f"The main comparisons at {shots(k_shot)}, on each set of splits"
    notes = "Gaps are in points of micro-F1, with 95% intervals over the splits. Each set has its own "
    notes += f"correction, over {len(MAIN)} comparisons."
    return answer(rows, "pair measure splits value", title=title, notes=notes, afresh=AFRESH)
