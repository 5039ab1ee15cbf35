"""The baselines that do not meta-learn (section 4.4 of the ATAML paper).

Each trains the whole network on a task's support set with Adam. They differ in where they start: from
random weights, from weights trained across sampled tasks, or from a classifier of all meta-train labels.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples, sample_episode
from fewshot_lib.data.windows import in_windows
from fewshot_lib.methods.fast.dropout import reusing_masks
from fewshot_lib.methods.network import SMOKE_NETWORK, AdaptedNetwork, NetworkMethod
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Predictor, Traits
from fewshot_lib.methods.ranges import Count, LargeCount, Positive, Steps
from fewshot_lib.methods.training import WindowedTrainingSettings, seeded, train_with_early_stopping
from fewshot_lib.models.attentive import AttentiveNetwork, Weights, task_specific


class FineTuningSettings(BaseModel):
    """The recipe of a `FineTuner`. A method that adapts with one has these among its own settings."""

    tune_steps: LargeCount = 30
    tune_rate: Positive = 3e-3  # For the encoder and the attention.
    tune_head_rate: Positive = 0.03
    frozen_encoder: bool = False  # If true, a task moves only the attention and the head.


@dataclass(frozen=True)
class FineTuner(Learner):
    """Trains a copy of the starting weights on each support set, with Adam and dropout."""

    method: NetworkMethod
    recipe: FineTuningSettings
    network: AttentiveNetwork
    context: Context

    def start(self, support: Examples) -> Weights:
        """The weights that a task starts from."""
        return self.network.initial_weights(len(support.labels))

    @torch.enable_grad()
    def adapt(self, support: Examples) -> Predictor:
        method, recipe, network = self.method, self.recipe, self.network.train()
        start = self.start(support)
        weights = {name: value.detach().clone() for name, value in start.items()}
        moving = task_specific(weights) if recipe.frozen_encoder else weights
        for weight in moving.values():
            weight.requires_grad_()
        head = [moving["weight"], moving["bias"]]
        body = [value for name, value in moving.items() if name not in ("weight", "bias")]
        groups: list[dict] = [{"params": body}, {"params": head, "lr": recipe.tune_head_rate}]
        optimiser = torch.optim.Adam(groups, lr=recipe.tune_rate, fused=True)

        tokens = method.tokens(network, support.texts)  # Looked up once, for all the steps.
        # With a seed of its own, a task's masks do not depend on the tasks before it.
        with seeded(self.context.seed, support.ids), reusing_masks(network):
            for _ in range(recipe.tune_steps):
                optimiser.zero_grad()
                method.loss(network, weights, tokens, support).backward()
                optimiser.step()
        return AdaptedNetwork(method, network, support.multi_label, history=[start, weights])


class RandomStartTuner(FineTuner):
    def start(self, support: Examples) -> Weights:
        with seeded(self.context.seed, support.ids):
            seed_of_task = int(torch.randint(2**31, ()))
        new_network = self.method.network(self.network.word_mean, replace(self.context, seed=seed_of_task))
        return new_network.initial_weights(len(support.labels))


class Random(NetworkMethod, FineTuningSettings):
    """A new random network for every task."""

    traits = Traits(
        adaptation="slow",
        quick_seconds=40,
        trains_on=("corpus",),
        budgets={"smoke": SMOKE_NETWORK | {"tune_steps": 5}},
    )

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        return Checkpoint({"word_mean": self.word_mean(train.texts)})

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        return RandomStartTuner(self, self, self.network(checkpoint.tensors["word_mean"], context), context)


class Transferred(NetworkMethod, FineTuningSettings, WindowedTrainingSettings):
    """Ordinary training on meta-train, stopped where fine-tuning does best on meta-validation."""

    patience: Steps = 7  # It never stops early: its score can dip far below that of step 0, and recover late.
    validation_episodes: LargeCount = 20

    tuner: ClassVar[type[FineTuner]] = FineTuner
    traits = Traits(
        adaptation="slow",
        quick_seconds=80,
        test_settings=("frozen_encoder",),
        budgets={
            "quick": {"steps": 160, "validation_episodes": 5},
            "smoke": {"steps": 4, "check_every": 2, "validation_episodes": 2, "tune_steps": 5}
            | SMOKE_NETWORK,
        },
    )

    @abstractmethod
    def batch(self, train: Split, context: Context, rng: np.random.Generator) -> Examples:
        """The examples of one training step. Their labels are the columns of the head."""

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        columns = context.n_way if self.traits.fixed_n_way else len(train.labels)
        network = self.network(self.word_mean(train.texts), context, columns)

        def losses_of_step(rng: np.random.Generator) -> Iterator[Tensor]:
            batch = in_windows(self.batch(train, context, rng), self.train_tokens, self.max_tokens, rng)
            tokens = self.tokens(network, batch.texts)
            yield self.loss(network, network.initial_weights(columns), tokens, batch)

        learner = self.tuner(self, self.model_copy(update={"frozen_encoder": False}), network, context)
        return train_with_early_stopping(self, network, losses_of_step, validation, context, learner=learner)

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        columns = len(checkpoint.tensors["bias"])
        network = self.network(checkpoint.tensors["word_mean"], context, columns)
        network.load_state_dict(checkpoint.tensors)
        return self.tuner(self, self, network, context)


class Pretrained(Transferred):
    """The paper's "pretrained": one N-way head across sampled tasks, whose columns keep changing meaning."""

    rate: Positive = 2e-4

    traits = replace(Transferred.traits, fixed_n_way=True)

    def batch(self, train: Split, context: Context, rng: np.random.Generator) -> Examples:
        return sample_episode(train, context.n_way, context.k_shot, n_query=5, rng=rng).query


class NewHeadTuner(FineTuner):
    def start(self, support: Examples) -> Weights:
        untrained = self.method.network(self.network.word_mean, self.context)
        head = untrained.initial_weights(len(support.labels))
        return dict(self.network.named_parameters()) | {"weight": head["weight"], "bias": head["bias"]}


class Supervised(Transferred):
    """A fairer kind of pretraining: a column for each meta-train label, and a new head for each task."""

    rate: Positive = 2e-3
    batch_size: Count = 32

    tuner = NewHeadTuner

    def batch(self, train: Split, context: Context, rng: np.random.Generator) -> Examples:
        chosen = rng.permutation(len(train.documents))[: self.batch_size]
        return Examples.of([train.documents[i] for i in chosen], train.labels, train.multi_label)
