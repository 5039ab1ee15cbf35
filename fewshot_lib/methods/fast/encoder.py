"""Equation 1 for the TCN, on a strip, with its gradient and curvature by the chain rule written out.

Autograd spends most of its time passing over memory, and here each step makes as few passes as it can.
A name `d_x` is the gradient of the loss for x. A name `x_dot` is how fast x changes as the weights move in
some direction.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.methods.fast.strip import Strip
from fewshot_lib.methods.network import NetworkMethod
from fewshot_lib.methods.training import seeded
from fewshot_lib.models.attentive import AttentiveNetwork, Weights
from fewshot_lib.models.encoders import SLOPE, Dropout
from fewshot_lib.models.tokens import Tokens

NAMES = ("encoder.first.weight", "encoder.first.bias", "encoder.second.weight", "encoder.second.bias")
_MASK_PLACES = 2**17


def is_written_out(method: NetworkMethod, network: AttentiveNetwork) -> bool:
    """Whether this file serves a method. Other encoders, and a GPU, are left to autograd."""
    return method.encoder == "tcn" and network.word_mean.is_cpu


def states_of(strip: Strip, weights: Weights) -> Tensor:
    """[L, H], with no dropout and no gradient."""
    first, first_bias, second, second_bias = _layers(weights, strip)
    phrases = F.leaky_relu_(strip.first_layer(first, first_bias), SLOPE)
    return F.leaky_relu_(strip.second_layer(phrases, second, second_bias), SLOPE)


class EncoderPass:
    """The `states` [L, H] at some weights, and what their derivatives need. Use it without autograd."""

    def __init__(self, strip: Strip, weights: Weights, dropout: float) -> None:
        self.strip = strip
        first, first_bias, self.second, second_bias = _layers(weights, strip)
        self.phrases = strip.first_layer(first, first_bias)
        self.first_gate = _activate(self.phrases, dropout)
        self.states = strip.second_layer(self.phrases, self.second, second_bias)
        self.second_gate = _activate(self.states, dropout)

    def gradient(self, d_states: Tensor) -> dict[str, Tensor]:
        """Of the encoder's weights. It overwrites `d_states`."""
        self.d_second = d_states.mul_(self.second_gate)
        d_kernel = self.strip.second_kernel_gradient(self.phrases, self.d_second)
        d_phrases = self.strip.second_layer_backwards(self.d_second, self.second)
        return self._by_name(d_phrases, d_kernel, self.d_second)

    def states_dot(self, direction: Weights) -> Tensor:
        """The product rule. The gates are constants, as a leaky ReLU is straight on each side of zero."""
        strip = self.strip
        first_dot, first_bias_dot, self.second_dot, second_bias_dot = _layers(direction, strip)
        self.phrases_dot = strip.first_layer(first_dot, first_bias_dot).mul_(self.first_gate)
        states_dot = strip.second_layer(self.phrases, self.second_dot, second_bias_dot)
        return states_dot.add_(strip.second_layer(self.phrases_dot, self.second)).mul_(self.second_gate)

    def gradient_dot(self, d_states_dot: Tensor) -> dict[str, Tensor]:
        """The product rule for each line of `gradient`. Call that first, and then `states_dot`."""
        strip = self.strip
        d_second_dot = d_states_dot.mul_(self.second_gate)
        d_kernel_dot = strip.second_kernel_gradient(self.phrases_dot, self.d_second)
        d_kernel_dot += strip.second_kernel_gradient(self.phrases, d_second_dot)
        d_phrases_dot = strip.second_layer_backwards(d_second_dot, self.second)
        d_phrases_dot += strip.second_layer_backwards(self.d_second, self.second_dot)
        return self._by_name(d_phrases_dot, d_kernel_dot, d_second_dot)

    def _by_name(self, d_phrases: Tensor, d_kernel: Tensor, d_second: Tensor) -> dict[str, Tensor]:
        of_first_layer = self.strip.first_layer_gradients(d_phrases.mul_(self.first_gate))
        return dict(zip(NAMES, (*of_first_layer, d_kernel, d_second.sum(0)), strict=True))


def encode(method: NetworkMethod, network: AttentiveNetwork, tokens: Tokens) -> Tensor:
    """What `network.encoder(tokens)` gives, [M, H]. Autograd can take its gradient, but no second one."""
    if not is_written_out(method, network):
        return network.encoder(tokens)
    strip, weights = Strip(tokens), dict(network.named_parameters())
    if not network.training and not torch.is_grad_enabled():
        return states_of(strip, weights).index_select(0, strip.row_of_token)
    dropout = method.dropout if network.training else 0
    return _Encode.apply(strip, dropout, *(weights[name] for name in NAMES))


class _Encode(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, strip: Strip, dropout: float, *weights: Tensor) -> Tensor:
        ctx.encoder = EncoderPass(strip, dict(zip(NAMES, weights, strict=True)), dropout)
        return ctx.encoder.states.index_select(0, strip.row_of_token)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        encoder: EncoderPass = ctx.encoder
        d_states = torch.zeros_like(encoder.states).index_copy_(0, encoder.strip.row_of_token, *gradients)
        return None, None, *encoder.gradient(d_states).values()


def _layers(weights: Weights, strip: Strip) -> list[Tensor]:
    return [weights[name].to(strip.dtype) for name in NAMES]


def _activate(values: Tensor, dropout: float) -> Tensor:
    """Dropout and the leaky ReLU, in place. Returns the gate: the factor by which each value changed."""
    masks = _long_mask(values.numel().bit_length(), dropout, values.dtype)
    start = int(torch.randint(_MASK_PLACES, ())) if dropout else 0
    mask = masks[start : start + values.numel()].view_as(values)
    gate = torch.ops.aten.leaky_relu_backward(mask, values, SLOPE, False)
    values.mul_(gate)
    return gate


@cache
def _long_mask(bits: int, rate: float, dtype: torch.dtype) -> Tensor:
    """Each mask of dropout is read from a random place in this one, because drawing it anew is slow."""
    with seeded("dropout"):
        return Dropout(rate)(torch.ones(2**bits + _MASK_PLACES, dtype=dtype))
