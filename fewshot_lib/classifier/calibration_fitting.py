"""Fitting a calibration to held-out answers, and measuring how well it holds.

A rule starts at a default that suited the validation sets. The answers move it as far as their evidence goes,
so with none, or few, it stays near the default.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax

from fewshot_lib.classifier.calibration import Calibration, label_features, scope_features
from fewshot_lib.classifier.scorer import Outputs

# With one label a text, the inverse of a temperature. Few labels are often not fine topics, and harder than
# they look. Learning from its own guesses also makes a classifier surer than it is right.
DEFAULT_SCALE, CAUTIOUS_SCALE = 0.6, 0.45
_DOUBT_OF_SCALE = 0.5  # The standard deviation of its logarithm, before any example is seen.
_DEFAULT_RULE = np.array([5.5, 5.5, -2.5])  # With several: for a label's score, its lead, and a constant.
_DOUBT_OF_RULE = np.array([2.0, 2.0, 1.0])
_DOUBT_OF_SCOPE = 10.0


def fit_calibration(
    outputs: Outputs,
    targets: np.ndarray,
    sizes: np.ndarray,
    exclusion: np.ndarray | None,
    default_scale: float = DEFAULT_SCALE,
) -> Calibration:
    """The likeliest rule. `sizes` [N] counts each label in a fair sample. A text's `targets` may be all 0."""
    raw = outputs.raw.astype(float)
    if exclusion is not None:
        features = label_features(raw, exclusion)
        return Calibration(_logistic(features, targets, _DEFAULT_RULE, _DOUBT_OF_RULE), exclusion)
    calibration = _fit_softmax(raw, targets, log_shares(sizes), default_scale)
    fits_a_label = targets.any(axis=1)
    if fits_a_label.all():
        return calibration
    features = scope_features(outputs, calibration.probabilities(outputs))
    return replace(calibration, scope=_logistic(features, fits_a_label, np.zeros(3), _DOUBT_OF_SCOPE))


def label_exclusion(targets: np.ndarray) -> np.ndarray:
    """[N, N]: 1 for two labels that never share a text, and near 0 where one always comes with the other."""
    together = targets.T @ targets
    given = (together - 1).clip(min=0) / together.diagonal().clip(min=1)  # Once may be chance.
    return (1 - np.maximum(given, given.T)) * (1 - np.eye(len(given), dtype=given.dtype))


def log_shares(sizes: np.ndarray) -> np.ndarray:
    """[N]: how much commoner than the average each label is. It is 0 where chance explains the counts."""
    mean = sizes.mean()
    if sizes.var() <= mean:  # Counts of equally common labels vary about as much as their mean.
        return np.zeros(len(sizes))
    trust = 1 - mean / sizes.var()
    return np.log((trust * sizes + (1 - trust) * mean + 1) / (mean + 1))


def _fit_softmax(raw: np.ndarray, targets: np.ndarray, shares: np.ndarray, default: float) -> Calibration:
    """Temperature scaling (Guo et al., 2017), with a part of the labels' log shares added to the logits.

    The head weighs all labels alike, so by itself it would give a rare label many of a common one's texts.
    """

    def loss(values: np.ndarray) -> float:
        change, part = values
        misfit = -(targets * log_softmax(default * np.exp(change) * raw + part * shares, axis=1)).sum()
        return misfit + (change / _DOUBT_OF_SCALE) ** 2 / 2 + 2 * (part - 0.5) ** 2

    change, part = minimize(loss, [0, 0.5], bounds=[(-5, 5), (0, 1)]).x
    return Calibration(default * np.exp([change]), offsets=part * shares)


def _logistic(
    features: np.ndarray, targets: np.ndarray, default: np.ndarray, doubt: np.ndarray | float
) -> np.ndarray:
    """Logistic regression on `features` [..., 3]. Two of them can only speak for a target, and one is 1."""

    def loss(rule: np.ndarray) -> float:
        misfit = -log_expit((2 * targets - 1) * (features @ rule)).sum()
        return misfit + (((rule - default) / doubt) ** 2).sum() / 2

    return minimize(loss, default, bounds=[(0, None), (0, None), (None, None)]).x


def reliability(confidence: np.ndarray, right: np.ndarray, bins: int = 10) -> np.ndarray:
    """A row for each bin of confidence that has answers: their number, mean confidence and share right."""
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    members = [bin_of == number for number in np.unique(bin_of)]
    return np.array([(own.sum(), confidence[own].mean(), right[own].mean()) for own in members])


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The expected calibration error over ten bins: how far confidence is from the share right."""
    counts, promised, delivered = reliability(confidence, right).T
    return float(np.average(np.abs(promised - delivered), weights=counts))
