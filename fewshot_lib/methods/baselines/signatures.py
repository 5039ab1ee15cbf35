"""Distributional Signatures (Bao, Wu, Chang and Barzilay, 2020).

The words that matter differ from task to task, but they look alike in two statistics: they are rare in
other text, and they tell the support set's labels apart. An LSTM is meta-trained to turn these two
signatures into attention. A text is then the weighted mean of its word vectors, for a ridge regression.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from pydantic import Field
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional as F

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Episode, Examples, sample_episode
from fewshot_lib.data.vectors import load_vectors
from fewshot_lib.methods.baselines.signature_attention import AttentionGenerator
from fewshot_lib.methods.closed_form import ridge_weights
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Method, Predictor, Rule, Traits
from fewshot_lib.methods.ranges import Count, DropoutRate, LargeCount, Positive, Steps
from fewshot_lib.methods.training import TrainingSettings, seeded, train_with_early_stopping
from fewshot_lib.models.attentive import probabilities

_FIRST_PENALTY = 1.0  # Of the regression that measures class-specific importance.


def general_importance(shares: np.ndarray, epsilon: float) -> Tensor:
    """ε / (ε + P(word)): near 0 for a word that is common in the source pool, and 1 for one not in it."""
    return torch.from_numpy(epsilon / (epsilon + shares)).float()


def specific_importance(word_vectors: Tensor, weights: Tensor) -> Tensor:
    """The most that each word alone [words, size] says for or against a label, under a linear classifier."""
    return (word_vectors @ weights).abs().amax(dim=1)


@dataclass(frozen=True, eq=False)
class Texts:
    """Some texts, laid end to end. What depends only on the word is computed once for each distinct one."""

    rows: np.ndarray  # [distinct], in the table of word vectors
    vectors: Tensor  # [distinct, size]
    words: Tensor  # [words], each one's place among the distinct
    lengths: np.ndarray  # [texts]

    def pool(self, attention: Tensor | None = None) -> Tensor:
        """[texts, size]: each text's sum of word vectors, weighted by `attention` [words], or their mean."""
        starts = torch.from_numpy(np.cumsum(self.lengths) - self.lengths)
        mode = "mean" if attention is None else "sum"
        return F.embedding_bag(self.words, self.vectors, starts, mode=mode, per_sample_weights=attention)


class SourcePool:
    """The words of meta-train, counted."""

    def __init__(self, train: Split, method: "Signatures") -> None:
        vectors = load_vectors(method.vectors)
        texts = [vectors.rows(text)[: method.max_tokens] for text in train.texts]
        documents = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
        self.rows, words = np.unique(np.concatenate(texts), return_inverse=True)
        self._counts = csr_array((np.ones(len(words)), (words, documents)))  # [distinct, documents]
        self._members = train.members

    def shares(self, without: Sequence[str] = ()) -> np.ndarray:
        """P(word) for each of `rows`, in the documents that have none of some labels, if any are left.

        A test episode's labels are not in the pool, so a training episode's must not be either.
        """
        counted = np.ones(self._counts.shape[1])
        for label in without:
            counted[self._members[label]] = 0
        counts = self._counts @ counted
        return counts / counts.sum() if counts.any() else self.shares()


