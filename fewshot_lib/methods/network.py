"""What the rows built on the attentive network share: making it, and using it once adapted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.func import functional_call

from fewshot_lib.data.episodes import Examples
from fewshot_lib.data.vectors import load_vectors
from fewshot_lib.data.words import WORDS, tokenize
from fewshot_lib.errors import UserError
from fewshot_lib.methods.protocol import Context, Method, Predictor, Trace
from fewshot_lib.methods.ranges import DropoutRate, LargeCount, NonNegative
from fewshot_lib.methods.training import seeded
from fewshot_lib.models.attentive import (
    AttentiveNetwork,
    Weights,
    classify,
    cross_entropy,
    gain,
    probabilities,
)
from fewshot_lib.models.encoders import ENCODERS, SkipTCN
from fewshot_lib.models.tokens import Arithmetic, Tokens

SMOKE_NETWORK = {"hidden": 16, "max_tokens": 24}  # The attentive network in the `smoke` profile.


class NetworkMethod(Method):
    """A method on the attentive network, which is the same in every row unless its name says otherwise."""

    encoder: Literal["tcn", "lstm", "embeddings"] = "tcn"
    skip: bool = False  # Whether a TCN has a skip connection, which the paper neither draws nor rules out.
    attentive: bool = True
    vectors: str = "spacy"
    hidden: int = Field(default=128, ge=2, le=2048)  # The LSTM needs a unit for each direction.
    max_tokens: LargeCount = WORDS
    dropout: DropoutRate = 0.5
    scale: NonNegative = 3.0  # The length of c; 0 is equation 2 as printed.
    arithmetic: Arithmetic = "float32"  # Of a TCN.

    def unread_settings(self) -> set[str]:
        unread = set() if self.encoder == "tcn" else {"skip", "arithmetic"}
        if self.encoder == "embeddings":  # It has no weights, and its states are as wide as the word vectors.
            unread |= {"hidden", "encoder_rate"}
        if not self.attentive:
            unread |= {"attention_rate", "meta_learn_attention"}
        return unread

    def word_mean(self, texts: Sequence[str]) -> Tensor:
        """The mean word vector [E] of meta-train. All vectors share a large part, which this takes away."""
        mean = load_vectors(self.vectors).mean(texts, self.max_tokens)
        if not mean.any():
            raise UserError(f"the vectors {self.vectors} know none of this corpus's words; choose others")
        return torch.from_numpy(mean)

    def network(self, word_mean: Tensor, context: Context, columns: int = 1) -> AttentiveNetwork:
        """A network at its random start, whose head has that many `columns`."""
        kind = SkipTCN if self.skip and self.encoder == "tcn" else ENCODERS[self.encoder]
        with seeded(context.seed):
            encoder = kind(len(word_mean), self.hidden, self.dropout)
        return AttentiveNetwork(encoder, word_mean, self.attentive, columns).to(context.device)

    def tokens(self, network: AttentiveNetwork, texts: Sequence[str]) -> Tokens:
        """The first words of each text, as the network reads them."""
        tokens = Tokens.of(texts, load_vectors(self.vectors), self.max_tokens, network.word_mean)
        return tokens.in_bfloat16() if self.arithmetic == "bfloat16" and self.encoder == "tcn" else tokens

    def loss(self, network: AttentiveNetwork, weights: Weights, tokens: Tokens, examples: Examples) -> Tensor:
        """The mean loss on some examples, read as `tokens`, of the network with other `weights`."""
        _, c = functional_call(network, dict(weights), tokens)
        targets = torch.from_numpy(examples.targets).to(c)
        return cross_entropy(classify(c, weights, self.scale), targets, examples.multi_label).mean()


@dataclass(frozen=True)
class AdaptedNetwork(Predictor):
    """A network with the fast weights of one task. `history` has them before and after each step."""

    method: NetworkMethod
    network: AttentiveNetwork
    multi_label: bool
    history: Sequence[Weights]

    def _read(self, texts: Sequence[str], weights: Weights) -> tuple[Tensor, Tensor, np.ndarray]:
        """The states [M, H], the document vectors c [D, H] and the scores [D, N]."""
        tokens = self.method.tokens(self.network, texts)
        states, c = functional_call(self.network.eval(), dict(weights), tokens)
        scores = probabilities(classify(c, weights, self.method.scale), self.multi_label)
        return states.to(c), c, scores.cpu().numpy()

    @torch.no_grad()
    def scores(self, texts: Sequence[str]) -> np.ndarray:
        _, _, scores = self._read(texts, self.history[-1])
        return scores

    @torch.no_grad()
    def trace(self, texts: Sequence[str]) -> list[Trace]:
        if not self.method.attentive:
            return super().trace(texts)
        return [self._trace(text) for text in texts]

    def _trace(self, text: str) -> Trace:
        attention, contribution, scores = [], [], []
        for weights in self.history:
            states, c, [own_scores] = self._read([text], weights)
            alpha = states @ weights["attention"]  # [words]
            votes = states @ weights["weight"].T  # [words, N]
            # c is a mean over words and the head is linear, so a logit is its bias plus a term for each word.
            terms = gain(c, self.method.scale) * alpha[:, None] * votes / len(states)
            attention.append(alpha.cpu().numpy())
            contribution.append(terms.cpu().numpy())
            scores.append(own_scores)
        words = tokenize(text)[: self.method.max_tokens] or [""]  # An empty text is read as one unknown word.
        return Trace(words, np.stack(attention), np.stack(contribution), np.stack(scores))
