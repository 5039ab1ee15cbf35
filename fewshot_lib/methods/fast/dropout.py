"""Dropout for a TCN that takes many steps: its masks are read from one long mask, and not drawn anew.

Which values are dropped decides a run's score. So a change to any number here needs a new `revision` of
every method on a TCN.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor

from fewshot_lib.methods.training import seeded
from fewshot_lib.models.attentive import AttentiveNetwork
from fewshot_lib.models.encoders import TCN, Dropout
from fewshot_lib.models.tokens import Tokens

_PLACES = 2**17  # At which a mask may start.
_GAP = 6  # Rows of the long mask that are passed over before each document.


@contextmanager
def reusing_masks(network: AttentiveNetwork) -> Iterator[None]:
    """Inside this block a TCN on a CPU reads its masks. Other encoders, and a GPU, go on drawing theirs."""
    encoder = network.encoder
    if not isinstance(encoder, TCN):
        yield
        return
    plain, reused = encoder.dropout, _ReusedDropout(encoder.dropout.rate)
    encoder.dropout = reused.train(plain.training)
    try:
        with encoder.register_forward_pre_hook(lambda _, inputs: reused.lay_out(*inputs)):
            yield
    finally:
        encoder.dropout = plain.train(reused.training)


class _ReusedDropout(Dropout):
    def lay_out(self, tokens: Tokens) -> None:
        """Give each token that the encoder is about to read a row of the long mask."""
        self.row_of_token = tokens.index + _GAP * (tokens.document + 1)

    def mask(self, values: Tensor) -> Tensor:
        """[M, H], from a random place in the long mask."""
        width = values.shape[1]
        size = (int(self.row_of_token[-1]) + 1) * width
        start = int(torch.randint(_PLACES, ()))
        rows = _long_mask(size.bit_length(), self.rate, values.dtype)[start : start + size].view(-1, width)
        return rows.index_select(0, self.row_of_token)


@cache
def _long_mask(bits: int, rate: float, dtype: torch.dtype) -> Tensor:
    """A longer one begins with a shorter one."""
    with seeded("dropout"):
        return Dropout(rate).mask(torch.empty(2**bits + _PLACES, dtype=dtype))
