"""The linear steps of the TCN network and their transposes, on documents that are laid out once.

L counts the rows of the strip, V the distinct words, D the documents and H the features.
"""

from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.models.row_sums import RowSums
from fewshot_lib.models.tokens import DILATION, Tokens

_GAP = 2 * DILATION  # As far as the second convolution looks back.


def rounded_up(count: int) -> int:
    """To one of 16 sizes in each doubling. The matrix library compiles a routine for every new shape."""
    step = max(8, 2 ** (count.bit_length() - 5))
    return -(-count // step) * step


class Strip:
    """Documents end to end, with blank rows before each, so that one convolution serves them all."""

    def __init__(self, tokens: Tokens) -> None:
        self.dtype = tokens.vectors.dtype
        self.documents, words = len(tokens.lengths), len(tokens.vectors)
        self.rows = rounded_up(len(tokens.words) + _GAP * self.documents)
        self.vectors = F.pad(tokens.vectors, (0, 0, 0, rounded_up(words) - words))

        row_of_token = self.row_of_token = torch.arange(len(tokens.words)) + _GAP * (tokens.document + 1)
        taps = tokens.word_taps
        self.taps = RowSums(taps.sources, row_of_token[taps.targets], 3 * len(self.vectors), self.rows)
        self.first_rows = row_of_token[tokens.position == 0] - _GAP
        self.every_row = torch.arange(self.rows)
        self.document = torch.bucketize(self.every_row, self.first_rows, right=True) - 1  # [L]
        self.share = torch.zeros(
            self.rows, dtype=self.dtype
        )  # [L]: 1 / its document's length, or 0 if blank.
        self.share[row_of_token] = (1 / tokens.lengths.double()).to(self.dtype)[tokens.document]

    def first_layer(self, kernel: Tensor, bias: Tensor) -> Tensor:
        """The convolution of the word vectors [L, H], with a kernel [in, 3, H]. Blank rows are zero."""
        products = (self.vectors @ kernel.flatten(1)).unflatten(1, (3, -1))  # [V, 3, H]
        products[:, 2] += bias  # Every word has its own last tap, and a blank row has none.
        return self.taps.add_up(products.flatten(0, 1))

    def first_layer_gradients(self, d_outputs: Tensor) -> tuple[Tensor, Tensor]:
        """Of the kernel and of the bias."""
        d_products = self.taps.transposed.add_up(d_outputs).unflatten(0, (-1, 3))
        return (self.vectors.T @ d_products.flatten(1)).unflatten(1, (3, -1)), d_products[:, 2].sum(0)

    def second_layer(self, inputs: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
        """The dilated convolution, from [L, H] to [L, H]."""
        return _convolve(inputs, kernel.permute(2, 0, 1), bias)[: self.rows]

    def second_layer_backwards(self, d_outputs: Tensor, kernel: Tensor) -> Tensor:
        """The gradient of its inputs: a convolution that looks forwards."""
        return _convolve(d_outputs, kernel.flip(1).permute(0, 2, 1))[_GAP:]

    def second_kernel_gradient(self, inputs: Tensor, d_outputs: Tensor) -> Tensor:
        seen = (inputs[tap * DILATION :][: self.rows - _GAP] for tap in range(3))
        return torch.stack([each.T @ d_outputs[_GAP:] for each in seen], dim=1)

    def weighted_sums(self, rows: Tensor, amounts: Tensor) -> Tensor:
        """Each document's sum [D, H] of the `rows` [L, H], each times its amount."""
        return F.embedding_bag(self.every_row, rows, self.first_rows, mode="sum", per_sample_weights=amounts)

    def dots(self, rows: Tensor, vectors: Tensor) -> Tensor:
        """[L]: the dot product of each of the `rows` with its own document's vector [D, H]."""
        return (rows @ vectors.T).gather(1, self.document[:, None])[:, 0]

    def spread(self, terms: list[tuple[Tensor, Tensor]]) -> Tensor:
        """[L, H]: a sum of amounts [L] times vectors, in one pass. A vector is [D, H], or [H] for all."""
        table = torch.cat([vectors.expand(self.documents, -1) for _, vectors in terms])
        amounts = torch.stack([amounts for amounts, _ in terms], dim=1)
        places = self._places[:, : len(terms)].contiguous()
        return F.embedding_bag(places, table, mode="sum", per_sample_weights=amounts)

    @cached_property
    def _places(self) -> Tensor:
        """[L, 4]: where each row's document is, in up to four tables [D, H] that are laid end to end."""
        return self.document[:, None] + self.documents * torch.arange(4)


def _convolve(rows: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    """From [L, in] to [L + gap, out], with a dilated kernel [out, in, 3] and zeros beyond both ends."""
    image = rows[None, None].permute(0, 3, 1, 2)  # One line of pixels, channels last: it needs no copy.
    kernel = kernel[:, :, None].contiguous(memory_format=torch.channels_last)
    return F.conv2d(image, kernel, bias, padding=(0, _GAP), dilation=(1, DILATION))[0, :, 0].T
