"""A small AWD-LSTM (Merity, Keskar and Socher, 2018), and the classifier that ULMFiT puts on it."""

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F


class AwdLstm(nn.Module):
    """Two LSTMs that drop whole words, recurrent weights, and the same features at every time step."""

    def __init__(self, embedding: Tensor, output_bias: Tensor, dropout: float) -> None:
        """It starts from a row of the `embedding` [words, size], and a bias, for each word."""
        super().__init__()
        size = embedding.shape[1]
        self.embedding = nn.Parameter(embedding)
        self.output_bias = nn.Parameter(output_bias)
        self.layers = nn.ModuleList(nn.LSTM(size, size, batch_first=True) for _ in range(2))
        self.dropout = dropout

    def _dropout_mask(self, *shape: int, share: float = 1) -> Tensor:
        """Zeros and scaled ones to multiply by, at a `share` of the rate. Outside training, all ones."""
        return F.dropout(self.embedding.new_ones(shape), share * self.dropout, self.training)

    def forward(self, words: Tensor) -> Tensor:
        """Word ids [B, T] → states [B, T, size]."""
        word_mask = self._dropout_mask(len(self.embedding), 1, share=0.25)  # A word goes wherever it occurs.
        states = F.embedding(words, self.embedding) * word_mask[words]
        for layer in self.layers:
            recurrent = F.dropout(layer.get_parameter("weight_hh_l0"), self.dropout, self.training)
            states = states * self._dropout_mask(len(words), 1, states.shape[2])
            states, _ = functional_call(layer, {"weight_hh_l0": recurrent}, states)
        return states * self._dropout_mask(len(words), 1, states.shape[2])

    def next_word_logits(self, states: Tensor) -> Tensor:
        """A logit for each word. The layer is tied to the embedding."""
        return F.linear(states, self.embedding, self.output_bias)

    def reading(self, embedding: Tensor, output_bias: Tensor) -> "AwdLstm":
        """A copy with the same LSTMs, for other words."""
        other = AwdLstm(embedding, output_bias, self.dropout).to(embedding.device)
        other.layers.load_state_dict(self.layers.state_dict())
        return other


def concat_pool(states: Tensor, lengths: Tensor) -> Tensor:
    """[B, 3 × size]: each text's last state, its maximum and its mean, leaving the padding out."""
    positions = torch.arange(states.shape[1], device=states.device)
    padding = (positions >= lengths[:, None])[..., None]  # [B, T, 1]
    last = states[torch.arange(len(states)), lengths - 1]
    largest = states.masked_fill(padding, -torch.inf).amax(1)
    mean = states.masked_fill(padding, 0).sum(1) / lengths[:, None]
    return torch.cat([last, largest, mean], dim=1)


def pooling_head(size: int, n_way: int, dropout: float) -> nn.Sequential:
    """Two linear blocks with batch normalisation, whose statistics are those of the last batch seen."""
    output = nn.Linear(50, n_way)
    nn.init.constant_(output.bias, -1.0)  # Under sigmoids, most labels are off.
    return nn.Sequential(
        nn.BatchNorm1d(3 * size, momentum=1.0),
        nn.Dropout(dropout),
        nn.Linear(3 * size, 50),
        nn.ReLU(),
        nn.BatchNorm1d(50, momentum=1.0),
        output,
    )
