"""From texts to a raw score for each label: attention over tokens and over pieces, then a linear head."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.classifier.examples import WeightedExamples
from fewshot_lib.classifier.reader import EncodedPieces, Reader, middle_layer
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.methods.sentence.heads import (
    RIDGE_PENALTY,
    logistic_head,
    ridge_head,
    ridge_kernel,
    sparse_product,
    stem_terms,
)
from fewshot_lib.models.sentence import Piece
from fewshot_lib.models.token_attention import attention_keys, best_match, whiten

# All chosen on validation sets.
_SHARPNESS_OVER_PIECES = 30.0
_SHARPNESS_OVER_TOKENS = 10.0
_SHRINKAGE = 2.0
_PROTOTYPES = 20.0  # Puts their cosines on the scale of the logistic regression's logits.


@dataclass(frozen=True, eq=False)
class Outputs:
    raw: Tensor  # [texts, columns]: not yet probabilities
    nearness: Tensor  # [texts]: the cosine to the nearest label's prototype
    unreadable: Tensor  # [texts]


@dataclass(frozen=True, eq=False)
class Scorer:
    """`weights` holds origin [H], prototypes [N, 2H], the head, and perhaps token_keys [N, H].

    `columns` numbers the word stems.
    """

    reader: Reader
    lexicon: Lexicon
    columns: dict[str, int]
    weights: dict[str, Tensor]
    several: bool  # Whether a text may have several labels.

    @classmethod
    def fit(
        cls, reader: Reader, support: WeightedExamples, encoded: EncodedPieces, several: bool
    ) -> "Scorer":
        """`encoded` has the support's texts, as that reader read them."""
        targets = torch.from_numpy(support.targets)
        weights = {"origin": encoded.middle.mean(dim=0)}
        evenly = _pool(_piece_vectors(encoded, weights), encoded.lengths, encoded)
        weights["prototypes"] = F.normalize(targets.T @ evenly)
        # In a short text with one label, every word counts.
        if (several or not reader.by_sentence) and reader.encoder.pools_by_mean:
            weights["token_keys"] = _SHARPNESS_OVER_TOKENS * attention_keys(plain_vectors(encoded), targets)
        lexicon = Lexicon.of(support.texts)
        columns = lexicon.columns(support.texts)
        vectors, words = _text_vectors(encoded, weights), lexicon.matrix(support.texts, columns)
        weights |= _fit_head(vectors, encoded.top.shape[1], words, support, several)
        return cls(reader, lexicon, columns, weights, several)

    def outputs(self, texts: Sequence[str], encoded: EncodedPieces | None = None) -> Outputs:
        encoded, weights = encoded or self.reader.read(texts), self.weights
        vectors = _text_vectors(encoded, weights)
        from_words = sparse_product(self.lexicon.matrix(texts, self.columns), weights["word_head"])
        from_encoder = vectors @ weights["head"]
        if self.several and self.reader.by_sentence:  # Each sentence may add a label.
            of_pieces = _piece_vectors(encoded, weights) @ weights["head"]
            owners = encoded.owners[:, None].expand_as(of_pieces)
            from_encoder = from_encoder.scatter_reduce(0, owners, of_pieces, "amax")
        raw = from_encoder + from_words + weights["bias"]
        return Outputs(raw, (vectors @ weights["prototypes"].T).amax(dim=1), encoded.unreadable)

    @torch.no_grad()
    def word_terms(self, text: str) -> tuple[list[str], Tensor]:
        """The words of a text, and what each adds to each raw score: [words, N].

        The scores are linear in the tokens' states, so the terms add up to them, but for the share of the
        marks at a piece's start and end, and of an encoder's vector that is no mean of its tokens.
        """
        encoded, weights = self.reader.read([text]), self.weights
        vectors = _piece_vectors(encoded, weights)
        attention = _piece_attention(vectors, encoded, weights)
        shares = attention / (attention @ vectors).norm()

        [pieces] = self.reader.pieces([text])
        tokens = [share * self._token_vectors(piece) for piece, share in zip(pieces, shares, strict=True)]
        token_terms = torch.cat(tokens) @ weights["head"]

        words = self.reader.words(text)
        spellings = [word for word, _ in words]
        terms = stem_terms(text, spellings, self.lexicon, self.columns, weights["word_head"])
        for row, (_, positions) in zip(terms, words, strict=True):
            row += token_terms[positions].sum(dim=0)
        return spellings, terms

    def _token_vectors(self, piece: Piece) -> Tensor:
        """[tokens, 2H]: rows that add up to the piece's vector."""
        [vector], layers = self.reader.encoder.forward([piece])
        [top], [middle] = layers[-1].cpu(), middle_layer(layers).cpu()
        if "token_keys" in self.weights:
            top = best_match(top, self.weights["token_keys"]).softmax(dim=0)[:, None] * top
        if not self.reader.encoder.pools_by_mean:
            top = torch.zeros(len(piece), len(vector))
        middle = _as_shares(middle) - self.weights["origin"] / len(piece)
        return torch.cat([_as_shares(top), _as_shares(middle)], dim=1) / 2**0.5


