"""Prototypes of a frozen sentence encoder's vectors: the row to beat.

How far to centre the vectors on meta-train's mean, and how close a second label must come, are chosen on
meta-validation. Nothing else is learned.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples
from fewshot_lib.methods.closed_form import best_and_close, grid_search, margins_to_try
from fewshot_lib.methods.embedded import unit
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Predictor, Rule, Traits
from fewshot_lib.methods.ranges import LargeCount
from fewshot_lib.methods.sentence.base import SentenceLearner, SentenceMethod
from fewshot_lib.methods.training import validator
from fewshot_lib.models.encodings import CachedEncoder


@dataclass(frozen=True, eq=False)
class SentencePrototypeLearner(SentenceLearner):
    """The defaults are for a learner that has seen no corpus."""

    method: SentenceMethod
    encoder: CachedEncoder
    mean: np.ndarray | float = 0.0  # [H], of the vectors of meta-train.
    centring: float = 0.0  # The share of that mean that is taken away.
    margin: float = 0.04  # How close to the best label a second one must come.

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, H], at unit length."""
        return unit(_vectors(self.encoder, texts) - self.centring * self.mean)

    def adapt(self, support: Examples) -> Predictor:
        examples = self.method.examples(support)
        prototypes = unit(examples.targets.T @ self.embed(examples.texts))  # [N, H]

        def scores(texts: Sequence[str]) -> np.ndarray:
            cosines = self.embed(texts) @ prototypes.T
            return best_and_close(cosines, self.margin, support.multi_label)

        return Rule(scores)


def _vectors(encoder: CachedEncoder, texts: Sequence[str]) -> np.ndarray:
    return torch.stack([encoded.vector for encoded in encoder(texts)]).numpy()


class SentencePrototypes(SentenceMethod):
    """Each label is the mean of its examples' vectors, and a text gets the nearest by cosine."""

    validation_episodes: LargeCount = 100

    traits = Traits(
        amplifies_rounding=False,
        quick_seconds=30,
        budgets={"smoke": {"max_tokens": 12, "validation_episodes": 2}},
    )

    def learn_from_corpus(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        encoder = self.encoder(context)
        encoder.prepare(train.texts)
        mean = _vectors(encoder, train.texts).mean(axis=0)
        grid = {"centring": (0, 0.5, 1), "margin": margins_to_try(train.multi_label)}
        make_learner = partial(SentencePrototypeLearner, self, encoder, mean)
        best = grid_search(grid, make_learner, validator(validation, self.validation_episodes, context))
        return Checkpoint({"mean": torch.from_numpy(mean)}, facts=best)

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        mean = checkpoint.tensors["mean"].numpy() if checkpoint.tensors else 0.0
        return SentencePrototypeLearner(self, self.encoder(context), mean, **checkpoint.facts)
