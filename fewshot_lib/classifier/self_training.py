"""Learning from unlabelled texts: the surest guesses for each label become examples of it."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np

from fewshot_lib.classifier.copies import sample_distinct, text_key
from fewshot_lib.classifier.examples import Task, WeightedExamples
from fewshot_lib.classifier.limits import MAX_CHARACTERS
from fewshot_lib.classifier.reader import Message
from fewshot_lib.classifier.scorer import Scorer

MOST_TEXTS = 3_000  # Of a larger inbox, a sample is read.
MOST_EXAMPLES_A_LABEL = 2  # With more, on average, the guesses gained a point at most, on validation.
_GUESSES_A_LABEL = (3, 6, 10)  # In each round.
_WEIGHT_OF_A_GUESS = 0.5


def why_not(task: Task) -> str | None:
    """The reason why unlabelled texts would not help with a task, or None if they would."""
    if task.kind.several:
        return "they are used only where a text has one label"
    if len(task.examples.texts) > MOST_EXAMPLES_A_LABEL * len(task.classes):
        return f"they help only up to {MOST_EXAMPLES_A_LABEL} examples a label, on average"
    return None


def sample_inbox(task: Task, unlabelled: Sequence[str]) -> list[str]:
    """The texts to learn from. Of long ones, there are only as many as fit in memory."""
    if why_not(task):
        return []
    positions = sample_distinct(unlabelled, MOST_TEXTS, frozenset(map(text_key, task.examples.texts)))
    room = MAX_CHARACTERS - sum(map(len, task.examples.texts))
    fitting = sum(total <= room for total in accumulate(len(unlabelled[i]) for i in positions))
    return [unlabelled[i] for i in sorted(positions[:fitting])]


def with_guesses(
    fit: Callable[[WeightedExamples], Scorer], support: WeightedExamples, inbox: dict[str, Message]
) -> WeightedExamples:
    """The support set with texts of the inbox added. Each round guesses afresh, and trusts more guesses."""
    longer, texts, messages = support, list(inbox), list(inbox.values())
    usable = np.array([not message.unreadable for message in messages])
    for count in _GUESSES_A_LABEL:
        raw = fit(longer).outputs(messages).raw
        positions = _surest(raw, count, usable)
        targets = np.eye(raw.shape[1], dtype=np.float32)[raw[positions].argmax(axis=1)]
        weights = np.full(len(positions), _WEIGHT_OF_A_GUESS, np.float32)
        longer = support + WeightedExamples([texts[i] for i in positions], targets, weights)
    return longer


def _surest(raw: np.ndarray, count: int, usable: np.ndarray) -> np.ndarray:
    """For each label, the positions of the texts in which it leads by most: `count`, or the surer half."""
    second, best = np.sort(raw, axis=1)[:, -2:].T
    order = np.argsort(second - best, kind="stable")
    guess = np.where(usable, raw.argmax(axis=1), -1)
    members = [order[guess[order] == label] for label in range(raw.shape[1])]
    return np.sort(np.concatenate([own[: min(count, (len(own) + 1) // 2)] for own in members]))
