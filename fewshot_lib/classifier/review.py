"""What the held-out answers say about a classifier and its examples. `page.py` draws it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewshot_lib.classifier.examples import Task
from fewshot_lib.classifier.model import Model
from fewshot_lib.classifier.training import HeldOut
from fewshot_lib.methods.scoring import micro_f1

NONE = "(no label)"
_SURE = 0.6  # An example looks mislabelled if a held-out answer at least this sure disagrees with it.


class LabelScores(NamedTuple):
    label: str
    examples: int
    precision: float | None  # None if it was never the answer.
    recall: float | None  # None if no example of it was held out.


class Suspect(NamedTuple):
    position: int
    text: str
    given: str
    answered: str
    confidence: float


@dataclass(frozen=True, eq=False)
class Review:
    task: Task
    model: Model
    held_out: HeldOut

    @cached_property
    def chosen(self) -> np.ndarray:
        return self.model.kind.choose(self.held_out.probabilities)

    @cached_property
    def right(self) -> np.ndarray:
        return (self.chosen == self.held_out.true).all(axis=1)

    @cached_property
    def confidence(self) -> np.ndarray:
        return self.model.kind.confidence(self.held_out.probabilities)

    @property
    def metric(self) -> str:
        return "micro-F1" if self.task.kind.several else "accuracy"

    def score(self, fold: int | None = None) -> float:
        """The metric over the examples of one fold, or of all."""
        rows = slice(None) if fold is None else self.held_out.folds == fold
        if not self.task.kind.several:
            return float(self.right[rows].mean())
        return micro_f1(self.chosen[rows], self.held_out.true[rows]) / 100

    def fold_scores(self) -> list[float]:
        return [self.score(fold) for fold in np.unique(self.held_out.folds)]

    def constant_score(self) -> float:
        """What always answering the commonest label would score on the same examples."""
        targets = self.task.examples.targets[self.held_out.positions]
        if self.task.kind.several:  # Micro-F1 counts labels, and "none of these" is not one.
            targets = self.held_out.true
        return float(2 * targets.sum(axis=0).max() / (len(targets) + targets.sum()))

    def untested(self) -> list[str]:
        """The labels of which no example was held out."""
        return [scores.label for scores in self.by_label() if scores.recall is None]

    def by_label(self) -> list[LabelScores]:
        """The weakest label first."""
        true, examples = self.held_out.true, self.task.examples.targets.sum(axis=0)
        hits, answered, held = (self.chosen & true).sum(axis=0), self.chosen.sum(axis=0), true.sum(axis=0)
        f1 = 2 * hits / np.maximum(answered + held, 1)
        return [
            LabelScores(
                str(self.task.classes[i]),
                int(examples[i]),
                hits[i] / answered[i] if answered[i] else None,
                hits[i] / held[i] if held[i] else None,
            )
            for i in np.argsort(f1, kind="stable")
        ]

    def confused_pairs(self) -> list[tuple[str, str, int]]:
        """Two labels, and how often one was answered in place of the other. The most confused come first."""
        pairs: Counter[tuple[str, str]] = Counter()
        for chosen, true in zip(self.chosen, self.held_out.true, strict=True):
            missed, wrong = self._names(true) - self._names(chosen), self._names(chosen) - self._names(true)
            pairs.update((min(a, b), max(a, b)) for a in missed for b in wrong)
        return [
            (a, b, count) for (a, b), count in sorted(pairs.items(), key=lambda each: (-each[1], each[0]))
        ]

    def suspects(self) -> list[Suspect]:
        """Examples whose label a sure answer contradicts, the surest first."""
        held_out = self.held_out
        return [
            Suspect(
                int(held_out.positions[i]),
                self.task.examples.texts[held_out.positions[i]],
                " | ".join(sorted(self._names(held_out.true[i]))),
                " | ".join(sorted(self._names(self.chosen[i]))),
                float(self.confidence[i]),
            )
            for i in np.argsort(-self.confidence, kind="stable")
            if not self.right[i] and self.confidence[i] >= _SURE
        ]

    def _names(self, chosen: np.ndarray) -> set[str]:
        return set(map(str, self.task.classes[chosen])) or {NONE}
