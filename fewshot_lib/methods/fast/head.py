"""Equation 3 and the loss on some document vectors, with first and second derivatives written out.

A name `d_x` is the gradient of the mean loss for x. A name `x_dot` is how fast x changes as the weights move
in some direction.
"""

import torch
from torch import Tensor

from fewshot_lib.models.attentive import Weights, cross_entropy, gain, probabilities


class HeadPass:
    """The head at given `weights`, on the document vectors c [D, H] with the `targets` [D, N]."""

    def __init__(self, c: Tensor, weights: Weights, targets: Tensor, multi_label: bool, scale: float) -> None:
        self.weight, self.targets, self.multi_label = weights["weight"], targets, multi_label
        self.gain = gain(c, scale)
        self.scaled = self.gain * c
        # Rescaling undoes any move along c itself. `along` measures such a move, and is 0 without rescaling.
        self.along = scale**-2 if scale else 0
        self.logits = torch.addmm(weights["bias"], self.scaled, self.weight.T)
        self.scores = probabilities(self.logits, multi_label)

        self.d_logits = (self.scores - targets) / len(c)
        self.d_scaled = self.d_logits @ self.weight
        self.d_c = self.gain * self._across(self.d_scaled)
        self.gradient = {"weight": self.d_logits.T @ self.scaled, "bias": self.d_logits.sum(0)}

    def loss(self) -> Tensor:
        return cross_entropy(self.logits, self.targets, self.multi_label).mean()

    def curvature(self, c_dot: Tensor, direction: Weights) -> tuple[dict[str, Tensor], Tensor]:
        """How fast `gradient` and `d_c` change, as c moves by `c_dot` and the weights in the `direction`."""
        scaled_dot = self.gain * self._across(c_dot)
        logits_dot = scaled_dot @ self.weight.T + self.scaled @ direction["weight"].T + direction["bias"]
        if self.multi_label:
            scores_dot = self.scores * (1 - self.scores) * logits_dot
        else:
            scores_dot = self.scores * (logits_dot - _dots(self.scores, logits_dot))
        d_logits_dot = scores_dot / len(c_dot)
        d_scaled_dot = d_logits_dot @ self.weight + self.d_logits @ direction["weight"]

        # The gain changes too, and so does what counts as along c.
        of_rescaling = (
            self.d_c * _dots(self.scaled, c_dot)
            + scaled_dot * _dots(self.d_scaled, self.scaled)
            + self.scaled * _dots(self.d_scaled, scaled_dot)
        )
        d_c_dot = self.gain * (self._across(d_scaled_dot) - self.along * of_rescaling)
        weight_dot = d_logits_dot.T @ self.scaled + self.d_logits.T @ scaled_dot
        return {"weight": weight_dot, "bias": d_logits_dot.sum(0)}, d_c_dot

    def _across(self, vectors: Tensor) -> Tensor:
        """What is left of the `vectors` [D, H] without their parts along c."""
        return torch.addcmul(vectors, self.scaled, _dots(vectors, self.scaled), value=-self.along)


def _dots(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(dim=1, keepdim=True)
