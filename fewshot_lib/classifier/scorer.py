"""From messages to a raw score for each label: attention over a text's pieces, and then a linear head."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fewshot_lib.classifier.reader import Message
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.models.tokenizer import Piece

_SHARPNESS_OVER_PIECES = 30.0  # Chosen on validation sets.


@dataclass(frozen=True, eq=False)
class Outputs:
    raw: np.ndarray  # [texts, columns]: not yet probabilities
    nearness: np.ndarray  # [texts]: the cosine to the nearest label's prototype


@dataclass(frozen=True, eq=False)
class Scorer:
    """`weights` holds prototypes [N, D], head [D, N], word_head [stems, N] and bias [N]."""

    embed: Callable[[Sequence[Piece]], np.ndarray]  # It gives [pieces, D], at unit length.
    lexicon: Lexicon
    columns: dict[str, int]  # The row of `word_head` for each word stem.
    weights: dict[str, np.ndarray]
    any_piece: bool  # Whether each piece may add a label of its own.

    def outputs(self, messages: Sequence[Message]) -> Outputs:
        weights, of_pieces = self.weights, self.embed(pieces_of(messages))
        vectors = pool(of_pieces, messages, piece_attention(of_pieces, weights["prototypes"]))
        from_encoder = vectors @ weights["head"]
        if self.any_piece:
            best_piece = np.maximum.reduceat(of_pieces @ weights["head"], _first_pieces(messages))
            from_encoder = np.maximum(from_encoder, best_piece)
        from_words = np.stack([self._from_words(message.text) for message in messages])
        nearness = (vectors @ weights["prototypes"].T).max(axis=1)
        return Outputs(from_encoder + from_words + weights["bias"], nearness)

    def _from_words(self, text: str) -> np.ndarray:
        known = {
            self.columns[s]: weight for s, weight in self.lexicon.weights(text).items() if s in self.columns
        }
        return np.array(list(known.values()), np.float32) @ self.weights["word_head"][list(known)]


def pieces_of(messages: Sequence[Message]) -> list[Piece]:
    return [piece for message in messages for piece in message.pieces]


def piece_attention(vectors: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """[pieces]. A piece counts more the more it points at one label, so a greeting counts for little."""
    keys = prototypes - prototypes.mean(axis=0)
    return np.exp(_SHARPNESS_OVER_PIECES * (vectors @ keys.T).max(axis=1).astype(float))


def pool(vectors: np.ndarray, messages: Sequence[Message], attention: np.ndarray | float = 1.0) -> np.ndarray:
    """From the pieces' vectors to the texts', at unit length. A piece counts by its length and attention."""
    weights = attention * np.array([len(piece) for piece in pieces_of(messages)])
    sums = np.add.reduceat(weights[:, None] * vectors, _first_pieces(messages))
    return unit(sums).astype(np.float32)


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)


def _first_pieces(messages: Sequence[Message]) -> np.ndarray:
    return np.cumsum([0, *(len(message.pieces) for message in messages[:-1])])
