"""Do the papers' claims hold? A verdict on each, from paired differences in the published records."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import differences
from fewshot_lib.studies.answers import answer, listed, shots
from fewshot_lib.studies.claims import CLAIMS, Claim, Comparison
from fewshot_lib.studies.published import SHOTS, measured
from fewshot_lib.studies.replicates import AFRESH, REPLICATES, luck
from fewshot_lib.studies.searches import DRAWN, READINGS, Reading
from fewshot_lib.studies.verdict_rule import QUESTIONS, Outcome, count_misses, outcomes, verdict

VERDICT_KEY = ["says", "k_shot", "like_with_like"]  # Comparisons that share these share their verdicts.
FRAGILE = "†"  # Follows a verdict that changes when one replicate is dropped.
PHRASES = {  # Each answer on the direction, said of one thing and of several.
    "holds": ("holds", "hold"),
    "in part": ("holds in part", "hold in part"),
    "undecided": ("is undecided", "are undecided"),
    "falls short": ("falls short", "fall short"),
    "contradicted": ("is contradicted", "are contradicted"),
    "not tested": ("is not tested", "are not tested"),
}


def comparisons(
    claims: Iterable[Claim] = CLAIMS, shots: Sequence[int] = SHOTS, reading: Reading = DRAWN
) -> pd.DataFrame:
    """Each claim's comparisons at each number of shots: as the paper makes them, and then like with like."""
    rows = [
        (claim, claim.says, k_shot, like_with_like, replace(each, k_shot=k_shot, reading=reading))
        for k_shot, claim, like_with_like in product(shots, claims, (False, True))
        for each in (claim.like_with_like if like_with_like else claim.comparisons)
    ]
    return answer(rows, "claim says k_shot like_with_like comparison", afresh=AFRESH)


def tested_under(reading: Reading) -> pd.DataFrame:
    """Its `comparisons`. Those of a further reading are the ones that it changes, and that have runs."""
    planned = comparisons(reading=reading)
    return planned[[reading == DRAWN or (c.has_runs and not c.is_as_drawn) for c in planned.comparison]]


def specs() -> list[Spec]:
    planned = [each for reading in READINGS for each in tested_under(reading).comparison]
    return [spec for each in planned for side in each.specs() for spec in side]


def verdicts(*chapters: str, reading: Reading = DRAWN) -> pd.DataFrame:
    """On the claims of some chapters, or of all. The correction always counts all that the reading has."""
    found = judge(tested_under(reading), replicate_gaps)
    return found[[not chapters or claim.chapter in chapters for claim in found.claim]]


def replicate_gaps(comparison: Comparison) -> list[float]:
    """The mean paired difference in each replicate."""
    first, second = (measured(side, comparison.focus) for side in comparison.specs())
    return [float(np.mean(each)) for each in map(differences, first, second)]


def judge(planned: pd.DataFrame, gaps_of: Callable[[Comparison], Sequence[float]]) -> pd.DataFrame:
    """Give some `comparisons` their `gaps`, `gap`, `effect_size` and `adjusted_p`, and answer two questions.

    For the size, `size_outcome` is a comparison's answer, `size_verdict` is its claim's, and `size_fragile`
    says whether that verdict changes when some one replicate is dropped. The direction has the same three.
    """
    gaps = {each: list(gaps_of(each)) for each in planned.comparison.unique()}  # Two claims may share one.
    of_all = outcomes(gaps)
    of_fewer = [outcomes(_without(gaps, place)) for place in range(max(map(len, gaps.values())))]
    found = planned.assign(gaps=[gaps[each] for each in planned.comparison])
    columns = ["gap", "effect_size", "adjusted_p", "size_outcome", "direction_outcome"]
    found[columns] = pd.DataFrame([of_all[each] for each in found.comparison], found.index)
    claims = [rows for _, rows in found.groupby(VERDICT_KEY)]
    for question in QUESTIONS:
        given: dict[int, str] = {}
        fragile: dict[int, bool] = {}
        for rows in claims:
            whole, *others = (_verdict_of(rows, question, each) for each in (of_all, *of_fewer))
            given |= dict.fromkeys(rows.index, whole)
            fragile |= dict.fromkeys(rows.index, any(other != whole for other in others))
        found[f"{question}_verdict"], found[f"{question}_fragile"] = pd.Series(given), pd.Series(fragile)
    return found


def _without(gaps: Mapping[Comparison, list[float]], place: int) -> dict[Comparison, list[float]]:
    """A comparison with fewer replicates than that, or with only one, keeps all that it has."""
    return {each: own[:place] + own[place + 1 :] or own for each, own in gaps.items()}


def _verdict_of(rows: pd.DataFrame, question: str, found: Mapping[Comparison, Outcome]) -> str:
    return verdict(rows.claim.iloc[0], [getattr(found[each], question) for each in rows.comparison])


