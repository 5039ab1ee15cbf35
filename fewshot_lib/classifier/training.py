"""Fitting a classifier: first without some examples, to learn how far to trust it, and then with them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from tqdm import tqdm

from fewshot_lib.classifier import fine_tuning, self_training
from fewshot_lib.classifier.calibration import Calibration, label_exclusion
from fewshot_lib.classifier.examples import Task, WeightedExamples
from fewshot_lib.classifier.limits import within_memory
from fewshot_lib.classifier.model import AnswerKind, Model, text_key
from fewshot_lib.classifier.reader import Reader
from fewshot_lib.classifier.routing import PrecisionEvidence
from fewshot_lib.classifier.scorer import Outputs, Scorer, plain_vectors

FOLDS = 5
FOLDS_WITH_FINE_TUNING = 3  # Each fold trains the encoder again.
MOST_TOKENS_TO_FINE_TUNE = 40_000  # Beyond this, "auto" keeps the encoder frozen, to save time.


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What each example was answered by a classifier that had not seen it."""

    positions: np.ndarray  # Among the examples. The only example of a label is never held out.
    folds: np.ndarray
    probabilities: np.ndarray  # [positions, classes]
    true: np.ndarray  # [positions, classes], booleans


class Trainer:
    """Fits scorers to parts of a task's examples. What the frozen encoder reads is read only once."""

    def __init__(
        self, reader: Reader, task: Task, fine_tune: bool | Literal["auto"], unlabelled: Sequence[str] = ()
    ) -> None:
        if fine_tune not in (True, False, "auto"):
            raise ValueError(f"fine_tune is {fine_tune!r}; choose from True, False and 'auto'")
        reader = reader.suited_to(task.examples.texts)
        self.reader, self.task = reader, task
        self.kind = AnswerKind(task.as_lists, task.several, task.has_none)
        whole = task.examples + task.names
        self.support = replace(whole, texts=within_memory(whole.texts))
        self.shortened = sum(kept != text for kept, text in zip(self.support.texts, whole.texts, strict=True))
        self.encoded = reader.read(self.support.texts)
        self.fine_tunes = self._is_worth_fine_tuning() if fine_tune == "auto" else bool(fine_tune)
        self.inbox = self_training.read_inbox(reader, task, unlabelled)

    def _is_worth_fine_tuning(self) -> bool:
        enough = len(self.task.examples.texts) >= fine_tuning.BATCH
        affordable = int(self.encoded.lengths.sum()) <= MOST_TOKENS_TO_FINE_TUNE
        return enough and affordable and not self.task.several

    def scorer(self, without: np.ndarray) -> Scorer:
        """A scorer that has seen all but the examples at some positions."""
        kept = np.setdiff1d(np.arange(len(self.support.texts)), without)
        support, encoded, reader = self.support.take(kept), self.encoded.take(kept), self.reader
        if self.inbox:
            support, encoded = self_training.with_guesses(reader, support, encoded, self.inbox)
        if self.fine_tunes:
            reader = replace(
                reader, encoder=fine_tuning.fine_tune(reader.encoder, support, plain_vectors(encoded))
            )
            encoded = reader.read(support.texts)
        return Scorer.fit(reader, support, encoded, self.task.several)

    def hold_out(self, positions: np.ndarray) -> Outputs:
        """The outputs for some examples, from a scorer that has not seen them."""
        encoded = None if self.fine_tunes else self.encoded.take(positions)
        return self.scorer(without=positions).outputs(self.support.take(positions).texts, encoded)

    def answer_unseen(self, positions: np.ndarray) -> np.ndarray:
        """Their probabilities [positions, classes]. With one label a text, calibration changes no answer."""
        if self.kind.several:
            others = np.setdiff1d(np.arange(len(self.task.examples.texts)), positions)
            part = replace(self.task, examples=self.task.examples.take(others))
            model, _ = Trainer(self.reader, part, self.fine_tunes).train()
            return model.assess(self.support.take(positions).texts).probabilities
        return self.kind.without_none(self.hold_out(positions).raw.softmax(dim=1).numpy())

    def train(self, progress: bool = False) -> tuple[Model, HeldOut]:
        examples, kind = self.task.examples, self.kind
        fold_of = deal(examples, FOLDS_WITH_FINE_TUNING if self.fine_tunes else FOLDS)
        folds = np.unique(fold_of[fold_of >= 0])
        raw, nearness = np.zeros(examples.targets.shape), np.zeros(len(fold_of))
        with tqdm(total=len(folds) + 1, unit=" fits", leave=False, disable=None if progress else True) as bar:
            for fold in folds:
                positions = np.flatnonzero(fold_of == fold)
                outputs = self.hold_out(positions)
                raw[positions], nearness[positions] = outputs.raw.numpy(), outputs.nearness.numpy()
                bar.update()
            scorer = self.scorer(without=np.empty(0, int))

        held = np.flatnonzero(fold_of >= 0)
        exclusion = label_exclusion(examples.targets) if kind.several else None
        calibration = Calibration.fit(raw[held], examples.targets[held], exclusion, guessed=bool(self.inbox))
        probabilities = kind.without_none(calibration.probabilities(raw[held]))
        true = kind.without_none(examples.targets[held]) > 0
        right = (kind.choose(probabilities) == true).all(axis=1)
        record = PrecisionEvidence(kind.confidence(probabilities), right, nearness[held])
        model = Model(kind, scorer, calibration, record, frozenset(map(text_key, examples.texts)))
        return model, HeldOut(held, fold_of[held], probabilities, true)


def deal(examples: WeightedExamples, most_folds: int) -> np.ndarray:
    """Each example's fold, or -1 if it is a label's only one.

    Every label deals its examples from the first fold on, so that all labels lose about as many to a fold.
    If only some did, their examples would be judged against rivals that are better taught. A text with
    several labels is dealt with the rarest of them. Copies of a text go together.
    """
    _, first_copy, copy_of = np.unique(
        [text_key(text) for text in examples.texts], return_index=True, return_inverse=True
    )
    targets = examples.targets[first_copy]
    counts = targets.sum(axis=0)
    fold_of = np.full(len(targets), -1)
    if (counts >= 2).any():
        folds = int(min(most_folds, np.median(counts[counts >= 2])))
        rarest = np.where(targets > 0, counts, np.inf).argmin(axis=1)
        for label in np.flatnonzero(counts >= 2):
            members = np.flatnonzero(rarest == label)  # In the order of their hashes, which is a shuffle.
            fold_of[members] = np.arange(len(members)) % folds
    return fold_of[copy_of]
