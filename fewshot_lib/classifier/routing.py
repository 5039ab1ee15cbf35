"""Which answers are sure enough to act on. The others go to a person.

An answer is accepted above a cut on its confidence, and a cut must pass an exact binomial test on a fair
sample. See "What a precision rests on" in book/reference/classifier.md.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from fewshot_lib.classifier.limits import check_precision

CONFIDENCE = 0.9  # A cut that truly falls short of the precision is chosen 1 time in 10 at most.
UNNOTED = -1  # In place of the column that an answer gave. It counts for all the labels together.
_LIKE_SIZE = 3  # Labels share their evidence if none is over this many times as common as another.
_STRANGE_SHARE = 0.02  # Of texts that do fit a label, this share is taken for strangers.
_UNLIKE_SHARE = 0.1  # If surely more rows than this are unlike the evidence, it does not speak for them.
_MOST_MORE = 20  # Times the evidence. If that would not be enough, more evidence is not the way.


@dataclass(frozen=True, eq=False)
class Cuts:
    """What the evidence bears out at one precision. The last column is that of "none of these"."""

    lowest: np.ndarray  # [classes + 1]: the lowest confidence to accept, which may be infinite
    more_rows: int | None  # About how many more rows would open a closed label. None if no number would.


@dataclass(frozen=True, eq=False)
class PrecisionEvidence:
    """How the classifier did on a fair sample that it had not learned from."""

    confidence: np.ndarray
    right: np.ndarray
    nearness: np.ndarray  # To the nearest label's prototype.
    answered: np.ndarray  # Each answer's column, as `answer_columns` gives it.
    sizes: np.ndarray  # [classes + 1]: how many texts of the sample have each label, and how many have none
    copies: np.ndarray | None = None  # How many rows each answer stands for, if that was counted.

    def __len__(self) -> int:
        return len(self.right)

    def least_nearness(self) -> float:
        """A text that is further than this from every label probably fits none, however sure the answer."""
        if not len(self):
            return -math.inf
        return float(np.quantile(self.nearness, _STRANGE_SHARE, method="lower"))

    def cuts(self, precision: float) -> Cuts:
        check_precision(precision)
        lowest, factors = np.full(len(self.sizes), np.inf), []
        familiar = self.nearness >= self.least_nearness()
        for columns in self._groups():
            order = self._surest_first(familiar & np.isin(self.answered, [*columns, UNNOTED]))
            cut = _lowest_cut(self.confidence[order], self.right[order], precision)
            if cut == math.inf:
                factors.append(_factor_to_pass(self.confidence[order], self.right[order], precision))
            for column in columns:
                lowest[column] = self._raised_cut(order[self.answered[order] == column], precision, cut)
        fewest = answers_needed(precision)
        if len(self) < fewest:
            return Cuts(lowest, max(fewest - len(self), _more_rows(factors, len(self)) or 0))
        return Cuts(lowest, _more_rows(factors, len(self)))

    def accepts(
        self, cuts: Cuts, confidence: np.ndarray, answered: np.ndarray, nearness: np.ndarray
    ) -> np.ndarray:
        """[texts], for a batch of them."""
        sure = (confidence >= cuts.lowest[answered]) & (nearness >= self.least_nearness())
        return sure & self.speaks_for(nearness)

    def speaks_for(self, nearness: np.ndarray) -> bool:
        """False if a batch lies further from the labels than the evidence did, which is then no sample of it.

        This is the one-sided test of Kolmogorov and Smirnov, at 99%. Its gap is the least share of the batch
        that is unlike the evidence.
        """
        if not (len(self) and len(nearness)):
            return True
        batch = np.sort(nearness)
        evidence_below = np.searchsorted(np.sort(self.nearness), batch, side="right") / len(self)
        gap = (np.arange(1, len(batch) + 1) / len(batch) - evidence_below).max()
        by_chance = math.sqrt(math.log(100) / 2 * (1 / len(self) + 1 / len(batch)))
        return bool(gap - by_chance <= _UNLIKE_SHARE)

    def _surest_first(self, wanted: np.ndarray) -> np.ndarray:
        return np.flatnonzero(wanted)[np.argsort(-self.confidence[wanted], kind="stable")]

    def _groups(self) -> list[np.ndarray]:
        """Labels of like size, so that a large one cannot hide a small one's errors. "None" stands alone."""
        sizes, groups = self.sizes[:-1].clip(min=1), [np.array([len(self.sizes) - 1])] * bool(self.sizes[-1])
        if not _are_uneven(self.sizes[:-1]):
            return [*groups, np.arange(len(sizes))]
        left = np.ones(len(sizes), bool)
        while left.any():
            group = left & (_LIKE_SIZE * sizes >= sizes[left].max())
            groups.append(np.flatnonzero(group))
            left &= ~group
        return groups

    def _raised_cut(self, own: np.ndarray, precision: float, cut: float) -> float:
        """The group's cut for one label or, if that label's `own` answers fall short there, a higher one.

        Near copies count once in the group's test. Here each counts, since a wrong one is wrong every time.
        """
        own = own[self.confidence[own] >= cut]
        rows = np.ones(len(own)) if self.copies is None else self.copies[own]
        good = np.cumsum(rows * self.right[own]) >= precision * np.cumsum(rows)
        if not len(own) or good[-1]:
            return cut
        return float(self.confidence[own[good][-1]]) if good.any() else math.inf


