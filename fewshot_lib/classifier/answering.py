"""Answering many texts, a batch at a time, with a count of what the user should know about them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fewshot_lib.classifier.model import Model
from fewshot_lib.classifier.old_formats import Format1Model
from fewshot_lib.errors import UserError

_MOST_TEXTS = 512  # In a batch.
_MOST_CHARACTERS = 200_000


@dataclass(frozen=True, eq=False)
class Answer:
    probabilities: np.ndarray  # [classes]
    chosen: np.ndarray  # [classes], booleans
    score: float  # The lowest probability among the chosen labels; with none, the probability of none.
    accepted: bool  # Whether the text could be read, and the answer is sure enough for the precision.


class Answerer:
    """Without a `precision`, every answer to a text that the encoder can read is accepted."""

    def __init__(self, model: Model | Format1Model, precision: float | None = None) -> None:
        self.model, self.precision = model, precision
        self.counts: Counter[str] = Counter()
        self.cut: float | None = None
        self.doubt: str | None = None
        self.evidence = 0  # The held-out examples behind the cut.
        if precision is not None:
            if isinstance(model, Format1Model):
                raise UserError(
                    "a classifier of format 1 is not calibrated; fit it again to ask for a precision"
                )
            self.cut, self.doubt = model.record.cut(precision), model.record.doubt(precision)
            self.evidence = len(model.record)

    def answers(self, texts: Iterable[str]) -> Iterator[Answer]:
        kind = self.model.kind
        for batch in in_batches(texts):
            assessment = self.model.assess(batch)
            probabilities = assessment.probabilities
            chosen, confidence = kind.choose(probabilities), kind.confidence(probabilities)
            least_likely = np.where(chosen, probabilities, np.inf).min(axis=1)
            scores = np.where(chosen.any(axis=1), least_likely, confidence)
            accepted = ~assessment.unreadable & np.array([bool(text.strip()) for text in batch])
            if self.cut is not None:
                accepted &= (confidence >= self.cut) & ~assessment.strange
            self.counts.update(
                texts=len(batch),
                accepted=int(accepted.sum()),
                none=int((accepted & ~chosen.any(axis=1)).sum()),
                unreadable=int(assessment.unreadable.sum()),
                cut=int(assessment.cut.sum()),
            )
            yield from map(Answer, probabilities, chosen, scores.tolist(), accepted.tolist())

    def warnings(self) -> list[str]:
        """About the texts answered so far."""
        messages, texts = [], self.counts["texts"]
        if self.counts["unreadable"]:
            messages.append(cannot_read(self.counts["unreadable"], texts))
        if self.counts["cut"]:
            messages.append(
                f"{self.counts['cut']:,} of {texts:,} texts were cut: a classifier of format 1 reads "
                "only the start; fit it again to read them whole"
            )
        return messages


def cannot_read(count: int, total: int) -> str:
    return (
        f"the encoder cannot read {count:,} of {total:,} texts, which are mostly emoji or other characters "
        "that it does not know; fit with a multilingual encoder"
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
