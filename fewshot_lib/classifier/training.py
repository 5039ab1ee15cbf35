"""Fitting a classifier: first without some examples, to learn how far to trust it, and then with them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from tqdm import tqdm

from fewshot_lib.classifier import fine_tuning, self_training
from fewshot_lib.classifier.answering import in_batches
from fewshot_lib.classifier.calibration_fitting import (
    CAUTIOUS_SCALE,
    DEFAULT_SCALE,
    fit_calibration,
    label_exclusion,
    log_shares,
)
from fewshot_lib.classifier.copies import originals, text_key, text_keys
from fewshot_lib.classifier.embedder import Embedder
from fewshot_lib.classifier.encoder_choice import MANY_LABELS, readable_languages
from fewshot_lib.classifier.examples import Task, WeightedExamples
from fewshot_lib.classifier.model import Model
from fewshot_lib.classifier.reader import Message, Reader
from fewshot_lib.classifier.scorer import Outputs, Scorer, pieces_of
from fewshot_lib.classifier.scorer_fitting import fit_scorer
from fewshot_lib.models.sentence import SentenceEncoder

FOLDS = 5
FOLDS_WITH_FINE_TUNING = 3  # Each fold trains the encoder again.
FEWEST_TO_FINE_TUNE = 150  # Examples, of few labels. With fewer, the gain is small for the time.
MOST_TOKENS_TO_FINE_TUNE = 40_000  # Beyond this, "auto" keeps the encoder frozen, to save time.


@dataclass(frozen=True, eq=False)
class HeldOut:
    """What examples were answered by a classifier that had not seen them. Near copies count once."""

    positions: np.ndarray  # Among the examples. The only example of a label is never held out.
    folds: np.ndarray
    probabilities: np.ndarray  # [positions, classes]
    true: np.ndarray  # [positions, classes], booleans


class Trainer:
    """Fits scorers to parts of a task's examples. What the frozen encoder reads is read only once."""

    def __init__(
        self,
        encoder: SentenceEncoder,
        task: Task,
        fine_tune: bool | Literal["auto"],
        unlabelled: Sequence[str] = (),
    ) -> None:
        if fine_tune not in (True, False, "auto"):
            raise ValueError(f"fine_tune is {fine_tune!r}; choose from True, False and 'auto'")
        self.task, self.support, self.frozen = (
            task,
            task.examples + task.names,
            Embedder(encoder, {}, memory={}),
        )
        languages = readable_languages(encoder.name, [*self.support.texts, *unlabelled])
        self.reader = Reader(encoder.tokenizer, languages=languages).suited_to(task.examples.texts)
        self.inbox = self._read(self_training.sample_inbox(task, unlabelled))
        self.messages = self._read(self.support.texts) | self.inbox
        self.original = originals(task.examples.texts, task.examples.targets)
        self.fine_tunes = self._is_worth_fine_tuning() if fine_tune == "auto" else bool(fine_tune)

    def _read(self, texts: list[str]) -> dict[str, Message]:
        return dict(
            zip(texts, (m for batch in in_batches(texts) for m in self.reader.read(batch)), strict=True)
        )

    def messages_of(self, examples: WeightedExamples) -> list[Message]:
        return [self.messages[text] for text in examples.texts]

    def _is_worth_fine_tuning(self) -> bool:
        many_labels = len(self.task.classes) >= MANY_LABELS
        enough = len(self.task.examples.texts) >= (fine_tuning.BATCH if many_labels else FEWEST_TO_FINE_TUNE)
        affordable = sum(map(len, pieces_of(self.messages_of(self.support)))) <= MOST_TOKENS_TO_FINE_TUNE
        return enough and affordable and not self.task.kind.several

    def _fit(self, embedder: Embedder, support: WeightedExamples) -> Scorer:
        return fit_scorer(
            embedder,
            support,
            self.messages_of(support),
            several=self.task.kind.several,
            by_sentence=self.reader.by_sentence,
            narrow=self.frozen.encoder.is_narrow,
        )

    def scorer(self, without: np.ndarray) -> Scorer:
        """A scorer that has seen all but the examples at some positions."""
        support, embedder = (
            self.support.take(np.setdiff1d(range(len(self.support.texts)), without)),
            self.frozen,
        )
        if self.inbox:
            support = self_training.with_guesses(partial(self._fit, embedder), support, self.inbox)
        if self.fine_tunes:
            messages = self.messages_of(support)
            read = replace(support, texts=[message.text for message in messages])
            embedder = Embedder(
                fine_tuning.fine_tune(embedder.encoder, read, embedder.plain(messages)), {}, {}
            )
        return self._fit(embedder, support)

    def _hold_out(self, positions: np.ndarray) -> Outputs:
        """The outputs for some examples, from a scorer that has seen neither them nor their near copies."""
        scorer = self.scorer(without=np.flatnonzero(np.isin(self.original, positions)))
        return scorer.outputs(self.messages_of(self.support.take(positions)))

    def answer_unseen(self, positions: np.ndarray) -> np.ndarray:
        """The labels [positions, classes] that a classifier chooses if it is fitted without them."""
        kind, examples = self.task.kind, self.task.examples
        others = np.flatnonzero(~np.isin(self.original, positions))
        sizes = examples.targets[np.intersect1d(others, self.original)].sum(axis=0)
        if kind.several or log_shares(sizes).any():  # Only then can calibration change an answer.
            part = replace(self.task, examples=examples.take(others), picked=self.task.picked[others])
            model, _ = Trainer(self.frozen.encoder, part, self.fine_tunes).train()
            return kind.choose(model.assess(examples.take(positions).texts).probabilities)
        raw = self._hold_out(positions).raw
        return kind.without_none(raw.argmax(axis=1)[:, None] == np.arange(raw.shape[1]))

    def train(self, progress: bool = False) -> tuple[Model, HeldOut]:
        examples, kind = self.task.examples, self.task.kind
        distinct = np.unique(self.original)
        fold_of = deal(examples.take(distinct), FOLDS_WITH_FINE_TUNING if self.fine_tunes else FOLDS)
        held, folds = distinct[fold_of >= 0], fold_of[fold_of >= 0]
        outputs = Outputs(np.zeros(examples.targets[held].shape), np.zeros(len(held)))
        fits = len(np.unique(folds)) + 1
        with tqdm(total=fits, unit=" fits", leave=False, disable=None if progress else True) as bar:
            for fold in np.unique(folds):
                own = self._hold_out(held[folds == fold])
                outputs.raw[folds == fold], outputs.nearness[folds == fold] = own.raw, own.nearness
                bar.update()
            scorer = self.scorer(without=np.empty(0, int))
        assert isinstance(scorer.embed, Embedder)
        scorer = replace(scorer, embed=replace(scorer.embed, memory=None))  # It holds the examples' tokens.

        calibration = fit_calibration(
            outputs,
            examples.targets[held],
            sizes=examples.targets[distinct[~self.task.picked[distinct]]].sum(axis=0),
            exclusion=label_exclusion(examples.targets) if kind.several else None,
            default_scale=CAUTIOUS_SCALE
            if self.inbox or len(self.task.classes) < MANY_LABELS
            else DEFAULT_SCALE,
        )
        probabilities = kind.without_none(calibration.probabilities(outputs))
        true = kind.without_none(examples.targets[held]) > 0
        readable = np.array(
            [not message.unreadable for message in self.messages_of(examples.take(held))], bool
        )
        fair = ~self.task.picked[held] & readable
        evidence = kind.evidence(probabilities[fair], outputs.nearness[fair], true[fair])
        known = frozenset(key for text in examples.texts for key in text_keys(text))
        model = Model(kind, self.reader, scorer, calibration, evidence, known)
        return model, HeldOut(held, folds, probabilities, true)


def deal(examples: WeightedExamples, most_folds: int) -> np.ndarray:
    """Each example's fold, or -1 if it is a label's only one.

    Every label deals its examples from the first fold on, so that all labels lose about as many to a fold.
    If only some did, their examples would be judged against rivals that are better taught. A text with
    several labels is dealt with the rarest of them.
    """
    counts, fold_of = examples.targets.sum(axis=0), np.full(len(examples.texts), -1)
    if (counts >= 2).any():
        folds = int(min(most_folds, np.median(counts[counts >= 2])))
        shuffled = np.argsort([text_key(text) for text in examples.texts], kind="stable")
        rarest = np.where(examples.targets > 0, counts, np.inf).argmin(axis=1)
        for label in np.flatnonzero(counts >= 2):
            members = shuffled[rarest[shuffled] == label]
            fold_of[members] = np.arange(len(members)) % folds
    return fold_of
