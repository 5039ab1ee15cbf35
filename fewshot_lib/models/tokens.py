"""A batch of documents as the networks read it: word after word, with no padding."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from fewshot_lib.data.vectors import WordVectors
from fewshot_lib.models.row_sums import RowSums

Arithmetic = Literal["float32", "bfloat16"]
DILATION = 3  # Of the TCN's second convolution.


@dataclass(frozen=True, eq=False)
class Tokens:
    """D documents laid end to end, M tokens in all, made of V distinct words."""

    vectors: Tensor  # [V, E]
    words: Tensor  # [M], each token's row of `vectors`
    lengths: Tensor  # [D]

    @classmethod
    def of(cls, texts: Sequence[str], vectors: WordVectors, max_tokens: int, origin: Tensor) -> "Tokens":
        """Look up the first words of each text, and measure their vectors from `origin` [E]."""
        documents = [vectors.rows(text)[:max_tokens] for text in texts]
        rows, words = np.unique(np.concatenate(documents), return_inverse=True)
        return cls(
            torch.from_numpy(vectors.table[rows]).to(origin) - origin,
            torch.as_tensor(words, device=origin.device),
            torch.tensor([len(document) for document in documents], device=origin.device),
        )

    def in_bfloat16(self) -> "Tokens":
        """The tokens with 16 bits a value. Encoders follow suit."""
        return replace(self, vectors=self.vectors.bfloat16())

    @cached_property
    def index(self) -> Tensor:
        """[M], each token's place among all."""
        return torch.arange(len(self.words), device=self.words.device)

    @cached_property
    def _starts(self) -> Tensor:
        return self.lengths.cumsum(0) - self.lengths

    @cached_property
    def document(self) -> Tensor:
        """[M], the document that each token is in."""
        return torch.repeat_interleave(self.lengths, output_size=len(self.words))

    @cached_property
    def position(self) -> Tensor:
        """[M], each token's place in its document."""
        return self.index - self._starts[self.document]

    @cached_property
    def mirror(self) -> Tensor:
        """[M], the order of tokens that reverses each document."""
        return self.index + self.lengths[self.document] - 1 - 2 * self.position

    def _taps(self, rows: Tensor, count: int, dilation: int) -> RowSums:
        """Sums, for token t, taps 0, 1 and 2 of the `rows` of tokens t − 2d, t − d and t in its document."""
        back = torch.arange(2 * dilation, -1, -dilation, device=rows.device)
        token, tap = (self.position[:, None] >= back).nonzero(as_tuple=True)
        return RowSums(3 * rows[token - back[tap]] + tap, token.contiguous(), 3 * count, len(self.words))

    @cached_property
    def word_taps(self) -> RowSums:
        """[3V, H] → [M, H], with dilation 1."""
        return self._taps(self.words, len(self.vectors), dilation=1)

    @cached_property
    def dilated_taps(self) -> RowSums:
        """[3M, H] → [M, H], with dilation 3."""
        return self._taps(self.index, len(self.words), dilation=DILATION)

    @cached_property
    def _totals(self) -> RowSums:
        return RowSums(self.index, self.document, len(self.words), len(self.lengths))

    def mean(self, values: Tensor) -> Tensor:
        """Average [M, H] over each document, to [D, H]."""
        return self._totals(values) / self.lengths[:, None]

    def pad(self, values: Tensor, documents: Tensor | slice = slice(None)) -> Tensor:
        """Spread [M, H] into [D, T, H], with zeros after the end of each of the `documents`."""
        lengths = self.lengths[documents]
        longest = int(lengths.max())
        row, place = (self.index[:longest] < lengths[:, None]).nonzero(as_tuple=True)
        spread = RowSums(
            self._starts[documents][row] + place, row * longest + place, len(values), len(lengths) * longest
        )
        return spread(values).unflatten(0, (-1, longest))
