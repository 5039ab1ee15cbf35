"""What MAML and ATAML share: the inner loop, and the learning of a good place to start it from."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Episode, Examples, sample_episode, sample_pool
from fewshot_lib.data.windows import random_window
from fewshot_lib.methods.network import AdaptedNetwork, NetworkMethod
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner
from fewshot_lib.methods.ranges import Count, Positive
from fewshot_lib.methods.training import WindowedTrainingSettings, train_with_early_stopping
from fewshot_lib.models.attentive import AttentiveNetwork, Weights


def normalised(gradient: Tensor, has_task_axis: bool) -> Tensor:
    """Each task's gradient over its root mean square, so that a rate means what it does to Adam.

    This gives the paper's equations, whose gradients are either tiny or huge, a chance without our rescaling.
    """
    axes = tuple(range(1 if has_task_axis else 0, gradient.ndim))
    mean_square = gradient.square().mean(axes, keepdim=True)
    return gradient * (mean_square + 1e-10).rsqrt()  # The small term also keeps the meta-gradient finite.


class MetaLearner(nn.Module, Learner):
    """The slow weights θ, and an inner rate β_T for each part of the network, which is learned too."""

    def __init__(self, method: "MetaMethod", network: AttentiveNetwork) -> None:
        super().__init__()
        self.method = method
        self.network = network
        # Learning a rate's logarithm keeps the rate above zero.
        log_rates = {part: torch.tensor(math.log(rate)) for part, rate in method.inner_rates().items()}
        self.log_rates = nn.ParameterDict(log_rates)
        self.to(network.word_mean.device)

    @abstractmethod
    def fast_weights(self, support: Examples) -> list[Weights]:
        """The weights that a task may move, before and after each step on its support set."""

    @abstractmethod
    def meta_losses(self, tasks: Sequence[Episode]) -> Iterator[Tensor]:
        """Equation 4, in parts that add up to the mean loss on each task's queries after adapting."""

    def inner_loop(self, weights: Weights, support_loss: Callable[[Weights], Tensor]) -> list[Weights]:
        """θ' = θ − β_T ∇L(support; θ), several times over. Returns θ before and after each step.

        In training the steps stay in the graph, so that the meta-gradient is of second order.
        """
        steps = self.method.inner_steps if self.training else self.method.test_steps
        history = [weights]
        with torch.enable_grad():
            for _ in range(steps):
                if not self.training:  # No meta-gradient will be taken, so forget the earlier steps.
                    weights = {name: weight.detach().requires_grad_() for name, weight in weights.items()}
                loss = support_loss(weights)
                gradients = torch.autograd.grad(loss, list(weights.values()), create_graph=self.training)
                weights = self.inner_step(weights, dict(zip(weights, gradients, strict=True)))
                history.append(weights)
        return history

    def inner_step(self, weights: Weights, gradients: Weights) -> Weights:
        """Each weight − its rate × its gradient. With many tasks, each has a first axis that counts them."""
        n_way, has_task_axis = weights["bias"].shape[-1], weights["bias"].ndim == 2
        if self.method.inner_rule == "normalised":
            gradients = {name: normalised(gradient, has_task_axis) for name, gradient in gradients.items()}
        return {
            name: torch.addcmul(weight, gradients[name], -self.inner_rate(name, n_way))
            for name, weight in weights.items()
        }

    def inner_rate(self, weight_name: str, n_way: int = 5) -> Tensor:
        """β_T for one weight. A name such as `encoder.first.bias` takes the rate of its first part."""
        part = weight_name.partition(".")[0]
        rate = self.log_rates[part].exp()
        # The loss is a mean over documents, so a label's own examples move its column N times less than all.
        return rate * n_way / 5 if part == "weight" and self.method.per_label_step else rate

    def loss(self, weights: Weights, examples: Examples) -> Tensor:
        """L(examples; weights). Weights that are not given are the network's own."""
        tokens = self.method.tokens(self.network, examples.texts)
        return self.method.loss(self.network, weights, tokens, examples)

    @torch.no_grad()
    def adapt(self, support: Examples) -> AdaptedNetwork:
        """Section 3.2.2: at meta-test only the inner loop runs, and without dropout."""
        history = self.eval().fast_weights(support)
        return AdaptedNetwork(self.method, self.network, support.multi_label, history)


class MetaMethod(NetworkMethod, WindowedTrainingSettings):
    """Meta-training, for a learner of either kind."""

    inner_steps: Count = 5
    test_steps: Count = 40  # Outside meta-training no graph is kept, and more steps are cheap.
    inner_rule: Literal["plain", "normalised"] = "plain"
    attention_rate: Positive = 0.03  # The inner rates β_T, at the start of training.
    head_rate: Positive = 2.0
    bias_rate: Positive = 0.2
    per_label_step: bool = False  # If true, `head_rate` is for 5 labels, and grows in step with N.
    rates_rate: Positive = 0.02  # How fast Adam moves their logarithms.
    tasks: Count = 16  # S of Algorithm 1.
    queries: Count = 3  # For each label of a task.
    pool: Count = 5  # A step draws its tasks from N + pool labels, with `pool` spare documents each.

    @abstractmethod
    def learner(self, network: AttentiveNetwork) -> MetaLearner:
        """A learner whose slow weights are those of the `network`."""

    def inner_rates(self) -> dict[str, float]:
        """The starting β_T of each part of the network that a task may move."""
        return {"attention": self.attention_rate, "weight": self.head_rate, "bias": self.bias_rate}

    def slow_weights(self, learner: MetaLearner) -> list[nn.Parameter]:
        """The weights of the network that a meta-step moves."""
        return list(learner.network.parameters())

    def parameter_groups(self, learner: MetaLearner) -> list[dict]:
        """All that Adam moves: the slow weights, and at a rate of their own the inner rates."""
        return [
            {"params": self.slow_weights(learner)},
            {"params": list(learner.log_rates.values()), "lr": self.rates_rate},
        ]

    def sample_tasks(self, train: Split, context: Context, rng: np.random.Generator) -> list[Episode]:
        """The S tasks of a meta-step. They come from one small pool, so that they share documents."""
        labels = context.n_way + self.pool
        documents_per_label = context.k_shot + self.queries + self.pool
        pool = sample_pool(train, labels, documents_per_label, rng)
        windows = (
            replace(document, text=random_window(document.text, self.train_tokens, self.max_tokens, rng))
            for document in pool.documents
        )
        pool = replace(pool, documents=tuple(windows))
        return [
            sample_episode(pool, context.n_way, context.k_shot, self.queries, rng) for _ in range(self.tasks)
        ]

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        learner = self.learner(self.network(self.word_mean(train.texts), context))

        def losses_of_step(rng: np.random.Generator) -> Iterator[Tensor]:
            return learner.meta_losses(self.sample_tasks(train, context, rng))

        return train_with_early_stopping(
            self, learner, losses_of_step, validation, context, groups=self.parameter_groups(learner)
        )

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        return self.restore(checkpoint, context)

    def restore(self, checkpoint: Checkpoint, context: Context) -> MetaLearner:
        """The slow weights and the inner rates that meta-training left."""
        learner = self.learner(self.network(checkpoint.tensors["network.word_mean"], context))
        learner.load_state_dict(checkpoint.tensors)
        return learner.eval()