def _are_uneven(sizes: np.ndarray) -> bool:
    """Whether counts differ by more than chance: Pearson's statistic is 3 standard deviations too high."""
    freedom = len(sizes) - 1
    return bool(len(sizes) * sizes.var() > sizes.mean() * (freedom + 3 * math.sqrt(2 * freedom)))


def answer_columns(chosen: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """[texts]: the column that each answer [texts, classes] is judged under: its rarest label, or "none"."""
    rarest = np.where(chosen, sizes[:-1], np.inf).argmin(axis=1)
    return np.where(chosen.any(axis=1), rarest, len(sizes) - 1)


def answers_needed(precision: float) -> int:
    """The fewest answers that can bear a precision out, which is if none of them is wrong."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(precision))


@cache
def _errors_allowed(most: int, precision: float) -> np.ndarray:
    """For 0 to `most` answers, the most errors that pass the exact binomial test. -1 if none do."""
    allowed, errors = np.full(most + 1, -1), 0
    # With just the precision: the chances of exactly `errors` errors so far, and of that many or fewer.
    exactly = at_most = 1.0
    for answers in range(1, most + 1):
        at_most -= (1 - precision) * exactly
        exactly *= precision * answers / (answers - errors)
        if at_most <= 1 - CONFIDENCE:
            exactly *= (1 - precision) / precision * (answers - errors) / (errors + 1)
            at_most, errors = at_most + exactly, errors + 1
        allowed[answers] = errors - 1
    return allowed


def _lowest_cut(confidence: np.ndarray, right: np.ndarray, precision: float) -> float:
    """Of answers in falling order of confidence. Infinite if the evidence bears out no cut.

    Trying every cut would find one that passes by luck. So the cuts are tested in a fixed order, downwards,
    until one fails (Angelopoulos et al., 2021). The first is the one that the scores expect to pass best.
    """
    ends = np.flatnonzero(np.diff(confidence, append=-np.inf))  # A cut cannot part equal confidences.
    allowed = _errors_allowed(len(right), precision)[ends + 1]
    ends, allowed = ends[allowed >= 0], allowed[allowed >= 0]
    if not len(ends):
        return math.inf
    expected = np.cumsum(1 - confidence)[ends]
    first = int(np.argmax((allowed + 0.5 - expected) / np.sqrt(expected + 1)))
    passes = np.cumsum(~right)[ends] <= allowed
    passed = int(np.cumprod(passes[first:]).sum())
    return float(confidence[ends[first + passed - 1]]) if passed else math.inf


def _factor_to_pass(confidence: np.ndarray, right: np.ndarray, precision: float) -> float:
    """How many times as many answers like these it would take to find a cut. Infinite if too many."""
    for quarters in range(5, 4 * _MOST_MORE + 1):
        picks = np.arange(len(right) * quarters // 4) * 4 // quarters
        apart = confidence[picks] - 1e-12 * np.arange(len(picks))
        if _lowest_cut(apart, right[picks], precision) < math.inf:
            return quarters / 4
    return math.inf


def _more_rows(factors: list[float], rows: int) -> int | None:
    least = min(factors, default=math.inf)
    return None if least == math.inf else 10 * math.ceil((least - 1) * rows / 10)
