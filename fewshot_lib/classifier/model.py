"""A fitted classifier: raw scores, their calibration, and the record of how well it did."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewshot_lib.classifier.calibration import Calibration
from fewshot_lib.classifier.reader import EncodedPieces, Reader
from fewshot_lib.classifier.routing import PrecisionEvidence
from fewshot_lib.classifier.scorer import Scorer
from fewshot_lib.data.draw import same_text
from fewshot_lib.methods.scoring import THRESHOLD


@dataclass(frozen=True)
class AnswerKind:
    """What an answer may be."""

    as_lists: bool  # Whether it is given as a list of labels.
    several: bool  # Whether it may have several labels.
    has_none: bool  # Whether it may have none.

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """[texts, classes] booleans: the labels that each text gets."""
        is_best = probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])
        if self.several:
            likely = probabilities > THRESHOLD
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


def _rest(probabilities: np.ndarray) -> np.ndarray:
    """Where labels exclude each other, what they leave over is the probability of none."""
    return 1 - probabilities.sum(axis=1)


@dataclass(frozen=True, eq=False)
class Assessment:
    probabilities: np.ndarray  # [texts, classes]
    strange: np.ndarray  # [texts]: whether it is far from every label
    unreadable: np.ndarray  # [texts]: whether the encoder knows under half of its tokens
    cut: np.ndarray  # [texts]: whether only its start was read, which happens only in format 1


@dataclass(frozen=True, eq=False)
class Model:
    kind: AnswerKind
    scorer: Scorer
    calibration: Calibration
    record: PrecisionEvidence
    known: frozenset[str]  # The `text_key` of each example, so that none is suggested for labelling again.

    @property
    def reader(self) -> Reader:
        return self.scorer.reader

    def assess(self, texts: Sequence[str], encoded: EncodedPieces | None = None) -> Assessment:
        """`encoded` has the texts as its reader reads them, if they are at hand."""
        outputs = self.scorer.outputs(texts, encoded)
        probabilities = self.kind.without_none(self.calibration.probabilities(outputs.raw.numpy()))
        strange = outputs.nearness.numpy() < self.record.least_nearness()
        return Assessment(probabilities, strange, outputs.unreadable.numpy(), cut=np.zeros_like(strange))

    def word_terms(self, text: str) -> tuple[list[str], np.ndarray]:
        """The words of a text, and what each adds to each label's raw score: [words, classes]."""
        words, terms = self.scorer.word_terms(text)
        return words, self.kind.without_none(terms.numpy())


def text_key(text: str) -> str:
    """A short hash that is the same for copies of a text."""
    return hashlib.sha256(same_text(text).encode(errors="replace")).hexdigest()[:12]