def marked(judged: pd.DataFrame, question: str) -> str:
    """The verdict that some comparisons share, with its mark if it is fragile."""
    first = judged.iloc[0]
    return first[f"{question}_verdict"] + FRAGILE * bool(first[f"{question}_fragile"])


def verdict_table(judged: pd.DataFrame) -> pd.DataFrame:
    """Both verdicts on each claim. The claims are numbered in their order."""
    numbers = {says: number for number, says in enumerate(judged.says.unique(), start=1)}
    rows = []
    for (says, k_shot, like_with_like), own in judged.groupby(VERDICT_KEY, sort=False):
        name = f"{numbers[says]}. {'The same, like with like' if like_with_like else says}"
        rows += [(name, shots(k_shot), question, marked(own, question)) for question in QUESTIONS]
    notes = f"A verdict with {FRAGILE} changes if one replicate is dropped."
    return answer(rows, "claim shots question verdict", title="Verdicts at 5-way", notes=notes, afresh=AFRESH)


def count_verdicts(judged: pd.DataFrame, question: str) -> Counter[str]:
    """Of the verdicts that the records could answer: those that are tested, and have a figure to meet."""
    given = judged.drop_duplicates(VERDICT_KEY)[f"{question}_verdict"]
    return Counter(given[~given.isin(["not tested", "no figure"])])


def summary(judged: pd.DataFrame, question: str) -> str:
    """Two sentences that count the verdicts on a question."""
    counts = count_verdicts(judged, question)
    fragile = judged.drop_duplicates(VERDICT_KEY)[f"{question}_fragile"].sum()
    tally = listed(f"{count} “{name}”" for name, count in counts.most_common())
    said = f"The {counts.total()} verdicts on {question} are {tally}."
    return f"{said} Dropping one replicate can change {fragile or 'none'} of them."


def misses(judged: pd.DataFrame, question: str) -> tuple[int, int]:
    """How many comparisons have an interval that speaks against them, and how many a corrected test too."""
    return count_misses(dict(zip(judged.comparison, judged.gaps, strict=True)), question)


def remarks(judged: pd.DataFrame) -> list[str]:
    """What a reader must know before trusting the verdicts on one claim, a sentence at a time."""
    said, claim = [], judged.claim.iloc[0]
    for k_shot, rows in judged.groupby("k_shot"):
        at, as_in_paper, alike = f"At {shots(k_shot)}", rows[~rows.like_with_like], rows[rows.like_with_like]
        direction, counts = as_in_paper.direction_verdict.iloc[0], Counter(as_in_paper.direction_outcome)
        if set(counts) != {direction}:
            tally = listed(f"{count} {PHRASES[outcome][count > 1]}" for outcome, count in counts.items())
            said.append(f"{at}, of its {len(as_in_paper)} comparisons, {tally}.")
        for other in set(alike.direction_verdict) - {direction}:
            before, after = PHRASES[direction][0], PHRASES[other][0]
            said.append(f"{at} it {before} as the paper compared it, but like with like it {after}.")
    if claim.unlike:
        said.append(f"We could not test it as published. {claim.unlike}")
    return [*said, claim.caveat] if claim.caveat else said


def written_p(adjusted_p: float) -> str:
    """Empty for a comparison that is not tested."""
    if np.isnan(adjusted_p):
        return ""
    return f"{adjusted_p:.3f}" if adjusted_p >= 0.001 else "<0.001"


def evidence(judged: pd.DataFrame) -> pd.DataFrame:
    """The figures behind the verdicts at one number of shots."""
    rows = []
    for each in judged.itertuples():
        name = f"{each.comparison.label} {each.comparison.condition}"
        rows += [
            (name, "gap", "paper", each.comparison.paper or ""),
            (name, "gap", "ours", each.gap),
            (name, "test", "d", "" if np.isnan(each.effect_size) else f"{each.effect_size:+z.1f}"),
            (name, "test", "adjusted p", written_p(each.adjusted_p)),
            (name, "outcome", "size", each.size_outcome),
            (name, "outcome", "direction", each.direction_outcome),
        ]
    title = f"Every comparison at {shots(each.k_shot)}, {each.comparison.reading}"
    notes = "Gaps are in points, with 95% intervals. d is the gap in standard deviations. "
    notes += "p tests the gap against zero, or the row's own margin. It is corrected for the number of "
    notes += "comparisons, and the intervals are not. So an interval can exclude zero in an undecided row."
    return answer(rows, "pair group measure value", title=title, notes=notes, afresh=AFRESH)


def count_reversals() -> tuple[int, int]:
    """How many pairs of methods swap places clearly between two replicates, and how many pairs there are."""
    pairs = {(c.first, c.second) for c in comparisons().comparison if c.replicates == REPLICATES and c.table}
    gaps = [luck(pair).gap[: len(REPLICATES)] for pair in pairs]
    swapped = [any(gap.above_zero for gap in own) and any(gap.below_zero for gap in own) for own in gaps]
    return sum(swapped), len(pairs)