def _fit_head(
    vectors: Tensor, top_width: int, words: Any, support: WeightedExamples, several: bool
) -> dict[str, Tensor]:
    """With several labels, ridge regression. With one, logistic regression plus prototypes, which err apart.

    The regressions see only the top layer's part of each vector, brought back to unit length.
    """
    targets, weights = torch.from_numpy(support.targets), torch.from_numpy(support.weights)
    top = 2**0.5 * vectors[:, :top_width]
    if several:
        coefficients = torch.linalg.solve(
            ridge_kernel(top, words) + torch.diag(RIDGE_PENALTY / weights), targets
        )
        fitted = ridge_head(top, words, coefficients)
    else:
        fitted = logistic_head(top, words, targets, weights, iterations=60)
    head = F.pad(2**0.5 * fitted["head"], (0, 0, 0, vectors.shape[1] - top_width))
    if not several:
        head = head + _PROTOTYPES * _whitened_prototypes(vectors, targets, weights)
    return fitted | {"head": head.contiguous()}


def _whitened_prototypes(vectors: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """[2H, N]: cosines to the labels' means, discounting the directions in which texts of a label differ."""
    metric = whiten(vectors, targets, _SHRINKAGE)
    whitened = vectors @ metric
    prototypes = F.normalize((weights[:, None] * targets).T @ F.normalize(whitened))
    # Dividing by the usual length, not each text's own, keeps the head linear.
    return metric @ prototypes.T / whitened.norm(dim=1).mean()


def _as_shares(rows: Tensor) -> Tensor:
    """The rows, scaled so that their sum has unit length."""
    return rows / rows.sum(dim=0).norm().clamp(min=1e-12)


def _piece_vectors(encoded: EncodedPieces, weights: Mapping[str, Tensor]) -> Tensor:
    """[pieces, 2H], at unit length. The middle layer keeps detail that the top one has smoothed away.

    Its states all point much the same way, so they are measured from their mean, the `origin`.
    """
    top, middle = encoded.top, encoded.middle
    if "token_keys" in weights:
        states = (own.float() for own in encoded.states)
        attended = [best_match(own, weights["token_keys"]).softmax(dim=0) @ own for own in states]
        top = F.normalize(torch.stack(attended))
    return torch.cat([top, F.normalize(middle - weights["origin"])], dim=1) / 2**0.5


def _piece_attention(vectors: Tensor, encoded: EncodedPieces, weights: Mapping[str, Tensor]) -> Tensor:
    """[pieces]. A piece counts more the more it points at one label, so a greeting counts for little."""
    keys = weights["prototypes"] - weights["prototypes"].mean(dim=0)
    return torch.exp(_SHARPNESS_OVER_PIECES * (vectors @ keys.T).amax(dim=1)) * encoded.lengths


def _pool(vectors: Tensor, attention: Tensor, encoded: EncodedPieces) -> Tensor:
    sums = torch.zeros(len(encoded.unreadable), vectors.shape[1])
    return F.normalize(sums.index_add(0, encoded.owners, attention[:, None] * vectors))


def _text_vectors(encoded: EncodedPieces, weights: Mapping[str, Tensor]) -> Tensor:
    """[texts, 2H], at unit length."""
    vectors = _piece_vectors(encoded, weights)
    return _pool(vectors, _piece_attention(vectors, encoded, weights), encoded)


def plain_vectors(encoded: EncodedPieces) -> Tensor:
    """[texts, H]: each text's mean of the encoder's own vectors, at unit length. It needs no labels."""
    return _pool(encoded.top, encoded.lengths, encoded)
