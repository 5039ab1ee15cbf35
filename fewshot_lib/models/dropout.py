"""Dropout whose masks are read from one long mask, at random places, and not drawn anew.

On a CPU `nn.Dropout` takes twice as long as the convolution before it. And a GPU has other random numbers,
but here it drops the very values that a CPU drops, so the two differ only in their rounding.

Which values are dropped decides a run's score. So a change to any number here needs a new `revision` of
the hybrid network.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

PLACES = 2**17  # At which a mask may start.


class Dropout(nn.Module):
    """It works in place. Torch's seed decides the masks."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return values
        place = int(torch.randint(PLACES, ()))
        return values.mul_(self.masks(values.numel(), like=values)[place].view(values.shape))

    def masks(self, size: int, like: Tensor) -> Tensor:
        """[places, size], the mask at each place. A factor is 0, or what keeps the mean as it was."""
        return _long_mask(size.bit_length(), self.rate, like.dtype, like.device).unfold(0, size, 1)


@cache
def _long_mask(bits: int, rate: float, dtype: torch.dtype, device: torch.device) -> Tensor:
    """A longer one begins with a shorter one."""
    kept = np.random.default_rng(0).random(2**bits + PLACES, dtype=np.float32) >= rate
    return torch.from_numpy(kept).to(device, dtype) / (1 - rate)
