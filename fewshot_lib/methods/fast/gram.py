"""Equation 2 as c = G θ_ATT / T, where G = SᵀS is the Gram matrix of a document's states S [T, H].

G is found once, for all inner steps. Autograd would add a whole matrix to the gradient of G for every use of
it, and spend most of a meta-step on that. Here each use only notes its two vectors, and one product at the
end turns the notes into the gradient of the states.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

type Product = Callable[[Tensor], Tensor]  # From R vectors θ for each document [D, R, H] to θ SᵀS [D, R, H].
type Notes = list[tuple[Tensor, Tensor]]  # For each use of G: its θ, and the gradient of its result.
_DOCUMENTS_AT_ONCE = 16  # So that the notes on them stay in the processor's cache.


def direct_product(states: Tensor) -> Product:
    """The plain form, for states [D, T, H]: each word's α, and then the sum of the states weighted by α.

    It has no second derivative, so it cannot serve the inner steps of meta-training.
    """
    return lambda theta: _DirectProduct.apply(theta, states)


def gram_product(states: Tensor) -> Product:
    """The same function, through G.

    A backward pass with `create_graph`, as in an inner step, reaches θ only. One without reaches the states.
    """
    gram = states.detach().mT @ states.detach()
    if not states.requires_grad:
        return lambda theta: theta @ gram
    notes: Notes = []
    anchor = _Anchor.apply(states, notes)
    return lambda theta: _NotedProduct.apply(anchor, theta, gram, notes)


class _DirectProduct(torch.autograd.Function):
    """θ SᵀS, with one product for the gradient of S, where autograd would make two and add them."""

    @staticmethod
    def forward(ctx: Any, theta: Tensor, states: Tensor) -> Tensor:
        alpha = theta @ states.mT
        ctx.save_for_backward(theta, states, alpha)
        return alpha @ states

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        theta, states, alpha = ctx.saved_tensors
        [gradient] = gradients
        d_alpha = gradient @ states.mT
        return d_alpha @ states, torch.cat([alpha, d_alpha], dim=1).mT @ torch.cat([gradient, theta], dim=1)


class _Anchor(torch.autograd.Function):
    """A scalar that every product depends on, so that its backward pass comes after all of theirs."""

    @staticmethod
    def forward(ctx: Any, states: Tensor, notes: Notes) -> Tensor:
        ctx.save_for_backward(states)
        ctx.notes = notes
        return states.new_zeros(())

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> tuple[Tensor, None]:
        [states] = ctx.saved_tensors
        d_states = torch.empty_like(states)
        for start in range(0, len(states), _DOCUMENTS_AT_ONCE):
            part = slice(start, start + _DOCUMENTS_AT_ONCE)
            thetas = [theta[part] for theta, _ in ctx.notes]
            gradients = [gradient[part] for _, gradient in ctx.notes]
            # The gradient of G plus its transpose, in one product.
            both_ways = torch.cat([*thetas, *gradients], dim=1).mT @ torch.cat([*gradients, *thetas], dim=1)
            torch.bmm(states[part], both_ways, out=d_states[part])
        ctx.notes.clear()
        return d_states, None


class _NotedProduct(torch.autograd.Function):
    """θ G, whose backward pass leaves a note in place of a gradient for G."""

    @staticmethod
    def forward(ctx: Any, anchor: Tensor, theta: Tensor, gram: Tensor, notes: Notes) -> Tensor:
        ctx.save_for_backward(anchor, theta, gram)
        ctx.notes = notes
        return theta @ gram

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor, None, None]:
        anchor, theta, gram = ctx.saved_tensors
        [gradient] = gradients
        if torch.is_grad_enabled():
            # An inner step. G is symmetric, so θ's gradient is one more use of it, and stays in the graph.
            return None, _NotedProduct.apply(anchor, gradient, gram, ctx.notes), None, None
        ctx.notes.append((theta.detach(), gradient))
        return torch.zeros_like(anchor), gradient @ gram, None, None
