"""The batched forms of equation 2, against `attend` and plain autograd."""

import numpy as np
import pytest
import torch

from fewshot_lib.methods.fast.batching import EncodedTexts
from fewshot_lib.methods.fast.gram import direct_product, gram_product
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


@pytest.mark.parametrize("documents", [2, 35])
@pytest.mark.parametrize(("product_of", "inner_steps"), [(gram_product, 2), (direct_product, 0)])
def test_a_product_has_the_gradients_that_autograd_gives_the_formula(product_of, inner_steps, documents):
    generator = torch.Generator().manual_seed(0)
    states = torch.randn(documents, 5, 3, generator=generator, dtype=torch.float64, requires_grad=True)
    start = torch.randn(documents, 4, 3, generator=generator, dtype=torch.float64, requires_grad=True)

    def meta_gradients(product):
        theta = start
        for _ in range(inner_steps):
            [gradient] = torch.autograd.grad(product(theta).sin().sum(), theta, create_graph=True)
            theta = theta - 0.1 * gradient
        return torch.autograd.grad(product(theta).square().sum(), [states, start])

    expected = meta_gradients(lambda theta: theta @ states.mT @ states)
    torch.testing.assert_close(meta_gradients(product_of(states)), expected)
