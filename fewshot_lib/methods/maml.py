"""Model-agnostic meta-learning (Finn, Abbeel and Levine, 2017).

Every weight of the network takes a few gradient steps on a task's support set. Meta-training moves the
starting weights so that those steps lead to a low loss on the task's queries. Its gradient passes through
the steps, so it is of second order.

The line numbers are those of the ATAML paper's Algorithm 1, which is MAML if θ_T is all of θ. `algorithm_1`
in `ataml.py` shows the outer loop.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from fewshot_lib.data.episodes import Episode, Examples
from fewshot_lib.methods.fast.batching import Task, repeated
from fewshot_lib.methods.fast.stacked import StackedNetwork, mask_places, should_stack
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
    """The same sums for many tasks at once, on a GPU. A test holds it to the plain form."""

    def meta_losses(self, tasks: Sequence[Episode]) -> Iterator[Tensor]:
        places = [mask_places(self.network, passes=self.method.inner_steps + 1) for _ in tasks]
        stacked = StackedNetwork(self.method, self.network, places)
        fast_weights = self._stacked_fast_weights(stacked, [task.support for task in tasks])
        yield stacked.loss_on([task.query for task in tasks])(fast_weights) / len(tasks)

    def score_tasks(self, tasks: Sequence[Task]) -> Iterator[np.ndarray]:
        stacked = StackedNetwork(self.method, self.eval().network)
        return stacked.score_tasks(tasks, partial(self._stacked_fast_weights, stacked))

    def _stacked_fast_weights(self, stacked: StackedNetwork, supports: Sequence[Examples]) -> Weights:
        theta = repeated(self.network.initial_weights(n_way=len(supports[0].labels)), len(supports))
        return self.inner_loop(theta, stacked.loss_on(supports), only_last=True)[-1]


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
        return (StackedMamlLearner if should_stack(network) else MamlLearner)(self, network)
