"""Multiplying by a sparse matrix of ones: the one operation behind convolution taps, pooling and padding."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F


@dataclass(frozen=True, eq=False)
class RowSums:
    """Adds input row `sources[i]` into output row `targets[i]`, for each i. `targets` must be sorted.

    Its gradient is the same operation with the two swapped, so derivatives of any order are as fast as the
    sum itself. `index_select` and `index_add` would pass over the memory several times for each.
    """

    sources: Tensor
    targets: Tensor
    inputs: int  # The number of rows that go in.
    outputs: int  # The number that come out.

    @cached_property
    def offsets(self) -> Tensor:
        """[outputs], where each output row's run of `sources` begins."""
        counts = self.targets.new_zeros(self.outputs).scatter_add_(
            0, self.targets, torch.ones_like(self.targets)
        )
        return counts.cumsum(0) - counts

    @cached_property
    def transposed(self) -> "RowSums":
        """The sums that carry a gradient back, from the outputs to the inputs."""
        sources, order = self.sources.sort(stable=True)
        return RowSums(self.targets[order], sources, self.outputs, self.inputs)

    def __call__(self, rows: Tensor) -> Tensor:
        """[inputs, H] → [outputs, H]."""
        return _Sum.apply(rows, self)

    def add_up(self, rows: Tensor) -> Tensor:
        """The same sums, with no gradient."""
        return F.embedding_bag(self.sources, rows.detach().contiguous(), self.offsets, mode="sum")


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, sums: RowSums) -> Tensor:
        ctx.sums = sums
        return sums.add_up(rows)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.sums.transposed(*gradients), None
