"""MAML on a TCN, with the meta-gradient written out. A test holds it equal to `methods/maml.py`.

An inner step is θ' = θ − β g(θ). If λ' is the gradient of the query loss for θ', then the gradient for θ is
λ = λ' − H βλ', where H is the Hessian of the support loss. So we walk back through the inner steps.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from fewshot_lib.data.episodes import Episode, Examples
from fewshot_lib.methods.fast.tcn import AdaptedTcn, Derivatives, TcnLoss
from fewshot_lib.methods.meta import MetaLearner
from fewshot_lib.models.attentive import Weights

type Rates = dict[str, float]  # β, by the name of the weight.


class WrittenOutMamlLearner(MetaLearner):
    """Adapts to one task at a time, with no graph."""

    @torch.no_grad()
    def adapt(self, support: Examples) -> AdaptedTcn:
        history = self.eval().fast_weights(support)
        return AdaptedTcn(self.method, self.network, support.multi_label, history)

    @torch.no_grad()
    def fast_weights(self, support: Examples) -> list[Weights]:
        loss = TcnLoss(self.method, self.network, support)
        history: list[Weights] = [self.network.initial_weights(len(support.labels))]
        rates = {name: float(self.inner_rate(name, len(support.labels))) for name in history[0]}
        for _ in range(self.method.inner_steps if self.training else self.method.test_steps):
            history.append(_step(history[-1], Derivatives(loss, history[-1]).gradient, rates))
        return history

    def meta_losses(self, tasks: Sequence[Episode]) -> Iterator[Tensor]:
        for task in tasks:
            n_way = len(task.support.labels)
            theta = self.network.initial_weights(n_way)
            rates = {name: self.inner_rate(name, n_way) for name in theta}
            with torch.no_grad():
                loss, d_theta, d_rates = self._walk(task, theta, {name: float(rates[name]) for name in rates})
            # A sum that has these gradients, for autograd to hand on to the parameters.
            carrier = sum(_dot(theta[name], d_theta[name]) + rates[name] * d_rates[name] for name in theta)
            assert isinstance(carrier, Tensor)
            yield (loss + (carrier - carrier.detach())) / len(tasks)

    def _walk(self, task: Episode, weights: Weights, rates: Rates) -> tuple[Tensor, Weights, Rates]:
        """The query loss after adapting, and its gradients for the starting `weights` and for the `rates`."""
        support_loss = TcnLoss(self.method, self.network, task.support)
        steps = []
        for _ in range(self.method.inner_steps):
            steps.append(Derivatives(support_loss, weights))
            weights = _step(weights, steps[-1].gradient, rates)

        at_end = Derivatives(TcnLoss(self.method, self.network, task.query), weights)
        d_weights, d_rates = at_end.gradient, dict.fromkeys(rates, 0.0)
        for step in reversed(steps):
            for name in rates:
                d_rates[name] -= float(_dot(d_weights[name], step.gradient[name]))
            bend = step.curvature({name: rates[name] * d_weights[name] for name in rates})
            for name in rates:
                d_weights[name] -= bend[name]
        return at_end.head.loss(), d_weights, d_rates


def _step(weights: Weights, gradient: Weights, rates: Rates) -> Weights:
    return {name: torch.add(weights[name], gradient[name], alpha=-rates[name]) for name in weights}


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return first.flatten() @ second.flatten()
