"""Do the main comparisons come out the same on other splits: new ones of miniReuters, and a stand-in's?

The comparisons and the rule were committed before any network was trained on the new splits of miniReuters.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.answers import Difference, answer, shots
from fewshot_lib.studies.claims import ATAML, ATAML_START, MAML, RANDOM, SUPERVISED, TAML, Comparison
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.published import SHOTS, full_spec, published_gap
from fewshot_lib.studies.replicates import REPLICATES, Replicates
from fewshot_lib.studies.searches import DRAWN, IN_16_BITS, SKIP, Reading
from fewshot_lib.studies.verdict_rule import AGAINST, FOR, outcomes
from fewshot_lib.studies.verdicts import replicate_gaps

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
    Comparison(first, second, table, k_shot=k_shot, reading=reading)
    for reading, k_shot in product(_PAIRS, SHOTS)
    for first, second, table in _PAIRS[reading]
)
# The stand-in has the cheapest rows only. The paper's figures are not for that corpus.
ON_STAND_IN = tuple(
    Comparison(first, second) for first, second, _ in _PAIRS[DRAWN] if not {first, second} & {MAML, TAML}
)

_AFRESH = records_command("splits")
FIRST, NEW, ALL, STAND_IN = "first five", "new five", "all ten", "Stack Exchange"
_SETS: dict[str, tuple[Sequence[Comparison], Replicates]] = {
    FIRST: (MAIN, REPLICATES),
    NEW: (MAIN, NEW_SPLITS),
    ALL: (MAIN, REPLICATES + NEW_SPLITS),
    STAND_IN: (ON_STAND_IN, STAND_IN_SPLITS),
}


def starts_in_16_bits() -> list[Spec]:
    """ATAML's start and the supervised one on the stand-in's first split, to show what rounding can do."""
    return [full_spec(row, "ministack-single", settings=IN_16_BITS) for row in (ATAML_START, SUPERVISED)]


def specs() -> list[Spec]:
    planned = [replace(each, replicates=splits) for listed, splits in _SETS.values() for each in listed]
    return [spec for each in planned for runs in each.specs() for spec in runs] + starts_in_16_bits()


def _name(comparison: Comparison) -> str:
    return f"{comparison.label}, {comparison.reading}"


def judge_sets() -> pd.DataFrame:
    """A row for each comparison on each set of splits, by the verdicts' rule. Each set is corrected apart."""
    rows = []
    for name, (comparisons, splits) in _SETS.items():
        planned = [replace(each, replicates=splits) for each in comparisons]
        gaps = {each: replicate_gaps(each) for each in planned}
        for each, found in outcomes(gaps).items():
            rows.append((_name(each), each.k_shot, name, each, found.gap, found.size, found.direction))
    return answer(rows, "says k_shot splits comparison gap size_outcome direction_outcome", afresh=_AFRESH)


def gap_on(
    judged: pd.DataFrame, splits: str, first: str, second: str, k_shot: int = 1, reading: Reading = DRAWN
) -> Difference:
    says = _name(Comparison(first, second, reading=reading))
    return judged.set_index(["says", "k_shot", "splits"]).gap[says, k_shot, splits]


def gaps_in_each(comparison: Comparison, splits: Replicates) -> list[Difference]:
    """A gap for each split, with an interval over its episodes."""
    return list(map(published_gap, *replace(comparison, replicates=splits).specs()))


def side_by_side(judged: pd.DataFrame, column: str) -> pd.DataFrame:
    """One column of `judge_sets`, with a row for each comparison and a column for each set of splits."""
    return judged.pivot(index=["says", "k_shot"], columns="splits", values=column)


def moves(judged: pd.DataFrame) -> list[float]:
    """How far each gap moves from the first five splits to the new ones, in points."""
    gaps = side_by_side(judged, "gap")
    return [abs(new.mean - first.mean) for first, new in zip(gaps[FIRST], gaps[NEW], strict=True)]


def count_reversed(judged: pd.DataFrame) -> int:
    """How many directions hold on one of the two sets of splits, and are decided against on the other."""
    found = side_by_side(judged, "direction_outcome")[[FIRST, NEW]]
    return int((found.isin(FOR).any(axis=1) & found.isin(AGAINST).any(axis=1)).sum())


def count_same(judged: pd.DataFrame, question: str) -> tuple[int, int]:
    """How many outcomes on the new splits are those of the first five, and how many there are."""
    found = side_by_side(judged, f"{question}_outcome")
    asked = found[found[FIRST] != "no figure"]
    return int((asked[FIRST] == asked[NEW]).sum()), len(asked)


def changed_directions(judged: pd.DataFrame) -> pd.DataFrame:
    """The comparisons whose outcome on the new splits is not that of the first five."""
    found = side_by_side(judged, "direction_outcome")
    changed = found.index[found[FIRST] != found[NEW]]
    rows = [
        (f"{each.says}, {shots(each.k_shot)}", "direction", each.splits, each.direction_outcome)
        for each in judged.itertuples()
        if (each.says, each.k_shot) in changed and each.splits != STAND_IN
    ]
    title, notes = "Where the two sets of splits give different outcomes", "On miniReuters, at 5-way."
    return answer(rows, "pair question splits outcome", title=title, notes=notes, afresh=_AFRESH)


def evidence(judged: pd.DataFrame, splits: str) -> pd.DataFrame:
    """Every gap and outcome on one set of splits."""
    rows: list[tuple] = []
    for each in judged[judged.splits == splits].itertuples():
        rows.append((each.says, shots(each.k_shot), "gap", each.gap))
        rows.append((each.says, shots(each.k_shot), "direction", each.direction_outcome))
        rows.append((each.says, shots(each.k_shot), "size", each.size_outcome))
    metric = "accuracy" if splits == STAND_IN else "micro-F1"
    notes = f"Gaps are in points of {metric} at 5-way, with 95% intervals over the splits."
    title = f"Every gap and outcome: {splits} splits"
    return answer(rows, "pair shots measure value", title=title, notes=notes, afresh=_AFRESH)
