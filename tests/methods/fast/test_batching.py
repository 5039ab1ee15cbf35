"""The batched forms of equation 2, against `attend`."""

import numpy as np
import pytest
import torch

from fewshot_lib.methods.fast.batching import EncodedTexts
from fewshot_lib.models.attentive import attend
from fewshot_lib.models.tokens import Tokens


@pytest.mark.parametrize("at_every_step", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_pooling_gives_each_task_what_attend_gives_it_alone(seed, at_every_step):
    rng = np.random.default_rng(seed)
    texts, lengths = list("abcdefghijkl"), torch.from_numpy(rng.integers(1, 30, size=12))
    states = torch.from_numpy(rng.normal(size=(lengths.sum(), 3)))
    tokens = Tokens(states, torch.arange(len(states)), lengths)
    # Every task has the text "a", which therefore can need several lines of the grid.
    tasks = [["a", *rng.choice(texts, size=rng.integers(4))] for _ in range(rng.integers(1, 40))]
    attention = torch.from_numpy(rng.normal(size=(len(tasks), 3)))

    encoded = EncodedTexts({text: i for i, text in enumerate(texts)}, tokens, states, states.dtype)
    together = encoded.pooling(tasks, True, at_every_step)(attention)
    for own_texts, own_attention, c in zip(tasks, attention, together, strict=True):
        alone = attend(states, own_attention, tokens)[[texts.index(text) for text in own_texts]]
        torch.testing.assert_close(c[: len(own_texts)], alone)
