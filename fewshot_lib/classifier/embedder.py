"""From a piece of text to the vector that the head sees. H is the width of the encoder's states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.classifier.reader import Message
from fewshot_lib.classifier.scorer import pieces_of, pool
from fewshot_lib.models.sentence import Encoded, SentenceEncoder
from fewshot_lib.models.token_attention import attention_keys, best_match
from fewshot_lib.models.tokenizer import Piece

WEIGHTS = ("top_origin", "origin", "token_keys")
_SHARPNESS_OVER_TOKENS = 10.0  # Chosen on validation sets.


@dataclass(frozen=True, eq=False)
class Embedder:
    """A piece's vector is the encoder's own, beside the mean state in a middle layer.

    The middle layer keeps detail that the top one has smoothed away. Its states all point much the same way,
    so they are measured from their mean, the weight `origin` [H]. With `token_keys` [N, H], attention over
    the top states takes the place of the encoder's vector. A narrow encoder does best with its own vector
    alone, measured from `top_origin`.
    """

    encoder: SentenceEncoder
    weights: Mapping[str, Tensor]
    memory: dict[Piece, Encoded] | None = None  # If it is given, no piece is encoded twice.

    def fitted(self, messages: Sequence[Message], targets: np.ndarray, attends: bool, narrow: bool) -> Self:
        if narrow:  # Every label weighs the same, or a common one's texts would all lie at the origin.
            taught = torch.from_numpy(targets[:, targets.any(axis=0)])
            centres = (taught / taught.sum(dim=0)).T @ torch.from_numpy(self.plain(messages))
            weights = {"top_origin": centres.mean(dim=0)}
        else:
            weights = {"origin": _unit_middles(self.encode(pieces_of(messages))).mean(dim=0)}
            if attends and self.encoder.pools_by_mean:
                keys = attention_keys(torch.from_numpy(self.plain(messages)), torch.from_numpy(targets))
                weights["token_keys"] = _SHARPNESS_OVER_TOKENS * keys
        return type(self)(self.encoder, weights, self.memory)

    def encode(self, pieces: Sequence[Piece]) -> list[Encoded]:
        memory = {} if self.memory is None else self.memory
        new = [piece for piece in pieces if piece not in memory]
        memory.update(zip(new, self.encoder.encode(new), strict=True))
        return [memory[piece] for piece in pieces]

    def plain(self, messages: Sequence[Message]) -> np.ndarray:
        """[texts, H]: each text's mean of the encoder's own vectors, at unit length. It needs no labels."""
        return pool(torch.stack([each.vector for each in self.encode(pieces_of(messages))]).numpy(), messages)

    def __call__(self, pieces: Sequence[Piece]) -> np.ndarray:
        """[pieces, D], at unit length."""
        encoded = self.encode(pieces)
        top = torch.stack([self._top(each.vector, each.states) for each in encoded])
        return self._joined(top, _unit_middles(encoded)).numpy()

    def from_ids(self, ids: Tensor) -> Tensor:
        """The same for pieces [B, T] of one length, in one graph that ONNX can hold."""
        vectors, layers = self.encoder.forward_ids(ids, torch.ones_like(ids))
        return self._joined(self._top(vectors, layers[-1]), F.normalize(middle_layer(layers).mean(dim=1)))

    def _top(self, vector: Tensor, states: Tensor) -> Tensor:
        if "token_keys" not in self.weights:
            return vector
        return F.normalize(self._attended(states.float()).sum(dim=-2), dim=-1)

    def _attended(self, states: Tensor) -> Tensor:
        return best_match(states, self.weights["token_keys"]).softmax(dim=-1)[..., None] * states

    def _joined(self, top: Tensor, middle: Tensor) -> Tensor:
        if "top_origin" in self.weights:
            return F.normalize(top - self.weights["top_origin"])
        return torch.cat([top, F.normalize(middle - self.weights["origin"])], dim=1) / 2**0.5

    @torch.no_grad()
    def token_shares(self, piece: Piece) -> np.ndarray:
        """[tokens, D]: rows that add up to the piece's vector, if the encoder's is a mean of its tokens."""
        [vector], layers = self.encoder.forward([piece])
        [top], [middle] = layers[-1].cpu(), middle_layer(layers).cpu()
        if not self.encoder.pools_by_mean:
            top = torch.zeros(len(piece), len(vector))
        elif "top_origin" in self.weights:
            top = _as_shares(top) - self.weights["top_origin"] / len(piece)
        elif "token_keys" in self.weights:
            top = self._attended(top)
        if "top_origin" in self.weights:
            return _as_shares(top).numpy()
        middle = _as_shares(middle) - self.weights["origin"] / len(piece)
        return (torch.cat([_as_shares(top), _as_shares(middle)], dim=1) / 2**0.5).numpy()


def middle_layer(layers: Sequence[Tensor] | Tensor) -> Tensor:
    """The first of the `layers` is the embeddings'."""
    return layers[(len(layers) + 1) // 2]


def _unit_middles(encoded: Sequence[Encoded]) -> Tensor:
    return F.normalize(torch.stack([middle_layer(each.layers) for each in encoded]))


def _as_shares(rows: Tensor) -> Tensor:
    """The rows, scaled so that their sum has unit length."""
    return rows / rows.sum(dim=0).norm().clamp(min=1e-12)
