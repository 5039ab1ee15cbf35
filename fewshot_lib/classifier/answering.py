"""Answering many texts, a batch at a time, with a count of what the user should know about them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from reprlib import repr as short
from typing import Any, Protocol

import numpy as np

from fewshot_lib.classifier.model import AnswerKind, Assessment, Model
from fewshot_lib.classifier.routing import Cuts, answer_columns
from fewshot_lib.errors import UserError

_MOST_TEXTS = 2048  # In a batch.
_MOST_CHARACTERS = 200_000


class Assessor(Protocol):
    """A `Model`, or a saved one of format 1."""

    @property
    def kind(self) -> AnswerKind: ...

    def assess(self, texts: Sequence[str]) -> Assessment: ...


@dataclass(frozen=True, eq=False)
class Answer:
    probabilities: np.ndarray  # [classes]
    chosen: np.ndarray  # [classes], booleans
    score: float  # The lowest probability among the chosen labels; with none, the probability of none.
    readable: bool  # Whether there is a text that the encoder can read.
    accepted: bool  # Whether it is readable, and the answer is sure enough for the precision.


class Answerer:
    """Without a `precision`, every answer to a text that the encoder can read is accepted."""

    def __init__(self, model: Assessor, classes: Sequence[Any], precision: float | None = None) -> None:
        self.model, self.classes, self.precision = model, list(classes), precision
        self.counts: Counter[str] = Counter()
        self.cuts: Cuts | None = None
        if precision is not None:
            if not isinstance(model, Model):
                raise UserError(
                    "a classifier of format 1 is not calibrated; fit it again to ask for a precision"
                )
            self.evidence, self.cuts = model.evidence, model.evidence.cuts(precision)

    def answers(self, texts: Iterable[str]) -> Iterator[Answer]:
        for batch in in_batches(texts):
            assessment = self.model.assess(batch)
            yield from self.of_assessment(assessment, np.array([bool(text.strip()) for text in batch]))

    def of_assessment(self, assessment: Assessment, has_text: np.ndarray) -> list[Answer]:
        kind, probabilities = self.model.kind, assessment.probabilities
        chosen, confidence = kind.choose(probabilities), kind.confidence(probabilities)
        least_likely = np.where(chosen, probabilities, np.inf).min(axis=1)
        scores = np.where(chosen.any(axis=1), least_likely, confidence)
        accepted = readable = has_text & ~assessment.unreadable
        if self.cuts:
            answered = answer_columns(chosen, self.evidence.sizes)
            accepted = readable & self.evidence.accepts(
                self.cuts, confidence, answered, assessment.outputs.nearness
            )
            if not self.evidence.speaks_for(assessment.outputs.nearness):
                self.counts["unlike"] += len(chosen)
        self.counts.update(
            texts=len(chosen),
            accepted=int(accepted.sum()),
            none=int((accepted & ~chosen.any(axis=1)).sum()),
            unreadable=int((has_text & assessment.unreadable).sum()),
            cut=int(assessment.cut.sum()),
        )
        return list(map(Answer, probabilities, chosen, scores.tolist(), readable.tolist(), accepted.tolist()))

    def shortfall(self) -> str | None:
        """Which labels the evidence cannot vouch for at the precision, and what to do about it."""
        if self.cuts is None or self.precision is None:
            return None
        closed = [label for label, cut in zip(self.classes, self.cuts.lowest, strict=False) if cut == np.inf]
        if not closed:
            return None
        cause = f"{len(self.evidence):,} rows of evidence do not bear out {100 * self.precision:g}%"
        if len(closed) == len(self.classes):
            cause += ", so no row gets a label"
        else:
            cause += f" for {len(closed)} of the labels, so no row gets {short(closed)}"
        if self.cuts.more_rows is None:
            return f"{cause}; add examples, give `evaluate --calibrate` a larger sample, or ask for less"
        more, total = self.cuts.more_rows, self.cuts.more_rows + len(self.evidence)
        return (
            f"{cause}; label at least {more:,} more rows, for a random sample of {total:,} (`fewshot suggest "
            "--random`), and give it to `evaluate --calibrate` or add it to the examples; or ask for less"
        )

    def warnings(self) -> list[str]:
        """About the texts answered so far."""
        messages, texts = [], self.counts["texts"]
        if self.counts["unreadable"]:
            messages.append(cannot_read(self.counts["unreadable"], texts))
        if self.counts["unlike"]:
            messages.append(
                f"{self.counts['unlike']:,} texts get no label, since together they are unlike the "
                "evidence; label a random sample of them, and give it to `evaluate --calibrate`"
            )
        if self.counts["cut"]:
            messages.append(
                f"{self.counts['cut']:,} of {texts:,} texts were cut: a classifier of format 1 reads "
                "only the start; fit it again to read them whole"
            )
        return messages


def cannot_read(count: int, total: int) -> str:
    return (
        f"the encoder cannot read {count:,} of {total:,} texts, which are in another language, or mostly "
        "emoji or unknown characters; for another language, fit with a multilingual --encoder"
    )


def in_batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Long texts go in smaller batches, so that memory stays level."""
    batch: list[str] = []
    characters = 0
    for text in texts:
        batch.append(text)
        characters += len(text)
        if len(batch) == _MOST_TEXTS or characters > _MOST_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
