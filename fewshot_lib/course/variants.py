"""A lab's variant: other numbers on paper, other data in the real run, other inputs for the hidden checks."""

import copy

import numpy as np
from nbformat import NotebookNode

from fewshot_lib.course.paper_exercises import PAPER_EXERCISES

# Each lab has these two passages. Students see the first, and never the second.
_DATA_SEED = "SEED = {}  # Of the real run."
_HIDDEN_SEED = "hidden_rng = np.random.default_rng({})"


def vary(notebook: NotebookNode, name: str, seed: int) -> NotebookNode:
    """A copy of the lab called `name`, as the variant that `seed` gives. The seed appears nowhere in it."""
    rng = np.random.default_rng([seed, *name.encode()])
    swaps = PAPER_EXERCISES[name].swaps(rng) | {
        _DATA_SEED.format(0): _DATA_SEED.format(rng.integers(1, 10**6)),
        _HIDDEN_SEED.format(100): _HIDDEN_SEED.format(rng.integers(10**6, 10**15)),
    }
    variant = copy.deepcopy(notebook)
    for old, new in swaps.items():
        cells = [cell for cell in variant.cells if old in cell.source]
        if not cells:
            raise ValueError(f"{name} no longer has the passage that its variants change: {old!r}")
        for cell in cells:
            cell.source = cell.source.replace(old, new)
    return variant
