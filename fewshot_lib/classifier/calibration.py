"""From raw scores to probabilities that mean what they say, by a rule fitted to held-out examples.

The rule starts at a default that suited the validation sets. Held-out examples move it as far as their
evidence goes, so with none, or few, it stays near the default.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, softmax

_DEFAULT_SCALE = 0.6  # With one label a text, the rule is one number: the inverse of a temperature.
_SCALE_AFTER_GUESSES = 0.45  # Learning from its own guesses makes a classifier surer than it is right.
_DOUBT_OF_SCALE = 0.4  # The standard deviation of its logarithm, before any example is seen.
_DEFAULT_RULE = np.array([5.5, 5.5, -2.5])  # With several: for a label's score, its lead, and a constant.
_DOUBT_OF_RULE = np.array([2.0, 2.0, 1.0])


@dataclass(frozen=True, eq=False)
class Calibration:
    """`exclusion` [N, N] says how far two labels exclude each other. It is None if a text has only one."""

    rule: np.ndarray
    exclusion: np.ndarray | None = None

    @classmethod
    def fit(
        cls, raw: np.ndarray, targets: np.ndarray, exclusion: np.ndarray | None, guessed: bool = False
    ) -> "Calibration":
        """The likeliest rule, given the default and the raw scores [texts, N] of held-out examples."""
        raw = raw.astype(float)
        if exclusion is None:
            return cls(_fit_scale(raw, targets, _SCALE_AFTER_GUESSES if guessed else _DEFAULT_SCALE), None)
        return cls(_fit_rule(_evidence(raw, exclusion), targets), exclusion)

    def probabilities(self, raw: np.ndarray) -> np.ndarray:
        if self.exclusion is None:
            return softmax(self.rule * raw, axis=1)
        return expit(_evidence(raw, self.exclusion) @ self.rule)


def label_exclusion(targets: np.ndarray) -> np.ndarray:
    """[N, N]: 1 for two labels that never share a text, and near 0 where one always comes with the other."""
    together = targets.T @ targets
    given = (together - 1).clip(min=0) / together.diagonal().clip(min=1)  # Once may be chance.
    return (1 - np.maximum(given, given.T)) * (1 - np.eye(len(given), dtype=given.dtype))


def _fit_scale(raw: np.ndarray, targets: np.ndarray, default: float) -> np.ndarray:
    """Temperature scaling (Guo et al., 2017). It changes how sure an answer is, never the answer."""

    def loss(change: np.ndarray) -> float:
        misfit = -(targets * log_softmax(default * np.exp(change) * raw, axis=1)).sum()
        return misfit + ((change / _DOUBT_OF_SCALE) ** 2).sum() / 2

    return default * np.exp(minimize(loss, np.zeros(1), bounds=[(-5, 5)]).x)


def _fit_rule(evidence: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Logistic regression of whether a label applies, with the same three weights for every label."""

    def loss(rule: np.ndarray) -> float:
        misfit = -log_expit((2 * targets - 1) * (evidence @ rule)).sum()
        return misfit + (((rule - _DEFAULT_RULE) / _DOUBT_OF_RULE) ** 2).sum() / 2

    return minimize(loss, _DEFAULT_RULE, bounds=[(0, None), (0, None), (None, None)]).x


def _evidence(raw: np.ndarray, exclusion: np.ndarray) -> np.ndarray:
    """[texts, N, 3]: each label's score, its lead over its best rival, and 1.

    A label that goes with others, such as `urgent`, is no rival of theirs, and so does not push them out.
    """
    best_rival = np.stack([(raw * rivals).max(axis=1) for rivals in exclusion], axis=1)
    return np.stack([raw, raw - best_rival, np.ones_like(raw)], axis=-1)


def reliability(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> np.ndarray:
    """A row for each bin of confidence that has answers: their number, mean confidence and share right."""
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    members = [bin_of == number for number in np.unique(bin_of)]
    return np.array([(own.sum(), confidence[own].mean(), right[own].mean()) for own in members])


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected calibration error over ten bins: how far confidence is from the share right."""
    counts, promised, delivered = reliability(confidence, right).T
    return float(np.average(np.abs(promised - delivered), weights=counts))
