"""How much of a corpus lies beyond what the papers' methods read."""

from collections.abc import Sequence

import numpy as np

from fewshot_lib.data.words import WORDS


def shares_cut(lengths: Sequence[int], limit: int = WORDS) -> tuple[float, float]:
    """For texts of these lengths: the share of the texts that are cut short, and of all words unread."""
    unread = np.maximum(np.array(lengths) - limit, 0)
    return float(np.mean(unread > 0)), float(unread.sum() / sum(lengths))
