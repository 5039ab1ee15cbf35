"""From raw scores to probabilities that mean what they say. `calibration_fitting.py` finds the rule."""

from dataclasses import dataclass

import numpy as np

from fewshot_lib.classifier.scorer import Outputs


@dataclass(frozen=True, eq=False)
class Calibration:
    """With one label a text, `rule` is the inverse of a temperature. With several, it has three weights."""

    rule: np.ndarray
    exclusion: np.ndarray | None = None  # [N, N]: how far two labels exclude each other, if there are several
    offsets: np.ndarray | None = None  # [N]: added to the logits, for labels that are unevenly common
    scope: np.ndarray | None = None  # Three weights for the chance that a text fits some label at all.

    def probabilities(self, outputs: Outputs) -> np.ndarray:
        """[texts, N]"""
        if self.exclusion is not None:
            return _sigmoid(label_features(outputs.raw, self.exclusion) @ self.rule)
        logits = self.rule * outputs.raw + (0 if self.offsets is None else self.offsets)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        if self.scope is None:
            return probabilities
        return probabilities * _sigmoid(scope_features(outputs, probabilities) @ self.scope)[:, None]


def label_features(raw: np.ndarray, exclusion: np.ndarray) -> np.ndarray:
    """[texts, N, 3]: each label's score, its lead over its best rival, and 1.

    A label that goes with others, such as `urgent`, is no rival of theirs, and so does not push them out.
    """
    best_rival = np.stack([(raw * rivals).max(axis=1) for rivals in exclusion], axis=1)
    return np.stack([raw, raw - best_rival, np.ones_like(raw)], axis=-1)


def scope_features(outputs: Outputs, probabilities: np.ndarray) -> np.ndarray:
    """[texts, 3]: how near a text is to some label, how far one label leads, and 1."""
    return np.stack([outputs.nearness, probabilities.max(axis=1), np.ones(len(probabilities))], axis=1)


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
