"""Model-agnostic meta-learning (Finn, Abbeel and Levine, 2017).

Every weight of the network takes a few gradient steps on a task's support set. Meta-training moves the
starting weights so that those steps lead to a low loss on the task's queries. Its gradient passes through
the steps, so it is of second order.

The line numbers are those of the ATAML paper's Algorithm 1, which is MAML if θ_T is all of θ. `algorithm_1`
in `ataml.py` shows the outer loop.
"""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext

import torch
from torch import Tensor

from fewshot_lib.data.episodes import Episode, Examples
from fewshot_lib.methods.fast.dropout import reusing_masks
from fewshot_lib.methods.meta import MetaLearner, MetaMethod
from fewshot_lib.methods.network import SMOKE_NETWORK
from fewshot_lib.methods.protocol import Traits
from fewshot_lib.methods.ranges import Count, LargeCount, Positive, Steps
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
            with reusing_masks(self.network) if self.method.inner_rule == "plain" else nullcontext():
                fast_weights = self.fast_weights(task.support)[-1]  # Line 5.
                query_loss = self.loss(fast_weights, task.query)
            yield query_loss / len(tasks)  # This task's term of line 6.


class Maml(MetaMethod):
    """MAML, on the attentive network."""

    encoder_rate: Positive = 0.03
    tasks: Count = 4
    rate: Positive = 2e-3
    steps: Steps = 320  # A step takes three times as long as one of ATAML.
    validation_episodes: LargeCount = 20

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
        return MamlLearner(self, network)
