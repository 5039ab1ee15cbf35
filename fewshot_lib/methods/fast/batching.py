"""Equation 2 for many tasks at once. The encoder is the same in all of them, so a text is encoded once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fewshot_lib.methods.fast.encoder import encode
from fewshot_lib.methods.fast.gram import direct_product, gram_product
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
        states = torch.cat([encode(method, network, part) for part in parts])
        lengths = torch.cat([part.lengths for part in parts])
        tokens = Tokens(states, torch.arange(len(states), device=states.device), lengths)
        number_of = {text: i for i, text in enumerate(distinct)}
        return cls(number_of, tokens, states, network.word_mean.dtype)

    def numbers(self, texts_of_tasks: Sequence[Sequence[str]]) -> np.ndarray:
        """[S, n]. A task with fewer than n texts repeats its own, as `stack_padded` does."""
        return stack_padded([np.array([self.number_of[text] for text in texts]) for texts in texts_of_tasks])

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
        states = encoded.tokens.pad(encoded.states, self.grid.text_of_line)  # [lines, T, H]
        self.precision = states.dtype
        # A Gram matrix halves the cost of each use, so it pays once a text serves many steps or tasks.
        pays = at_every_step or self.grid.task_of_slot.shape[1] > states.shape[1] / 2
        self.product = gram_product(states) if pays else direct_product(states)

    def __call__(self, attention: Tensor | None) -> Tensor:
        assert attention is not None
        sums = self._times_states(attention, self.grid.task_of_slot.flatten())
        of_tasks = sums.index_select(0, self.grid.slot_of_use).unflatten(0, self.lengths.shape[:2])
        return of_tasks.to(self.lengths).div_(self.lengths)

    def attention_gradient(self, d_c: Tensor) -> Tensor:
        """[S, H], from the gradient of c, which it overwrites. It is the same product: SᵀS is symmetric."""
        d_slots = self._times_states(d_c.div_(self.lengths).flatten(0, 1), self.grid.use_of_slot)
        slots_of_tasks = self.grid.slot_of_use.view(d_c.shape[:2])
        return F.embedding_bag(slots_of_tasks, d_slots, mode="sum").to(d_c)

    def _times_states(self, vectors: Tensor, vector_of_slot: Tensor) -> Tensor:
        """[slots, H]: each slot's vector, times SᵀS of the slot's text."""
        of_slots = vectors.to(self.precision).index_select(0, vector_of_slot)
        return self.product(of_slots.unflatten(0, self.grid.task_of_slot.shape)).flatten(0, 1)


def stack_padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Stack arrays of unequal length, each filled up by starting over."""
    places = np.arange(max(len(array) for array in arrays))
    return np.stack([each if len(each) == len(places) else each[places % len(each)] for each in arrays])
