"""Tasks share texts. A grid sorts their uses by text, so that each text takes part in few products."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

_NARROWEST_GRID = 8  # Narrower lines would make products that are too small to be fast.


class SlotGrid(NamedTuple):
    """A slot for each use of a text by a task. A line has one text, so one product serves all its slots."""

    text_of_line: Tensor  # [lines]
    task_of_slot: Tensor  # [lines, width]. A spare slot has task 0, and its result is never read.
    slot_of_use: Tensor  # [S, n], counted line after line


def lay_out(numbers: np.ndarray, device: torch.device) -> SlotGrid:
    """The grid for the numbers [S, n] of each task's texts.

    A line is about as wide as the average text needs, and a text with more uses takes several lines. That
    keeps the grid nearly full.
    """
    texts, text_of_use, uses_of_text = np.unique(numbers.ravel(), return_inverse=True, return_counts=True)
    average_uses = round(numbers.size / len(texts))
    width = min(int(uses_of_text.max()), max(_NARROWEST_GRID, average_uses))
    lines_of_text = np.ceil(uses_of_text / width).astype(np.int64)

    # A text's uses fill its slots in order, from the start of its first line.
    first_slot_of_text = _starts(lines_of_text) * width
    by_text = np.argsort(text_of_use, kind="stable")
    earlier_uses = np.arange(numbers.size) - _starts(uses_of_text).repeat(uses_of_text)
    slot_of_use = first_slot_of_text[text_of_use]
    slot_of_use[by_text] += earlier_uses

    lines = _rounded_up(int(lines_of_text.sum()))  # Spare lines repeat the first texts.
    use_of_slot = np.zeros(lines * width, dtype=np.int64)
    use_of_slot[slot_of_use] = np.arange(numbers.size)
    return SlotGrid(
        text_of_line=torch.as_tensor(np.resize(texts.repeat(lines_of_text), lines), device=device),
        task_of_slot=torch.as_tensor(use_of_slot.reshape(-1, width) // numbers.shape[1], device=device),
        slot_of_use=torch.as_tensor(slot_of_use.reshape(numbers.shape), device=device),
    )


def _rounded_up(count: int) -> int:
    """To one of 16 sizes in each doubling. The matrix library compiles a routine for every new shape."""
    step = max(8, 2 ** (count.bit_length() - 5))
    return -(-count // step) * step


def _starts(lengths: np.ndarray) -> np.ndarray:
    """Where each of some runs begins, if they are laid end to end."""
    return lengths.cumsum() - lengths
