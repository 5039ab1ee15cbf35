"""Equation 1 of the ATAML paper: ways to turn words into states, each `Tokens` → [M, size]."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewshot_lib.models.row_sums import RowSums
from fewshot_lib.models.tokens import Tokens

SLOPE = 0.01  # Of the leaky ReLU, below zero.


class Dropout(nn.Module):
    """Dropout in place, from one random byte a value, so its rate is a multiple of 1/256.

    On a CPU `nn.Dropout` takes twice as long as the convolution before it.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.dropped = min(round(rate * 256), 255)  # Out of 256.

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.dropped):
            return values
        if values.device.type != "cpu":
            return F.dropout(values, self.dropped / 256)
        return values.mul_(self.mask(values))

    def mask(self, values: Tensor) -> Tensor:
        """The factor for each value: 0, or what keeps the mean as it was."""
        # One random 64-bit integer gives the bytes for eight values.
        integers = torch.empty(values.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        random_bytes = integers.view(torch.uint8)[: values.numel()].view(values.shape)
        kept = random_bytes.ge_(self.dropped).to(values.dtype)
        return kept.mul_(256 / (256 - self.dropped))


class Embeddings(nn.Module):
    """The paper's "E": a word's state is its frozen vector."""

    def __init__(self, word_size: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.size = word_size
        self.dropout = Dropout(dropout)

    def forward(self, tokens: Tokens) -> Tensor:
        return self.dropout(tokens.vectors.index_select(0, tokens.words))


class CausalConvolution(nn.Module):
    """A convolution of width 3: each input is multiplied once, and `taps` adds up three products a token.

    Over frozen vectors the inputs are the distinct words, which are far fewer than the tokens.
    """

    def __init__(self, in_size: int, size: int) -> None:
        super().__init__()
        bound = (3 * in_size) ** -0.5
        self.weight = nn.Parameter(torch.empty(in_size, 3, size).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(size))

    def forward(self, inputs: Tensor, taps: RowSums) -> Tensor:
        """From inputs [rows, in_size] to an output for each token [M, size]."""
        products = inputs @ self.weight.flatten(1).to(inputs)  # [rows, 3 × size]
        return taps(products.view(-1, len(self.bias))).add_(self.bias.to(inputs))


class TCN(nn.Module):
    """Section 4.1: two causal convolutions of width 3, with dilations 1 and 3. A state sees nine words."""

    def __init__(self, word_size: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.size = hidden
        self.first = CausalConvolution(word_size, hidden)
        self.second = CausalConvolution(hidden, hidden)
        self.dropout = Dropout(dropout)

    def forward(self, tokens: Tokens) -> Tensor:
        # Dropout and the leaky ReLU commute. In this order, neither needs a copy.
        phrases = F.leaky_relu_(self.dropout(self.first(tokens.vectors, tokens.word_taps)), SLOPE)
        return F.leaky_relu_(self.dropout(self.second(phrases, tokens.dilated_taps)), SLOPE)


class SkipTCN(TCN):
    """Another reading of section 4.1: as in the usual TCN block, each word's vector is added to its state.

    So the second convolution widens to the size of the word vectors again.
    """

    def __init__(self, word_size: int, hidden: int, dropout: float) -> None:
        super().__init__(word_size, hidden, dropout)
        self.size = word_size
        self.second = CausalConvolution(hidden, word_size)

    def forward(self, tokens: Tokens) -> Tensor:
        return super().forward(tokens) + tokens.vectors.index_select(0, tokens.words)


class BiLSTM(nn.Module):
    """Appendix C.2: one LSTM in each direction, with half of the state each."""

    def __init__(self, word_size: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.size = 2 * (hidden // 2)
        self.directions = nn.ModuleList(nn.LSTM(word_size, hidden // 2, batch_first=True) for _ in range(2))
        self.dropout = Dropout(dropout)

    def forward(self, tokens: Tokens) -> Tensor:
        words = tokens.vectors.index_select(0, tokens.words)
        # Each document is reversed within its own length, so both LSTMs meet the padding last.
        forwards, backwards = self.directions
        left_context = self._run(forwards, words, tokens)
        right_context = self._run(backwards, words[tokens.mirror], tokens)[tokens.mirror]
        return self.dropout(torch.cat([left_context, right_context], dim=1))

    @staticmethod
    def _run(lstm: nn.Module, words: Tensor, tokens: Tokens) -> Tensor:
        """One LSTM over each document, from word vectors [M, E] to states [M, size / 2]."""
        padded_states, _ = lstm(tokens.pad(words))
        return padded_states[tokens.document, tokens.position]


ENCODERS = {"tcn": TCN, "lstm": BiLSTM, "embeddings": Embeddings}
