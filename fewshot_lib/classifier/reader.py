"""How the classifier reads a text whole: it cuts it into pieces that the encoder can hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from statistics import median
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.classifier.pieces import SHORT_TEXT, even_cuts, sentence_cuts
from fewshot_lib.models.sentence import Piece, SentenceEncoder, Tokenized

MAX_TOKENS = 128  # Of a piece.


@dataclass(frozen=True, eq=False)
class EncodedPieces:
    """Some texts, piece by piece. H is the width of the encoder's states."""

    top: Tensor  # [pieces, ·]: the encoder's own vector, which is usually the mean of the top layer's states
    middle: Tensor  # [pieces, H]: the mean state in a middle layer. Both have unit length.
    states: list[Tensor]  # For each piece, [tokens, H]: the top layer's, in half precision
    owners: Tensor  # [pieces]: the position of each piece's text
    unreadable: Tensor  # [texts]: whether the encoder knows under half of a text's tokens

    @property
    def lengths(self) -> Tensor:
        """[pieces], in tokens."""
        return torch.tensor([len(states) for states in self.states], dtype=torch.float)

    def take(self, positions: np.ndarray) -> "EncodedPieces":
        """Some of the texts, whose positions are in rising order."""
        chosen = torch.from_numpy(positions)
        kept = torch.isin(self.owners, chosen)
        owners = torch.searchsorted(chosen, self.owners[kept])
        states = list(compress(self.states, kept.tolist()))
        return EncodedPieces(self.top[kept], self.middle[kept], states, owners, self.unreadable[chosen])

    def __add__(self, other: "EncodedPieces") -> "EncodedPieces":
        return EncodedPieces(
            torch.cat([self.top, other.top]),
            torch.cat([self.middle, other.middle]),
            self.states + other.states,
            torch.cat([self.owners, other.owners + len(self.unreadable)]),
            torch.cat([self.unreadable, other.unreadable]),
        )


@dataclass(frozen=True)
class Reader:
    """It cuts a long text into sentences if `by_sentence`, and else into pieces as long as can be."""

    encoder: SentenceEncoder
    by_sentence: bool = False

    @classmethod
    def of(cls, name: str, device: str) -> Self:
        return cls(SentenceEncoder(name, device, MAX_TOKENS))

    def suited_to(self, examples: Sequence[str]) -> Self:
        """A reader whose pieces are like the examples: sentences if those are short, or there are none."""
        are_short = not examples or median(map(len, self.encoder.starts(examples))) <= SHORT_TEXT
        return replace(self, by_sentence=are_short)

    def pieces(self, texts: Sequence[str]) -> list[list[Piece]]:
        """Each text's pieces. A short text is one."""
        return [
            [self.encoder.piece(tokens.ids[start:end]) for start, end in pairwise(self._cuts(text, tokens))]
            for text, tokens in zip(texts, self.encoder.tokenize(texts), strict=True)
        ]

    def words(self, text: str) -> list[tuple[str, list[int]]]:
        """Each word of a text, with its tokens' positions among those of all its pieces, end to end."""
        [tokens] = self.encoder.tokenize([text])
        return self.encoder.words(text, self._cuts(text, tokens))

    def _cuts(self, text: str, tokens: Tokenized) -> list[int]:
        room = self.encoder.room
        return sentence_cuts(text, tokens.spans, room) if self.by_sentence else even_cuts(tokens.spans, room)

    def read(self, texts: Sequence[str]) -> EncodedPieces:
        pieces_of_texts = self.pieces(texts)
        encoded = self.encoder.encode([piece for own in pieces_of_texts for piece in own])
        return EncodedPieces(
            torch.stack([each.vector for each in encoded]),
            F.normalize(torch.stack([middle_layer(each.layers) for each in encoded])),
            [each.states for each in encoded],
            torch.tensor([i for i, own in enumerate(pieces_of_texts) for _ in own]),
            torch.tensor([self.is_unreadable(own) for own in pieces_of_texts]),
        )

    def is_unreadable(self, pieces: list[Piece]) -> bool:
        unknown = sum(piece.count(self.encoder.model.tokenizer.unk_token_id) for piece in pieces)
        return 2 * unknown > sum(len(piece) - len(self.encoder.piece([])) for piece in pieces)


def middle_layer(layers: Sequence[Tensor] | Tensor) -> Tensor:
    """The first of the `layers` is the embeddings'."""
    return layers[(len(layers) + 1) // 2]
