"""A fitted classifier: how it reads, its raw scores, their calibration, and how well it does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewshot_lib.classifier.calibration import Calibration
from fewshot_lib.classifier.reader import Reader
from fewshot_lib.classifier.routing import PrecisionEvidence, answer_columns
from fewshot_lib.classifier.scorer import Outputs, Scorer


@dataclass(frozen=True)
class AnswerKind:
    """What an answer may be."""

    as_lists: bool  # Whether it is given as a list of labels.
    several: bool  # Whether it may have several labels.
    has_none: bool  # Whether it may have none. The raw scores then have a last column for that.
    as_matrix: bool = False  # Whether `predict` gives it as a row of zeros and ones.

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """[texts, classes] booleans: the labels that each text gets."""
        is_best = probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])
        if self.several:
            likely = probabilities > 0.5
            return likely if self.has_none else likely | is_best
        if self.has_none:
            return is_best & (probabilities >= _rest(probabilities)[:, None])
        return is_best

    def confidence(self, probabilities: np.ndarray) -> np.ndarray:
        """[texts]: the probability that the whole answer is right."""
        chosen = self.choose(probabilities)
        if self.several:
            return np.where(chosen, probabilities, 1 - probabilities).prod(axis=1)
        return np.where(chosen.any(axis=1), probabilities.max(axis=1), _rest(probabilities))

    def without_none(self, columns: np.ndarray) -> np.ndarray:
        """Drop the column for "none of these", which is no class of the user's."""
        return columns[:, :-1] if self.has_none else columns

    def evidence(
        self, probabilities: np.ndarray, nearness: np.ndarray, true: np.ndarray
    ) -> PrecisionEvidence:
        """From the answers to a fair sample, and its `true` labels [texts, classes]."""
        chosen, sizes = self.choose(probabilities), label_sizes(true)
        right = (chosen == true).all(axis=1)
        return PrecisionEvidence(
            self.confidence(probabilities), right, nearness, answer_columns(chosen, sizes), sizes
        )


def label_sizes(true: np.ndarray) -> np.ndarray:
    """[classes + 1]: how many texts have each label, and how many have none."""
    return np.append(true.sum(axis=0), (~true.any(axis=1)).sum())


def _rest(probabilities: np.ndarray) -> np.ndarray:
    """Where labels exclude each other, what they leave over is the probability of none."""
    return 1 - probabilities.sum(axis=1)


@dataclass(frozen=True, eq=False)
class Assessment:
    probabilities: np.ndarray  # [texts, classes]
    outputs: Outputs
    unreadable: np.ndarray  # [texts]
    cut: np.ndarray  # [texts]: whether only its start was read, which happens only in format 1


@dataclass(frozen=True, eq=False)
class Model:
    kind: AnswerKind
    reader: Reader
    scorer: Scorer
    calibration: Calibration
    evidence: PrecisionEvidence
    known: frozenset[str]  # The `text_keys` of the examples, so that none is suggested or tested again.

    def assess(self, texts: Sequence[str]) -> Assessment:
        messages = self.reader.read(texts)
        outputs, unreadable = self.scorer.outputs(messages), np.array([each.unreadable for each in messages])
        probabilities = self.kind.without_none(self.calibration.probabilities(outputs))
        return Assessment(probabilities, outputs, unreadable, cut=np.zeros_like(unreadable))
