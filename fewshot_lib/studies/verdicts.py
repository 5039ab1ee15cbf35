"""A verdict on each claim, from paired differences in the published records of the `full` profile."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.stats import false_discovery_control

from fewshot_lib.experiments.statistics import Estimate, differences, estimate, p_value
from fewshot_lib.studies.claims import (
    AT_BOTH_SHOTS,
    CLAIMS,
    COMPARISONS,
    MATERIAL,
    Claim,
    Comparison,
    comparisons_of,
)
from fewshot_lib.studies.published import measured
from fewshot_lib.studies.replicates import REPLICATES

type Outcome = Literal["holds", "in part", "no material difference", "undecided", "contradicted"]
type Differences = Mapping[Comparison, Sequence[float]]
LEVEL = 0.05  # The false discovery rate, over all comparisons together.


@dataclass(frozen=True)
class Evidence:
    """One comparison's `differences`: the mean in each replicate, or with one replicate each episode's."""

    comparison: Comparison
    differences: Sequence[float]
    adjusted_p: float

    @property
    def gap(self) -> Estimate:
        return estimate(self.differences)

    @property
    def effect_size(self) -> float:
        """Cohen's d for pairs: the gap, in standard deviations of the differences."""
        return float(np.mean(self.differences) / np.std(self.differences, ddof=1))

    @property
    def outcome(self) -> Outcome:
        """A claim with a margin of its own is measured from that, and any other from zero."""
        has_margin = self.comparison.margin > 0
        room = np.mean(_room(self.comparison, self.differences))
        if self.adjusted_p <= LEVEL and room > (0 if has_margin else MATERIAL):
            return "holds"
        if self.adjusted_p <= LEVEL and room < -MATERIAL:
            return "contradicted"
        if not has_margin and self.gap.low >= -MATERIAL and self.gap.high <= MATERIAL:
            return "no material difference"
        return "undecided"


@dataclass(frozen=True)
class Verdict:
    """A claim at one number of shots, and the evidence on each of its comparisons."""

    claim: Claim
    evidence: Sequence[Evidence]
    like_with_like: "Verdict | None" = None  # From the claim's second list of comparisons, if it has one.

    @property
    def k_shot(self) -> int:
        return self.claim.comparisons[0].k_shot

    @property
    def all_evidence(self) -> list[Evidence]:
        """The paper's comparisons, and then those that are only made like with like."""
        alike = self.like_with_like.evidence if self.like_with_like else []
        return [*self.evidence, *(each for each in alike if each not in self.evidence)]

    @property
    def outcome(self) -> Outcome:
        found = {each.outcome for each in self.evidence}
        if "contradicted" in found and (self.claim.always or "holds" not in found):
            return "contradicted"
        if len(found) == 1:
            return found.pop()
        return "in part" if "holds" in found else "undecided"


def _room(comparison: Comparison, gaps: Sequence[float]) -> list[float]:
    """How far each difference is on the claim's side of the nearer edge of its margin."""
    if comparison.alike:
        side = 1 if np.mean(gaps) > 0 else -1
        return [comparison.margin - side * each for each in gaps]
    return [each - comparison.margin for each in gaps]


def judge(claims: Sequence[Claim], found: Differences) -> list[Verdict]:
    """A t-test for each comparison, corrected by the method of Benjamini and Hochberg (1995)."""
    comparisons = comparisons_of(claims)
    adjusted = false_discovery_control([p_value(_room(c, found[c])) for c in comparisons])
    evidence = {c: Evidence(c, found[c], float(p)) for c, p in zip(comparisons, adjusted, strict=True)}

    judged = []
    for claim in claims:
        alike = Verdict(claim, [evidence[c] for c in claim.like_with_like]) if claim.like_with_like else None
        judged.append(Verdict(claim, [evidence[c] for c in claim.comparisons], alike))
    return judged


def episode_differences(comparison: Comparison) -> list[list[float]]:
    """In each replicate, on the episodes or stories that both methods met."""
    first, second = (measured(specs, comparison.focus) for specs in comparison.specs())
    return [differences(*pair) for pair in zip(first, second, strict=True)]


def count_reversals() -> tuple[int, int]:
    """How many pairs of methods swap places clearly between two replicates, and how many pairs there are."""
    pairs = {
        (each.first, each.second) for each in COMPARISONS if each.replicates == REPLICATES and each.table
    }
    reversals = 0
    for first, second in pairs:
        gaps = [estimate(each) for each in episode_differences(Comparison(first, second, None))]
        if any(gap.above_zero for gap in gaps) and any(gap.below_zero for gap in gaps):
            reversals += 1
    return reversals, len(pairs)


def _independent_differences(comparison: Comparison) -> list[float]:
    """One for each replicate. With a single replicate, one for each episode."""
    paired = episode_differences(comparison)
    return paired[0] if len(paired) == 1 else [float(np.mean(each)) for each in paired]


def _all_verdicts() -> list[Verdict]:
    """The correction counts the comparisons at both numbers of shots."""
    return judge(AT_BOTH_SHOTS, {c: _independent_differences(c) for c in COMPARISONS})


def verdicts(k_shot: int = 1) -> list[Verdict]:
    """One for each claim."""
    return [verdict for verdict in _all_verdicts() if verdict.k_shot == k_shot]


def by_claim() -> dict[str, list[Verdict]]:
    """What each claim says, and its verdict at each number of shots."""
    found = _all_verdicts()
    return {claim.says: [each for each in found if each.claim.says == claim.says] for claim in CLAIMS}
