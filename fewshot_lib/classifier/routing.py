"""Which answers are sure enough to act on. The others go to a person."""

import math
from dataclasses import dataclass

import numpy as np

from fewshot_lib.classifier.limits import check_precision

_STRANGE_SHARE = 0.02  # Of texts that do fit a label, this share is taken for strangers.


@dataclass(frozen=True, eq=False)
class PrecisionEvidence:
    """How the classifier did on each held-out example. Every promise of precision rests on this."""

    confidence: np.ndarray
    right: np.ndarray
    nearness: np.ndarray  # To the nearest label's prototype.

    def __len__(self) -> int:
        return len(self.right)

    def examples_needed(self, precision: float) -> int:
        """The rule of three: n answers with no error show, 19 times in 20, an error rate below 3 / n."""
        return math.ceil(round(3 / (1 - precision), 6))

    def cut(self, precision: float) -> float:
        """The lowest confidence to accept.

        Above it, the held-out answers were right often enough, and their confidences promised as much.
        Too few of them show nothing, and then each text must reach the precision by itself.
        """
        check_precision(precision)
        if len(self) < self.examples_needed(precision):
            return precision
        cuts, promised, delivered = self.curve()
        good = np.flatnonzero((promised >= precision) & (delivered >= precision))
        return float(cuts[good[-1]]) if len(good) else math.inf

    def curve(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each cut, highest first: the cut, and the mean confidence and share right above it."""
        order = np.argsort(-self.confidence, kind="stable")
        so_far = np.arange(1, len(self) + 1)
        cuts = self.confidence[order]
        last_of_tie = np.append(cuts[1:] != cuts[:-1], True)  # A cut cannot part equal confidences.
        promised, delivered = cuts.cumsum() / so_far, self.right[order].cumsum() / so_far
        return cuts[last_of_tie], promised[last_of_tie], delivered[last_of_tie]

    def least_nearness(self) -> float:
        """A text that is further than this from every label probably fits none, however sure the answer."""
        if not len(self):
            return -math.inf
        return float(np.quantile(self.nearness, _STRANGE_SHARE, method="lower"))

    def doubt(self, precision: float) -> str | None:
        """Why a precision may not be kept, if there is a reason beyond the usual ones."""
        cut, needed = self.cut(precision), self.examples_needed(precision)
        wanted = f"{100 * precision:g}%"
        if len(self) < needed:
            return (
                f"{len(self)} held-out examples are too few to promise {wanted}, which takes {needed}; "
                f"only rows that score {precision:g} or more are labelled, so check a sample of them"
            )
        if cut == math.inf:
            return f"even the surest held-out answers fell short of {wanted}; add examples, or ask for less"
        if (accepted := int((self.confidence >= cut).sum())) < needed:
            return (
                f"only {accepted} held-out answers were sure enough, too few to promise {wanted}, which "
                f"takes {needed}; add examples, and check a sample of the labelled rows"
            )
        return None
