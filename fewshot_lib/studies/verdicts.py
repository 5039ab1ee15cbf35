"""Do the papers' claims hold? A verdict on each, from paired differences in the published records."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import differences, p_value
from fewshot_lib.studies.answers import answer, as_difference, listed, shots
from fewshot_lib.studies.claims import CLAIMS, MATERIAL, Claim, Comparison
from fewshot_lib.studies.published import SHOTS, measured
from fewshot_lib.studies.replicates import AFRESH, REPLICATES, luck

LEVEL = 0.05  # The false discovery rate, over all comparisons together.
_PHRASES = {  # Each outcome, said of one thing and of several.
    "holds": ("holds", "hold"),
    "in part": ("holds in part", "hold in part"),
    "no material difference": ("shows no material difference", "show no material difference"),
    "undecided": ("is undecided", "are undecided"),
    "contradicted": ("is contradicted", "are contradicted"),
}


def comparisons(claims: Iterable[Claim] = CLAIMS, shots: Sequence[int] = SHOTS) -> pd.DataFrame:
    """Each claim's comparisons at each number of shots: as the paper makes them, and then like with like."""
    rows = [
        (claim, claim.says, k_shot, like_with_like, replace(each, k_shot=k_shot))
        for k_shot, claim, like_with_like in product(shots, claims, (False, True))
        for each in (claim.like_with_like if like_with_like else claim.comparisons)
    ]
    return answer(rows, "claim says k_shot like_with_like comparison", afresh=AFRESH)


def specs() -> list[Spec]:
    return [spec for each in comparisons().comparison for side in each.specs() for spec in side]


def verdicts(*chapters: str) -> pd.DataFrame:
    """On the claims of some chapters, or of all. The correction always counts all."""
    found = judge(comparisons(), _independent_differences)
    return found[[not chapters or claim.chapter in chapters for claim in found.claim]]


def _independent_differences(comparison: Comparison) -> list[float]:
    """One for each replicate. With a single replicate, one for each episode."""
    first, second = (measured(side, comparison.focus) for side in comparison.specs())
    paired = list(map(differences, first, second))
    return paired[0] if len(paired) == 1 else [float(np.mean(each)) for each in paired]


def judge(planned: pd.DataFrame, gaps_of: Callable[[Comparison], Sequence[float]]) -> pd.DataFrame:
    """Give some `comparisons` their gap, Cohen's d, adjusted p and `outcome`, and their claim's `verdict`.

    Each has a t-test, corrected by the method of Benjamini and Hochberg (1995). Two claims may share one.
    """
    gaps = {each: gaps_of(each) for each in planned.comparison.unique()}
    adjusted = false_discovery_control([p_value(_room(each, own)) for each, own in gaps.items()])
    tests = {
        each: (as_difference(own), np.mean(own) / np.std(own, ddof=1), p, _outcome(each, own, p))
        for (each, own), p in zip(gaps.items(), adjusted, strict=True)
    }
    found = planned.copy()
    found[["gap", "effect_size", "adjusted_p", "outcome"]] = pd.DataFrame(map(tests.get, found.comparison))
    for _, rows in found.groupby(["says", "k_shot", "like_with_like"]):
        found.loc[rows.index, "verdict"] = _verdict(rows.claim.iloc[0], set(rows.outcome))
    return found


def _room(comparison: Comparison, gaps: Sequence[float]) -> list[float]:
    """How far each difference is on the claim's side of the nearer edge of its margin."""
    if comparison.alike:
        side = 1 if np.mean(gaps) > 0 else -1
        return [comparison.margin - side * each for each in gaps]
    return [each - comparison.margin for each in gaps]


def _outcome(comparison: Comparison, gaps: Sequence[float], adjusted_p: float) -> str:
    """A claim with a margin of its own is measured from that, and any other from zero."""
    has_margin, room, gap = comparison.margin > 0, np.mean(_room(comparison, gaps)), as_difference(gaps)
    if adjusted_p <= LEVEL and room > (0 if has_margin else MATERIAL):
        return "holds"
    if adjusted_p <= LEVEL and room < -MATERIAL:
        return "contradicted"
    if not has_margin and gap.low >= -MATERIAL and gap.high <= MATERIAL:
        return "no material difference"
    return "undecided"


def _verdict(claim: Claim, outcomes: set[str]) -> str:
    if "contradicted" in outcomes and (claim.always or "holds" not in outcomes):
        return "contradicted"
    if len(outcomes) == 1:
        return outcomes.pop()
    return "in part" if "holds" in outcomes else "undecided"


def remarks(judged: pd.DataFrame) -> list[str]:
    """What a reader must know before trusting the verdicts on one claim, a sentence at a time."""
    said, claim = [], judged.claim.iloc[0]
    for k_shot, rows in judged.groupby("k_shot"):
        at, as_in_paper, alike = f"At {shots(k_shot)}", rows[~rows.like_with_like], rows[rows.like_with_like]
        verdict, counts = as_in_paper.verdict.iloc[0], as_in_paper.outcome.value_counts(sort=False)
        if set(counts.index) != {verdict}:
            tally = listed(f"{count} {_PHRASES[outcome][count > 1]}" for outcome, count in counts.items())
            said.append(f"{at}, of its {len(as_in_paper)} comparisons, {tally}.")
        for other in set(alike.verdict) - {verdict}:
            before, after = _PHRASES[verdict][0], _PHRASES[other][0]
            said.append(f"{at} it {before} as the paper compared it, but like with like it {after}.")
    if claim.unlike:
        said.append(f"We could not test it as published. {claim.unlike}")
    return [*said, claim.caveat] if claim.caveat else said


def evidence(judged: pd.DataFrame) -> pd.DataFrame:
    """The figures behind the verdicts at one number of shots."""
    rows = []
    for each in judged.itertuples():
        name, p = f"{each.comparison.label} {each.comparison.condition}", each.adjusted_p
        rows += [
            (name, "gap", "paper", each.comparison.paper or ""),
            (name, "gap", "ours", each.gap),
            (name, "test", "d", f"{each.effect_size:+z.1f}"),
            (name, "test", "adjusted p", f"{p:.3f}" if p >= 0.001 else "<0.001"),
            (name, "test", "outcome", each.outcome),
        ]
    title = f"Every comparison at {shots(each.k_shot)}"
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
