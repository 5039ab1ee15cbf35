"""Attentive task-agnostic meta-learning (Jiang et al., 2018), written to be read beside its Algorithm 1.

The weights are of two kinds. The encoder θ_E is shared by all tasks, and only meta-training moves it. The
attention and the head, θ_T, also take a few gradient steps on each task's support set. Without attention
this is the paper's TAML.

Our runs use `fast/ataml.py`, which does the same sums for all tasks at once. Without dropout the two agree,
and a test holds them to it. With dropout they draw different masks.
"""

import numpy as np
import torch
from torch import nn

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples
from fewshot_lib.methods.fast.ataml import BatchedAtamlLearner
from fewshot_lib.methods.maml import MamlLearner
from fewshot_lib.methods.meta import MetaLearner, MetaMethod
from fewshot_lib.methods.network import SMOKE_NETWORK
from fewshot_lib.methods.protocol import Context, Traits
from fewshot_lib.methods.training import MAX_GRADIENT_NORM
from fewshot_lib.models.attentive import AttentiveNetwork, Weights, task_specific


def algorithm_1(method: "Ataml", train: Split, context: Context) -> "AtamlLearner":
    """Meta-train for `method.steps` steps. `Ataml.train` also stops early, on meta-validation."""
    # Line 1: initialise θ_E and θ_T.
    learner = AtamlLearner(method, method.network(method.word_mean(train.texts), context))
    optimiser = torch.optim.Adam(method.parameter_groups(learner), lr=method.rate)
    slow_weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    rng = np.random.default_rng(context.seed)

    for _ in range(method.steps):  # Line 2: while not done.
        tasks = method.sample_tasks(train, context, rng)  # Line 3: sample S tasks.
        query_losses = []
        for task in tasks:  # Line 4: for all tasks.
            fast_weights = learner.fast_weights(task.support)[-1]  # Line 5: θ'_T, from the support set.
            query_losses.append(learner.loss(fast_weights, task.query))
        meta_loss = torch.stack(query_losses).mean()  # Line 6, and equation 4, where the paper has a sum.

        # Lines 7 and 8: move θ_T and θ_E down the gradient of the meta-loss.
        optimiser.zero_grad()
        meta_loss.backward()
        nn.utils.clip_grad_norm_(slow_weights, MAX_GRADIENT_NORM)
        optimiser.step()
    return learner.eval()


class AtamlLearner(MamlLearner):
    """ATAML differs from MAML in one thing: which weights a task may move."""

    def fast_weights(self, support: Examples) -> list[Weights]:
        """Line 5: θ_T = {θ_W, θ_ATT}, before and after each step on the support set."""
        theta = self.network.initial_weights(n_way=len(support.labels))
        theta_t = task_specific(theta)  # θ_E is left out, so every step reads the network's own.
        return self.inner_loop(theta_t, support_loss=lambda weights: self.loss(weights, support))


class Ataml(MetaMethod):
    """ATAML, or with `attentive=False` TAML."""

    meta_learn_attention: bool = True  # Section 4.5.3 turns this off.

    traits = Traits(
        quick_seconds=60,
        budgets={
            "quick": {"steps": 320},
            "smoke": SMOKE_NETWORK | {"steps": 10, "check_every": 5, "tasks": 4, "validation_episodes": 5},
        },
    )

    def learner(self, network: AttentiveNetwork) -> MetaLearner:
        return BatchedAtamlLearner(self, network)

    def slow_weights(self, learner: MetaLearner) -> list[nn.Parameter]:
        weights = super().slow_weights(learner)
        if self.meta_learn_attention:
            return weights
        return [weight for weight in weights if weight is not learner.network.attention]
