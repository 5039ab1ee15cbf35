"""Counting words, done as well as we know how: TF-IDF under a ridge head that always names a label."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.methods.closed_form import best_and_close, grid_search, margins_to_try, ridge
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Method, Predictor, Rule, Traits
from fewshot_lib.methods.ranges import LargeCount
from fewshot_lib.methods.training import validator


@dataclass(frozen=True)
class RidgeLearner(Learner):
    lexicon: Lexicon
    penalty: float
    margin: float

    def adapt(self, support: Examples) -> Predictor:
        columns = self.lexicon.columns(support.texts)
        features = self.lexicon.matrix(support.texts, columns)  # [n, V], sparse
        kernel = torch.from_numpy((features @ features.T).toarray())
        coefficients, bias = ridge(kernel, support, self.penalty)
        weights = features.T @ coefficients.numpy()  # [V, N]

        def scores(texts: Sequence[str]) -> np.ndarray:
            fitted = self.lexicon.matrix(texts, columns) @ weights + bias.numpy()
            return best_and_close(fitted, self.margin, support.multi_label)

        return Rule(scores)


class TfIdfRidge(Method):
    """Counts the background text's stems, and chooses a penalty and a margin on meta-validation."""

    validation_episodes: LargeCount = 40

    traits = Traits(amplifies_rounding=False, quick_seconds=10, budgets={"smoke": {"validation_episodes": 1}})

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        lexicon = Lexicon.of(context.background() or train.texts)
        grid = {"penalty": (0.02, 0.2, 2), "margin": margins_to_try(train.multi_label)}
        validate = validator(validation, self.validation_episodes, context)
        best = grid_search(grid, partial(RidgeLearner, lexicon), validate)
        return Checkpoint(data=lexicon.state(), facts=best)

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        return RidgeLearner(Lexicon(**checkpoint.data), **checkpoint.facts)
