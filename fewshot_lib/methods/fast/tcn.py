"""The whole TCN network's gradient and curvature on a few texts, by the chain rule written out.

Fine-tuning and MAML take many steps on the same texts, so those are laid out once. Tests hold every result
equal to autograd's. The names are as in `encoder.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fewshot_lib.data.episodes import Examples
from fewshot_lib.methods.fast.encoder import EncoderPass, states_of
from fewshot_lib.methods.fast.head import HeadPass
from fewshot_lib.methods.fast.strip import Strip
from fewshot_lib.methods.network import AdaptedNetwork, NetworkMethod
from fewshot_lib.models.attentive import AttentiveNetwork, Weights, classify, probabilities


class TcnLoss:
    """The mean loss on some examples, ready for any weights. It has dropout if the network is training."""

    def __init__(self, method: NetworkMethod, network: AttentiveNetwork, examples: Examples) -> None:
        self.strip = Strip(method.tokens(network, examples.texts))
        self.targets = torch.from_numpy(examples.targets).to(network.word_mean)
        self.multi_label, self.scale = examples.multi_label, method.scale
        self.dropout = method.dropout if network.training else 0


def _alpha(strip: Strip, states: Tensor, weights: Weights) -> Tensor:
    """[L]: equation 2's α, divided by the length of its document."""
    if "attention" not in weights:
        return strip.share
    return strip.share * (states @ weights["attention"].to(states))


class Derivatives:
    """The `gradient` of a loss at some weights, and all that its `curvature` there needs.

    Use it without autograd. With `of_encoder` false, the encoder's weights get no gradient.
    """

    def __init__(self, loss: TcnLoss, weights: Weights, of_encoder: bool = True) -> None:
        strip = self.strip = loss.strip
        self.encoder = EncoderPass(strip, weights, loss.dropout)
        states = self.encoder.states
        self.alpha = _alpha(strip, states, weights)
        c = strip.weighted_sums(states, self.alpha).to(loss.targets)
        self.head = HeadPass(c, weights, loss.targets, loss.multi_label, loss.scale)

        # And back again. A state counts twice: in its document's sum, and in its own α.
        gradient = dict(self.head.gradient)
        self.d_c = self.head.d_c.to(states)
        terms_of_d_states = [(self.alpha, self.d_c)]
        if "attention" in weights:
            self.attention = weights["attention"].to(states)
            self.d_alpha = strip.share * strip.dots(states, self.d_c)
            gradient["attention"] = self.d_alpha @ states
            terms_of_d_states.append((self.d_alpha, self.attention))
        if of_encoder:
            gradient |= self.encoder.gradient(strip.spread(terms_of_d_states))
        self.gradient = {name: each.to(c) for name, each in gradient.items()}

    def curvature(self, direction: Weights) -> dict[str, Tensor]:
        """The Hessian times a `direction`: the product rule, applied to each line of the gradient in turn."""
        strip, states, attentive = self.strip, self.encoder.states, "attention" in direction
        states_dot = self.encoder.states_dot(direction)
        c_dot = strip.weighted_sums(states_dot, self.alpha)
        if attentive:
            attention_dot = direction["attention"].to(states)
            alpha_dot = strip.share * (states_dot @ self.attention + states @ attention_dot)
            c_dot += strip.weighted_sums(states, alpha_dot)
        result, d_c_dot = self.head.curvature(c_dot.to(self.head.d_c), direction)

        d_c_dot = d_c_dot.to(states)
        terms = [(self.alpha, d_c_dot)]
        if attentive:
            d_alpha_dot = strip.share * (strip.dots(states_dot, self.d_c) + strip.dots(states, d_c_dot))
            result["attention"] = d_alpha_dot @ states + self.d_alpha @ states_dot
            terms += [(alpha_dot, self.d_c), (d_alpha_dot, self.attention), (self.d_alpha, attention_dot)]
        result |= self.encoder.gradient_dot(strip.spread(terms))
        return {name: each.to(self.head.d_c) for name, each in result.items()}


@dataclass(frozen=True)
class AdaptedTcn(AdaptedNetwork):
    """An adapted network that scores its queries on a strip too."""

    @torch.no_grad()
    def scores(self, texts: Sequence[str]) -> np.ndarray:
        weights = self.history[-1]
        strip = Strip(self.method.tokens(self.network, texts))
        states = states_of(strip, weights)
        c = strip.weighted_sums(states, _alpha(strip, states, weights)).to(self.network.word_mean)
        return probabilities(classify(c, weights, self.method.scale), self.multi_label).numpy()
