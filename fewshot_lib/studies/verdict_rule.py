"""The rule that turns gaps over replicates into answers. It reads no record, and book/holds.ipynb teaches it.

A comparison gets an *outcome* for each of two questions, and a claim a *verdict* from those outcomes.

- Its **size**: is our gap as large as the paper's?
- Its **direction**: is the gap on the claim's side, by enough to matter?

The rule was set after the scores of the first five replicates had been seen, and before any more were run.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import false_discovery_control

from fewshot_lib.experiments.statistics import Estimate, p_value
from fewshot_lib.studies.answers import Difference, as_difference
from fewshot_lib.studies.claims import MATERIAL, Claim, Comparison

LEVEL = 0.05  # The false discovery rate, over all tested comparisons together.
QUESTIONS = ("size", "direction")
FOR = ("holds", "reproduced")
AGAINST = ("contradicted", "falls short", "not reproduced")  # The gravest first.


class Outcome(NamedTuple):
    """What one comparison comes to. One that is not tested has no interval, d or p."""

    gap: Difference
    effect_size: float  # Cohen's d.
    adjusted_p: float
    size: str
    direction: str


def outcomes(gaps: Mapping[Comparison, Sequence[float]]) -> dict[Comparison, Outcome]:
    """Each comparison comes with one gap for each replicate. One replicate has no spread, so it is no test.

    The others have a t-test, corrected by the method of Benjamini and Hochberg (1995).
    """
    found = {
        each: Outcome(Difference(own[0]), np.nan, np.nan, "not tested", "not tested")
        for each, own in gaps.items()
        if len(own) == 1
    }
    tested = {each: own for each, own in gaps.items() if each not in found}
    adjusted = false_discovery_control([p_value(_room(each, own)) for each, own in tested.items()])
    for (each, own), p in zip(tested.items(), adjusted, strict=True):
        gap, effect_size = as_difference(own), np.mean(own) / np.std(own, ddof=1)
        found[each] = Outcome(gap, effect_size, p, _size(each, gap), _direction(each, own, p))
    return found


def _room(comparison: Comparison, gaps: Sequence[float]) -> list[float]:
    """How far each difference is on the claim's side of the nearer edge of its margin."""
    if comparison.alike:
        side = 1 if np.mean(gaps) > 0 else -1
        return [comparison.margin - side * each for each in gaps]
    return [each - comparison.margin for each in gaps]


def _is_outside(gap: Estimate, low: float, high: float) -> bool:
    return gap.high < low or gap.low > high


def _size(comparison: Comparison, gap: Estimate) -> str:
    if not (papers_range := comparison.papers_range):
        return "no figure"
    low, high = papers_range
    if low <= gap.low and gap.high <= high:
        return "reproduced"
    return "not reproduced" if _is_outside(gap, low, high) else "undecided"


def _direction(comparison: Comparison, gaps: Sequence[float], adjusted_p: float) -> str:
    """A claim with a margin of its own is tested against that, and any other against zero."""
    room = np.mean(_room(comparison, gaps))
    if adjusted_p <= LEVEL and room > (0 if comparison.margin else MATERIAL):
        return "holds"
    if adjusted_p <= LEVEL and room < -MATERIAL:
        return "contradicted"
    return "falls short" if _is_outside(as_difference(gaps), *comparison.claimed_range) else "undecided"


def verdict(claim: Claim, found: Collection[str]) -> str:
    """The answer to one question, from the outcomes that a claim's comparisons have for it."""
    kinds = set(found) - {"no figure"} or {"no figure"}
    if len(kinds) == 1:
        return kinds.pop()
    against = [outcome for outcome in AGAINST if outcome in kinds]
    if not kinds.isdisjoint(FOR) and not (claim.always and against):
        return "in part"
    return against[0] if against else "undecided"


def count_misses(gaps: Mapping[Comparison, Sequence[float]], question: str) -> tuple[int, int]:
    """How many intervals miss a question's range, and how many of those a corrected test puts outside too.

    The rule lets an interval alone decide against a claim. This shows how much rests on that.
    """
    ranges = {each: each.papers_range if question == "size" else each.claimed_range for each in gaps}
    misses, p_values = [], []
    for each, own in gaps.items():
        if len(own) > 1 and (edges := ranges[each]):
            nearer = edges[np.argmin(np.abs(np.subtract(edges, np.mean(own))))]
            misses.append(_is_outside(as_difference(own), *edges))
            p_values.append(p_value([gap - nearer for gap in own]))
    confirmed = false_discovery_control(p_values)[misses] <= LEVEL
    return len(confirmed), int(confirmed.sum())
