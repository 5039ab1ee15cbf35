"""Heads that are linear in a text's vector and in its TF-IDF row.

Each is fitted to n examples' `vectors` [n, H] and sparse TF-IDF rows `words` [n, V], and returns the weights
`head` [H, N], `word_head` [V, N] and `bias` [N]. The constants were chosen on validation sets.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.methods.scoring import THRESHOLD
from fewshot_lib.models.attentive import probabilities

OUT_OF_REACH = 50  # Taken from a logit, this leaves it no chance to pass the threshold.
RIDGE_PENALTY = 0.03  # More loses second labels.
_RIDGE_WORDS = 0.5  # How much shared words count, beside the encoder's vectors.
_LOGISTIC_PENALTY = 0.01
_LOGISTIC_WORDS = 0.25


def ridge_kernel(vectors: Tensor, words: Any) -> Tensor:
    """[n, n]: how alike two examples are."""
    return vectors @ vectors.T + _RIDGE_WORDS * torch.from_numpy((words @ words.T).toarray())


def ridge_head(vectors: Tensor, words: Any, coefficients: Tensor) -> dict[str, Tensor]:
    """The weights that the `coefficients` [n, N] of a ridge regression on `ridge_kernel` stand for."""
    word_head = _RIDGE_WORDS * sparse_product(words.T, coefficients)
    return {"head": vectors.T @ coefficients, "word_head": word_head, "bias": torch.zeros(word_head.shape[1])}


@torch.enable_grad()
def logistic_head(
    vectors: Tensor, words: Any, targets: Tensor, weights: Tensor, iterations: int
) -> dict[str, Tensor]:
    """Logistic regression, which beats the ridge among dozens of labels. An example counts `weights` times.

    Every label weighs the same, since how many examples it has says little about the queries.
    """
    totals = weights @ targets
    balanced = weights * (targets @ (totals.mean() / totals.clamp(min=1e-8)))
    word_scale = _LOGISTIC_WORDS**0.5  # The root, because the constant weighs products of two rows.
    head = torch.zeros(vectors.shape[1], len(totals), requires_grad=True)
    word_head = torch.zeros(words.shape[1], len(totals), requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [head, word_head],
        max_iter=iterations,
        tolerance_grad=1e-4,
        history_size=5,
        line_search_fn="strong_wolfe",
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        logits = vectors @ head + word_scale * sparse_product(words, word_head)
        total = balanced @ F.cross_entropy(logits, targets, reduction="none")
        total = total + _LOGISTIC_PENALTY / 2 * (head.square().sum() + word_head.square().sum())
        total.backward()
        return total.detach()

    optimiser.step(loss)
    return {
        "head": head.detach(),
        "word_head": word_scale * word_head.detach(),
        "bias": torch.zeros(len(totals)),
    }


def stem_terms(
    text: str, words: Sequence[str], lexicon: Lexicon, columns: Mapping[str, int], word_head: Tensor
) -> Tensor:
    """[words, N]: what some words of a text add through TF-IDF. The words that have a stem share its term."""
    tfidf, counts = lexicon.weights(text), Counter(lexicon.stems(text))
    terms = torch.zeros(len(words), word_head.shape[1])
    for row, word in zip(terms, words, strict=True):
        for stem in lexicon.stems(word):
            if stem in columns and stem in tfidf:
                row += tfidf[stem] / counts[stem] * word_head[columns[stem]]
    return terms


def scores_of(logits: Tensor, multi_label: bool) -> np.ndarray:
    """[texts, N]. Every text has at least one label, so the best one always passes the threshold."""
    scores = probabilities(logits, multi_label).numpy()
    return passing(scores, (logits == logits.amax(1, keepdim=True)).numpy()) if multi_label else scores


def passing(scores: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The scores, with those of the `chosen` labels raised above the threshold if they were not."""
    return np.where(chosen, scores.clip(min=THRESHOLD + 0.001), scores)


def sparse_product(sparse: Any, dense: Tensor) -> Tensor:
    """A SciPy sparse matrix times a tensor, with the tensor's gradient."""
    rows = sparse.tocsr()
    columns = torch.from_numpy(rows.indices).long()
    row_starts = torch.from_numpy(rows.indptr[:-1]).long()
    values = torch.from_numpy(rows.data)
    return F.embedding_bag(columns, dense, row_starts, mode="sum", per_sample_weights=values)
