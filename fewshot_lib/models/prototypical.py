"""The networks of the hybrid prototypical network paper (El Ouardi et al., sections 2.3 and 4)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewshot_lib.models.dropout import Dropout
from fewshot_lib.models.encoders import CausalConvolution
from fewshot_lib.models.tokens import Tokens


class ConvolutionalEmbedding(nn.Module):
    """Ψ: a convolution over the word vectors, and the maximum of each filter over the text."""

    word_mean: Tensor

    def __init__(self, word_mean: Tensor, size: int, length: float) -> None:
        super().__init__()
        self.length = length
        self.convolution = CausalConvolution(len(word_mean), size)
        self.register_buffer("word_mean", word_mean)

    def forward(self, tokens: Tokens) -> Tensor:
        """[D, size]. After the ReLU nothing is below the zeros of the padding."""
        phrases = F.relu(self.convolution(tokens.vectors, tokens.word_taps))  # [M, size]
        largest = tokens.pad(phrases).max(dim=1).values.to(self.word_mean)
        if not self.length:
            return largest
        # Every maximum grows with the text. Left so, a distance would mostly compare two texts' lengths.
        return self.length * F.normalize(largest - largest.mean(dim=1, keepdim=True))


def prototypes(support: Tensor, targets: Tensor) -> Tensor:
    """Equation 1: each class's mean [N, H] of the embedded support [NK, H], given targets [NK, N]."""
    return targets.T @ support / targets.sum(0)[:, None]


def distances(queries: Tensor, centres: Tensor) -> Tensor:
    """The Euclidean distance [Q, N] from each query to each prototype."""
    return torch.linalg.vector_norm(queries[:, None] - centres, dim=-1)


class NonLinearClassifier(nn.Module):
    """Figure 1: an LSTM reads a query's N distances in class order; then dropout and a dense layer."""

    def __init__(self, n_way: int, size: int, dropout: float, standardise: bool) -> None:
        super().__init__()
        self.lstm = nn.LSTM(1, size, batch_first=True)
        self.dropout = Dropout(dropout)
        self.dense = nn.Linear(size, n_way)
        self.standardise = standardise

    def forward(self, distance: Tensor) -> Tensor:
        """[Q, N] distances → [Q, N] logits."""
        if self.standardise:
            distance = F.layer_norm(distance, distance.shape[1:])
        states, _ = self.lstm(distance[..., None])
        return self.dense(self.dropout(states[:, -1].clone()))
