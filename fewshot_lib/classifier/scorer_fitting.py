"""Fitting a scorer to a support set. All the constants were chosen on validation sets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.classifier.embedder import Embedder
from fewshot_lib.classifier.examples import WeightedExamples
from fewshot_lib.classifier.reader import Message
from fewshot_lib.classifier.scorer import Scorer, piece_attention, pieces_of, pool, unit
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.methods.sentence.heads import RIDGE_PENALTY, logistic_head, ridge_head, ridge_kernel
from fewshot_lib.models.token_attention import whiten


class _Mix(NamedTuple):
    """With one label a text: the weights of the two heads in a raw score, and the whitening's shrinkage."""

    logistic: float
    prototypes: float
    shrinkage: float


_USUAL = _Mix(logistic=1.0, prototypes=20.0, shrinkage=2.0)
_NARROW = _Mix(logistic=0.2, prototypes=10.0, shrinkage=20.0)


def fit_scorer(
    embedder: Embedder,
    support: WeightedExamples,
    messages: Sequence[Message],
    *,
    several: bool,
    by_sentence: bool,
    narrow: bool,
) -> Scorer:
    """`messages` has the support's texts, as they were read."""
    # In a short text with one label, every word counts.
    embedder = embedder.fitted(messages, support.targets, attends=several or not by_sentence, narrow=narrow)
    pieces = pieces_of(messages)
    evenly = Embedder(embedder.encoder, _without_keys(embedder), embedder.memory)(pieces)
    prototypes = unit(support.targets.T @ pool(evenly, messages))
    of_pieces = embedder(pieces)
    vectors = torch.from_numpy(pool(of_pieces, messages, piece_attention(of_pieces, prototypes)))

    texts = [message.text for message in messages]
    lexicon = Lexicon.of(texts)
    columns = lexicon.columns(texts)
    top_width = vectors.shape[1] - len(embedder.weights.get("origin", ()))
    head = _fit_head(vectors, top_width, lexicon.matrix(texts, columns), support, several)
    weights = {"prototypes": prototypes} | {name: tensor.numpy() for name, tensor in head.items()}
    return Scorer(embedder, lexicon, columns, weights, any_piece=several and by_sentence)


def _without_keys(embedder: Embedder) -> dict[str, Tensor]:
    return {name: weight for name, weight in embedder.weights.items() if name != "token_keys"}


def _fit_head(
    vectors: Tensor, top_width: int, words: Any, support: WeightedExamples, several: bool
) -> dict[str, Tensor]:
    """With several labels, ridge regression. With one, logistic regression plus prototypes, which err apart.

    The regressions see only the top layer's part of each vector, brought back to unit length.
    """
    targets, weights = torch.from_numpy(support.targets), torch.from_numpy(support.weights)
    narrow = top_width == vectors.shape[1]
    stretch = 1 if narrow else 2**0.5
    top = stretch * vectors[:, :top_width]
    padding = (0, 0, 0, vectors.shape[1] - top_width)
    if several:
        base = targets.mean(dim=0) * narrow  # Centred vectors cannot learn a constant.
        kernel = ridge_kernel(top, words) + torch.diag(RIDGE_PENALTY / weights)
        fitted = ridge_head(top, words, torch.linalg.solve(kernel, targets - base))
        return fitted | {"head": F.pad(stretch * fitted["head"], padding), "bias": base}
    mix = _NARROW if narrow else _USUAL
    fitted = logistic_head(top, words, targets, weights, iterations=60)
    head = mix.logistic * F.pad(stretch * fitted["head"], padding)
    head += mix.prototypes * _whitened_prototypes(vectors, targets, weights, mix.shrinkage)
    return fitted | {"head": head, "word_head": mix.logistic * fitted["word_head"]}


def _whitened_prototypes(vectors: Tensor, targets: Tensor, weights: Tensor, shrinkage: float) -> Tensor:
    """[D, N]: cosines to the labels' means, discounting the directions in which texts of a label differ."""
    metric = whiten(vectors, targets, shrinkage)
    whitened = vectors @ metric
    prototypes = F.normalize((weights[:, None] * targets).T @ F.normalize(whitened))
    # Dividing by the usual length, not each text's own, keeps the head linear.
    return metric @ prototypes.T / whitened.norm(dim=1).mean()
