"""Model-agnostic meta-learning (Finn, Abbeel and Levine, 2017).

Every weight of the network takes a few gradient steps on a task's support set. Meta-training moves the
starting weights so that those steps lead to a low loss on the task's queries. Its gradient passes through
the steps, so it is of second order.

The line numbers are those of the ATAML paper's Algorithm 1, which is MAML if θ_T is all of θ. `algorithm_1`
in `ataml.py` shows the outer loop.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from fewshot_lib.data.episodes import Episode, Examples
from fewshot_lib.methods.fast.batching import Task, repeated
from fewshot_lib.methods.fast.stacked import StackedNetwork, can_stack, pays_at_test
from fewshot_lib.methods.meta import MetaLearner, MetaMethod
from fewshot_lib.methods.network import SMOKE_NETWORK
from fewshot_lib.methods.protocol import Traits
from fewshot_lib.methods.ranges import Count, Positive
from fewshot_lib.models.attentive import AttentiveNetwork, Weights


class MamlLearner(MetaLearner):
    """Adapts to one task at a time."""

    def fast_weights(self, support: Examples) -> list[Weights]:
        """Line 5: all of θ, before and after each step on the support set."""
        theta = self.network.initial_weights(n_way=len(support.labels))
        tokens = self.method.tokens(self.network, support.texts)  # Looked up once, for all the steps.

        def support_loss(weights: Weights) -> Tensor:
            return self.method.loss(self.network, weights, tokens, support)

        with torch.backends.cudnn.flags(enabled=False):  # cuDNN's LSTM has no second derivative.
            return self.inner_loop(theta, support_loss)

    def meta_losses(self, tasks: Sequence[Episode]) -> Iterator[Tensor]:
        for task in tasks:  # Line 4.
            fast_weights = self.fast_weights(task.support)[-1]  # Line 5.
            yield self.loss(fast_weights, task.query) / len(tasks)  # This task's term of line 6.


class StackedMamlLearner(MamlLearner):
    """The same sums for many tasks at once. Our runs use it, and a test holds it to the plain form."""

    def meta_losses(self, tasks: Sequence[Episode]) -> Iterator[Tensor]:
        fast_weights = self._stacked_fast_weights([task.support for task in tasks])
        yield self._stacked.loss_on([task.query for task in tasks])(fast_weights) / len(tasks)

    def score_tasks(self, tasks: Sequence[Task]) -> Iterator[np.ndarray]:
        if pays_at_test(self.eval().network):
            return self._stacked.score_tasks(tasks, self._stacked_fast_weights)
        return super().score_tasks(tasks)

    def _stacked_fast_weights(self, supports: Sequence[Examples]) -> Weights:
        theta = repeated(self.network.initial_weights(n_way=len(supports[0].labels)), len(supports))
        return self.inner_loop(theta, self._stacked.loss_on(supports), only_last=True)[-1]

    @property
    def _stacked(self) -> StackedNetwork:
        return StackedNetwork(self.method, self.network)


class Maml(MetaMethod):
    """MAML, on the attentive network."""

    encoder_rate: Positive = 0.5
    tasks: Count = 4
    rate: Positive = 2e-3

    traits = Traits(
        adaptation="slow",
        quick_seconds=200,
        budgets={
            "quick": {"steps": 160, "validation_episodes": 10},
            "smoke": SMOKE_NETWORK | {"steps": 4, "check_every": 2, "tasks": 2, "validation_episodes": 2},
        },
    )

    def inner_rates(self) -> dict[str, float]:
        return super().inner_rates() | {"encoder": self.encoder_rate}

    def learner(self, network: AttentiveNetwork) -> MetaLearner:
        return (StackedMamlLearner if can_stack(network) else MamlLearner)(self, network)
