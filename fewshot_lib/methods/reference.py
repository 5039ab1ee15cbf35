"""The two rows that every score is read against. Neither takes a gradient step."""

from collections.abc import Sequence

import numpy as np
import torch

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples
from fewshot_lib.data.vectors import load_vectors
from fewshot_lib.data.words import WORDS
from fewshot_lib.methods.embedded import EmbeddingLearner, Features, unit
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Method, Predictor, Rule, Traits
from fewshot_lib.methods.ranges import LargeCount


class ConstantLearner(Learner):
    def adapt(self, support: Examples) -> Predictor:
        return Rule(lambda texts: np.ones((len(texts), len(support.labels))))


class Constant(Method):
    """The best answer that ignores the text: every label, or any one class where only one can be given."""

    traits = Traits(amplifies_rounding=False, trains_on=())

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        return ConstantLearner()


def nearest_prototype(features: Features, support: Examples) -> Predictor:
    """A predictor that gives 1 to the label whose examples' mean is nearest by cosine, and 0 to the rest."""
    prototypes = unit(support.targets.T @ features(support.texts))  # [N, features]

    def scores(texts: Sequence[str]) -> np.ndarray:
        nearest = (features(texts) @ prototypes.T).argmax(axis=1)
        return np.eye(len(prototypes))[nearest]

    return Rule(scores)


class MeanVectors(Method):
    """Untrained prototypes: a text is its mean word vector, and gets the one label nearest by cosine."""

    vectors: str = "spacy"
    max_tokens: LargeCount | None = WORDS  # None is all of a text's words.

    traits = Traits(amplifies_rounding=False, trains_on=("corpus",))

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        word_mean = load_vectors(self.vectors).mean(train.texts, self.max_tokens)
        return Checkpoint({"word_mean": torch.from_numpy(word_mean)})

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        vectors = load_vectors(self.vectors)
        word_mean = checkpoint.tensors["word_mean"].numpy()
        return EmbeddingLearner(
            lambda text: vectors.mean([text], self.max_tokens) - word_mean, nearest_prototype
        )
