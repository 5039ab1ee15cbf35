"""`sentence-meta` with nothing learned from a corpus. A saved classifier of format 1 holds its predictor.

A task sets the attention, which favours tokens that tell its labels apart, and fits a linear head to the
attended states and to TF-IDF. The numbers that balance them are fixed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fewshot_lib.data.episodes import Examples
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.methods.closed_form import ridge, with_label_names
from fewshot_lib.methods.protocol import Predictor, Trace
from fewshot_lib.methods.sentence.base import SentenceLearner, SentenceMethod
from fewshot_lib.methods.sentence.heads import (
    OUT_OF_REACH,
    RIDGE_PENALTY,
    logistic_head,
    ridge_head,
    ridge_kernel,
    scores_of,
    sparse_product,
    stem_terms,
)
from fewshot_lib.models.encodings import CachedEncoder
from fewshot_lib.models.sentence import SentenceEncoder
from fewshot_lib.models.token_attention import attention_keys, embed, label_logits, mean_states, token_terms

_SHARPNESS_FOR_ONE_LABEL, _SHARPNESS_FOR_SEVERAL = 3.0, 10.0  # Of the attention.


@dataclass(frozen=True, eq=False)
class SentencePredictor(Predictor):
    """A task's classifier, for N labels, states of size H, and the V stems that `columns` numbers.

    Its `weights` are the attention's `keys` [N, H], the `origin` [H] and the `metric` [H, H], what a head
    returns, and the `rule` [3] of `label_logits`.
    """

    encoder: SentenceEncoder
    lexicon: Lexicon
    columns: dict[str, int]
    weights: dict[str, Tensor]
    multi_label: bool

    def logits(self, texts: Sequence[str]) -> Tensor:
        """[texts, N]."""
        from_words = sparse_product(self.lexicon.matrix(texts, self.columns), self.weights["word_head"])
        from_states = embed(self.encoder(texts), self.weights) @ self.weights["head"]
        return label_logits(from_states + from_words + self.weights["bias"], self.weights["rule"])

    @torch.no_grad()
    def scores(self, texts: Sequence[str]) -> np.ndarray:
        return scores_of(self.logits(texts), self.multi_label)

    @torch.no_grad()
    def trace(self, texts: Sequence[str]) -> list[Trace]:
        """It has one step. The contributions are to the head's outputs, from the words that it encodes."""
        return [self.trace_words(text, self.scores([text])) for text in texts]

    def trace_words(self, text: str, scores: np.ndarray) -> Trace:
        """One text's trace, which ends in the given `scores` [1, N]."""
        [encoded], positions = self.encoder([text]), self.encoder.words(text)
        words = [word for word, _ in positions]
        token_attention, token_contribution = token_terms(encoded, self.weights)
        attention = torch.tensor([token_attention[own].sum() for _, own in positions])
        contribution = stem_terms(text, words, self.lexicon, self.columns, self.weights["word_head"])
        for row, (_, own) in zip(contribution, positions, strict=True):
            row += token_contribution[own].sum(dim=0)
        return Trace(words, attention[None].numpy(), contribution[None].numpy(), scores)


@dataclass(frozen=True, eq=False)
class CorpusFreeLearner(SentenceLearner):
    """It knows only the encoder. Each support set makes its own lexicon."""

    method: SentenceMethod
    encoder: CachedEncoder
    attention: bool
    words: bool
    second_labels: bool

    @torch.no_grad()
    def adapt(self, support: Examples) -> SentencePredictor:
        examples = with_label_names(support) if self.method.label_names else support
        encoded, targets = self.encoder(examples.texts), torch.from_numpy(examples.targets)
        sharpness = _SHARPNESS_FOR_SEVERAL if support.multi_label else _SHARPNESS_FOR_ONE_LABEL
        keys = (sharpness if self.attention else 0) * attention_keys(mean_states(encoded), targets)
        size = keys.shape[1]
        weights = {"origin": torch.zeros(size), "metric": torch.eye(size), "keys": keys}

        lexicon = Lexicon.of(examples.texts)
        columns = lexicon.columns(examples.texts)
        vectors = embed(encoded, weights)
        tfidf = (1 if self.words else 0) * lexicon.matrix(examples.texts, columns)
        if support.multi_label:
            coefficients, _ = ridge(ridge_kernel(vectors, tfidf), examples, RIDGE_PENALTY)
            weights |= ridge_head(vectors, tfidf, coefficients)
            threshold = 1 if self.second_labels else 1 + OUT_OF_REACH
            weights["rule"] = torch.tensor([10.0, 10.0, -threshold])
        else:
            weights |= logistic_head(vectors, tfidf, targets, torch.ones(len(targets)), iterations=100)
            weights["rule"] = torch.tensor([1.0, 0, 0])  # The outputs are logits as they stand.
        return SentencePredictor(self.encoder, lexicon, columns, weights, support.multi_label)
