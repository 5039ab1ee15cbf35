"""Equation 2 for many tasks at once. The encoder is the same in all of them, so a text is encoded once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.methods.fast.dropout import reusing_masks
from fewshot_lib.methods.fast.grid import lay_out
from fewshot_lib.methods.network import NetworkMethod
from fewshot_lib.models.attentive import AttentiveNetwork
from fewshot_lib.models.tokens import Tokens

# From the attention of S tasks [S, H], if they have one, to the document vectors c of their texts [S, n, H].
type Pooling = Callable[[Tensor | None], Tensor]
_TEXTS_AT_ONCE = 100  # The system hands out large blocks of memory slowly.


@dataclass(frozen=True, eq=False)
class EncodedTexts:
    """The states [M, H] of all the tokens of some distinct texts."""

    number_of: dict[str, int]  # Each text's place among the documents of `tokens`.
    tokens: Tokens
    states: Tensor
    dtype: torch.dtype  # Of the document vectors. The states may have less precision.

    @classmethod
    def of(cls, texts: Sequence[str], method: NetworkMethod, network: AttentiveNetwork) -> "EncodedTexts":
        distinct = list(dict.fromkeys(texts))
        parts = [method.tokens(network, part) for part in batched(distinct, _TEXTS_AT_ONCE)]
        with reusing_masks(network):
            states = torch.cat([network.encoder(part) for part in parts])
        lengths = torch.cat([part.lengths for part in parts])
        tokens = Tokens(states, torch.arange(len(states), device=states.device), lengths)
        number_of = {text: i for i, text in enumerate(distinct)}
        return cls(number_of, tokens, states, network.word_mean.dtype)

    def numbers(self, texts_of_tasks: Sequence[Sequence[str]]) -> np.ndarray:
        """[S, n]. A task with fewer than n texts repeats its own, as `stack_padded` does."""
        return stack_padded([np.array([self.number_of[text] for text in texts]) for texts in texts_of_tasks])

    def grams(self, numbers: Tensor) -> Tensor:
        """SᵀS [n, H, H] for the texts of those `numbers`. Each has its own length, and so no padding."""
        states_of, wanted = self.states.split(self.tokens.lengths.tolist()), numbers.tolist()
        gram_of = {number: states_of[number].T @ states_of[number] for number in set(wanted)}
        return torch.stack([gram_of[number] for number in wanted])

    def pooling(
        self, texts_of_tasks: Sequence[Sequence[str]], attentive: bool, at_every_step: bool = False
    ) -> Pooling:
        """Equation 2 for each task's texts, as a function of the tasks' attention.

        `at_every_step` says that an inner loop will call it, which makes it worth more work in advance.
        """
        numbers = self.numbers(texts_of_tasks)
        if attentive:
            return AttentivePooling(self, numbers, at_every_step)
        means = self.tokens.mean(self.states).to(self.dtype)[torch.from_numpy(numbers)]
        return lambda attention: means


class AttentivePooling:
    """From the attention of S tasks [S, H] to the document vectors c of their texts [S, n, H]."""

    def __init__(self, encoded: EncodedTexts, numbers: np.ndarray, at_every_step: bool) -> None:
        self.grid = lay_out(numbers, encoded.states.device)
        self.lengths = encoded.tokens.lengths[torch.from_numpy(numbers)][..., None].to(encoded.dtype)
        width, size = self.grid.task_of_slot.shape[1], encoded.states.shape[1]
        longest = int(self.lengths.max())
        # Equation 2 is c = SᵀS θ_ATT / T. The Gram matrix SᵀS makes each use cheaper, so it pays once a text
        # serves many steps or tasks. In meta-training it has a gradient too, and pays only for long texts.
        used_often = at_every_step or width > longest / 2
        self.has_gram = used_often and (longest >= size or not encoded.states.requires_grad)
        lines = self.grid.text_of_line
        self.matrices = encoded.grams(lines) if self.has_gram else encoded.tokens.pad(encoded.states, lines)

    def __call__(self, attention: Tensor | None) -> Tensor:
        assert attention is not None
        theta = F.embedding(self.grid.task_of_slot, attention).to(self.matrices)  # [lines, width, H]
        sums = theta @ self.matrices if self.has_gram else theta @ self.matrices.mT @ self.matrices
        return F.embedding(self.grid.slot_of_use, sums.flatten(0, 1)).to(self.lengths) / self.lengths


def stack_padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Stack arrays of unequal length, each filled up by starting over."""
    places = np.arange(max(len(array) for array in arrays))
    return np.stack([each if len(each) == len(places) else each[places % len(each)] for each in arrays])
