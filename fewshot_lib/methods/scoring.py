"""From a predictor's scores to the paper's metrics (section 4.3), in percent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewshot_lib.data.episodes import Episode, Examples
from fewshot_lib.errors import Diverged, UserError
from fewshot_lib.methods.protocol import Learner, Predictor
from fewshot_lib.storage import digest

THRESHOLD = 0.5


def metric_names(multi_label: bool) -> tuple[str, ...]:
    """The metrics of a kind of corpus. Early stopping follows the first."""
    return ("micro_f1", "macro_f1") if multi_label else ("accuracy",)


def as_array(scores: Any) -> np.ndarray:
    """A user's method may give its scores as lists, a sparse matrix or a tensor."""
    if hasattr(scores, "toarray"):
        return scores.toarray()
    if hasattr(scores, "detach"):
        return scores.detach().cpu().double().numpy()
    return np.asarray(scores)


def decide(scores: np.ndarray, multi_label: bool) -> np.ndarray:
    """[texts, N] booleans: the labels above the threshold, or the one best label."""
    if multi_label:
        return scores > THRESHOLD
    one_hot = np.eye(scores.shape[1], dtype=bool)
    return one_hot[scores.argmax(axis=1)]


def measure(scores: np.ndarray, targets: np.ndarray, multi_label: bool) -> dict[str, float]:
    """Accuracy, or micro- and macro-F1, of one episode's queries. Both arrays are [texts, N]."""
    if scores.shape != targets.shape:
        raise UserError(f"the scores have shape {scores.shape}; [texts, labels] is {targets.shape}")
    if not np.isfinite(scores).all():
        raise Diverged("a query's score is not a finite number")
    predicted, true = decide(scores, multi_label), targets > 0
    hits = (predicted & true).sum(axis=0)  # [N], each label's true positives.
    if not multi_label:
        return {"accuracy": float(100 * hits.sum() / len(true))}
    label_f1 = 100 * 2 * hits / np.maximum(predicted.sum(axis=0) + true.sum(axis=0), 1)
    return {"micro_f1": micro_f1(predicted, true), "macro_f1": float(label_f1.mean())}


def micro_f1(predicted: np.ndarray, true: np.ndarray, weights: Any = 1) -> float:
    """F1 = 2 × hits / (predicted + true), with all labels' counts pooled. The arrays are [texts, N] booleans.

    With one label a text it is the accuracy. A text counts `weights` [texts] times.
    """
    hits = (weights * (predicted & true).sum(axis=1)).sum()
    total = (weights * (predicted.sum(axis=1) + true.sum(axis=1))).sum()
    return float(100 * 2 * hits / total) if total else 100.0


def evaluate(learner: Learner, episodes: Sequence[Episode]) -> Iterator[dict[str, float]]:
    """The metrics of each episode. The learner is given the queries' texts, never their labels."""
    tasks = [(episode.support, episode.query.texts) for episode in episodes]
    for episode, scores in zip(episodes, learner.score_tasks(tasks), strict=True):
        yield measure(as_array(scores), episode.query.targets, episode.query.multi_label)


def blind_order(texts: Sequence[str]) -> np.ndarray:
    """The positions of some texts, shuffled by their hashes.

    An episode lists its queries label by label, and a method can undo a shuffle whose seed it can guess.
    This order depends on the texts alone, so it tells nothing that they do not.
    """
    return np.argsort([digest(text) for text in texts], kind="stable")


@dataclass(frozen=True)
class ShuffledQueries(Learner):
    """A learner that meets each task's queries in `blind_order`. Its scores come back in the given one."""

    learner: Learner

    def adapt(self, support: Examples) -> Predictor:
        return self.learner.adapt(support)

    def score_tasks(self, tasks: Sequence[tuple[Examples, Sequence[str]]]) -> Iterator[np.ndarray]:
        orders = [blind_order(texts) for _, texts in tasks]
        shuffled = [
            (support, tuple(texts[i] for i in order))
            for (support, texts), order in zip(tasks, orders, strict=True)
        ]
        for order, scores in zip(orders, self.learner.score_tasks(shuffled), strict=True):
            yield as_array(scores)[np.argsort(order)]
