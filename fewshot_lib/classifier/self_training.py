"""Learning from unlabelled texts: the surest guesses for each label become examples of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewshot_lib.classifier.examples import Task, WeightedExamples
from fewshot_lib.classifier.limits import within_memory
from fewshot_lib.classifier.model import text_key
from fewshot_lib.classifier.reader import EncodedPieces, Reader
from fewshot_lib.classifier.scorer import Scorer

MOST_TEXTS = 3_000  # Of a larger inbox, a sample is read.
MOST_EXAMPLES_A_LABEL = 2  # With more, on average, the guesses gained a point at most, on validation.
_GUESSES_A_LABEL = (3, 6, 10)  # In each round.
_WEIGHT_OF_A_GUESS = 0.5


@dataclass(frozen=True, eq=False)
class Inbox:
    texts: list[str]
    encoded: EncodedPieces


def why_not(task: Task) -> str | None:
    """The reason why unlabelled texts would not help with a task, or None if they would."""
    if task.several:
        return "they are used only where a text has one label"
    if len(task.examples.texts) > MOST_EXAMPLES_A_LABEL * len(task.classes):
        return f"they help only up to {MOST_EXAMPLES_A_LABEL} examples a label, on average"
    return None


def sample_distinct(texts: Sequence[str], most: int, known: frozenset[str] = frozenset()) -> list[int]:
    """The positions, in order, of at most `most` distinct texts that are neither blank nor `known`."""
    first_copies: dict[str, int] = {}
    for position, text in enumerate(texts):
        if text.strip():
            first_copies.setdefault(text_key(text), position)
    by_hash = sorted(first_copies.keys() - known)  # A shuffle that does not depend on the order of the rows.
    return sorted(first_copies[key] for key in by_hash[:most])


def read_inbox(reader: Reader, task: Task, unlabelled: Sequence[str]) -> Inbox | None:
    if why_not(task):
        return None
    known = frozenset(map(text_key, task.examples.texts))
    texts = within_memory([unlabelled[i] for i in sample_distinct(unlabelled, MOST_TEXTS, known)])
    return Inbox(texts, reader.read(texts)) if texts else None


def with_guesses(
    reader: Reader, support: WeightedExamples, encoded: EncodedPieces, inbox: Inbox
) -> tuple[WeightedExamples, EncodedPieces]:
    """The support set with texts of the inbox added. Each round guesses afresh, and trusts more guesses."""
    longer = support, encoded
    for count in _GUESSES_A_LABEL:
        scorer = Scorer.fit(reader, *longer, several=False)
        raw = scorer.outputs(inbox.texts, inbox.encoded).raw.numpy()
        positions = _surest(raw, count, usable=~inbox.encoded.unreadable.numpy())
        targets = np.eye(raw.shape[1], dtype=np.float32)[raw[positions].argmax(axis=1)]
        weights = np.full(len(positions), _WEIGHT_OF_A_GUESS, np.float32)
        guesses = WeightedExamples([inbox.texts[i] for i in positions], targets, weights)
        longer = support + guesses, encoded + inbox.encoded.take(positions)
    return longer


def _surest(raw: np.ndarray, count: int, usable: np.ndarray) -> np.ndarray:
    """For each label, the positions of the texts in which it leads by most: `count`, or the surer half."""
    second, best = np.sort(raw, axis=1)[:, -2:].T
    order = np.argsort(second - best, kind="stable")
    guess = np.where(usable, raw.argmax(axis=1), -1)
    members = [order[guess[order] == label] for label in range(raw.shape[1])]
    return np.sort(np.concatenate([own[: min(count, (len(own) + 1) // 2)] for own in members]))