class SignatureLearner(nn.Module, Learner):
    """Only the attention generator and three numbers are trained. No weight belongs to a word."""

    pool_rows: Tensor  # [distinct], the source pool's words, in ascending order,
    pool_shares: Tensor  # and P(word) for each.

    def __init__(self, method: "Signatures", pool_rows: Tensor, pool_shares: Tensor) -> None:
        super().__init__()
        self.method = method
        self.vectors = load_vectors(method.vectors)
        self.register_buffer("pool_rows", pool_rows)
        self.register_buffer("pool_shares", pool_shares)
        self.word_mean = pool_shares.float() @ torch.from_numpy(self.vectors.table[pool_rows.numpy()])
        self.attention = AttentionGenerator(method.hidden, method.dropout)
        self.log_penalty = nn.Parameter(torch.tensor(math.log(0.1)))
        self.log_scale = nn.Parameter(torch.tensor(math.log(10.0)))
        self.threshold = nn.Parameter(torch.tensor(0.4))  # A softmax ignores it; it is for several labels.

    def read(self, texts: Sequence[str]) -> Texts:
        """With meta-train's mean taken from every word vector."""
        of_each = [self.vectors.rows(text)[: self.method.max_tokens] for text in texts]
        rows, words = np.unique(np.concatenate(of_each), return_inverse=True)
        vectors = torch.from_numpy(self.vectors.table[rows])
        vectors[int(rows[0] == 0) :] -= self.word_mean  # Row 0, for unknown words, stays zero.
        return Texts(rows, vectors, torch.from_numpy(words), np.array([len(text) for text in of_each]))

    def first_weights(self, support: Examples) -> Tensor:
        """A first classifier [size, N], on plain means of word vectors. It says which words are telling."""
        return ridge_weights(
            self.read(support.texts).pool(), torch.from_numpy(support.targets), _FIRST_PENALTY
        )

    def signatures(self, texts: Texts, first_weights: Tensor, pool_shares: np.ndarray) -> Tensor:
        """[words, 2]: each word's general and class-specific importance."""
        pool_rows = self.pool_rows.numpy()
        places = np.searchsorted(pool_rows, texts.rows).clip(max=len(pool_rows) - 1)
        shares = np.where(pool_rows[places] == texts.rows, pool_shares[places], 0)
        general = general_importance(shares, self.method.epsilon)
        specific = specific_importance(texts.vectors, first_weights)
        return torch.stack([general, specific], dim=1)[texts.words]

    def embed(self, texts: Sequence[str], first_weights: Tensor, pool_shares: np.ndarray) -> Tensor:
        """[texts, size], with the attention that this task gives each word."""
        read = self.read(texts)
        return read.pool(self.attention(self.signatures(read, first_weights, pool_shares), read.lengths))

    def head(self, features: Tensor, support: Examples) -> Tensor:
        """The task's classifier [size, N], from the support set's features."""
        return ridge_weights(features, torch.from_numpy(support.targets), self.log_penalty.exp())

    def logits(self, features: Tensor, head: Tensor) -> Tensor:
        """A regression's outputs lie near 0 and 1, and must be stretched to serve as logits."""
        return self.log_scale.exp() * (features @ head - self.threshold)

    def loss(self, episode: Episode, pool_shares: np.ndarray) -> Tensor:
        """The queries' cross-entropy. Its gradient reaches the attention through the regression, too."""
        support, query = episode.support, episode.query
        features = self.embed(support.texts + query.texts, self.first_weights(support), pool_shares)
        of_support, of_query = features.split([len(support.texts), len(query.texts)])
        logits = self.logits(of_query, self.head(of_support, support))
        cross_entropy = F.binary_cross_entropy_with_logits if support.multi_label else F.cross_entropy
        return cross_entropy(logits, torch.from_numpy(query.targets))

    @torch.no_grad()
    def adapt(self, support: Examples) -> Predictor:
        first_weights, pool_shares = self.first_weights(support), self.pool_shares.numpy()
        head = self.head(self.embed(support.texts, first_weights, pool_shares), support)

        @torch.no_grad()
        def scores(texts: Sequence[str]) -> np.ndarray:
            logits = self.logits(self.embed(texts, first_weights, pool_shares), head)
            return probabilities(logits, support.multi_label).numpy()

        return Rule(scores)


class Signatures(Method, TrainingSettings):
    """One episode a step. It runs on the CPU whatever the device: it has under 6,000 weights."""

    vectors: str = "spacy"
    max_tokens: LargeCount = 500
    hidden: int = Field(default=50, ge=2, le=2048)  # Of the LSTM, half for each direction.
    dropout: DropoutRate = 0.1
    epsilon: Positive = 1e-3  # A word with this share of the source pool has a general importance of 1/2.
    queries: Count = 5  # For each label of a training episode.

    steps: Steps = 400
    rate: Positive = 0.03
    check_every: Steps = 100
    patience: Steps = 3
    validation_episodes: LargeCount = 40

    traits = Traits(
        quick_seconds=15,
        budgets={"smoke": {"steps": 4, "check_every": 2, "validation_episodes": 2, "max_tokens": 24}},
    )

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        pool = SourcePool(train, self)
        with seeded(context.seed):
            learner = SignatureLearner(self, torch.from_numpy(pool.rows), torch.from_numpy(pool.shares()))

        def losses(rng: np.random.Generator) -> Iterator[Tensor]:
            episode = sample_episode(train, context.n_way, context.k_shot, self.queries, rng)
            yield learner.loss(episode, pool.shares(without=episode.support.labels))

        return train_with_early_stopping(self, learner, losses, validation, context)

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        tensors = checkpoint.tensors
        learner = SignatureLearner(self, tensors["pool_rows"], tensors["pool_shares"])
        learner.load_state_dict(tensors)
        return learner.eval()
