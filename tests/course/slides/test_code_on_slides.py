"""The Python on the slides runs, and gives what their worked examples say."""

import re
from pathlib import Path

import pytest
import torch
from torch.autograd import grad
from torch.nn import functional as F

SLIDES = Path(__file__).parents[3] / "book/slides"


def listings(deck):
    return re.findall(r"^```python\n(.*?)^```", (SLIDES / deck).read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run(code, **given):
    names = {"torch": torch, "F": F, "grad": grad} | given
    exec(code, names)
    return names


def test_the_step_of_the_prototypical_network_has_the_worked_examples_probability():
    [code] = listings("2-prototypes.md")
    encoder = torch.nn.Linear(2, 2, bias=False)
    torch.nn.init.eye_(encoder.weight)
    support, queries = torch.tensor([[0.0, 0], [2, 0], [4, 3], [4, 5]]), torch.tensor([[1.0, 4]])
    episode = {"N": 2, "K": 2, "support": support, "queries": queries, "query_labels": torch.tensor([1])}
    optimiser = torch.optim.SGD(encoder.parameters(), 0.01)
    first, second = (run(code, encoder=encoder, optimiser=optimiser, **episode)["loss"] for _ in range(2))
    assert (-first).exp().item() == pytest.approx(0.73, abs=0.005)
    assert second < first


def test_the_flag_makes_the_meta_gradient_second_order():
    code = listings("3-maml.md")[0]
    assert run(code)["meta_gradient"] == -2
    assert run(code.replace(", create_graph=True", ""))["meta_gradient"] == -4


def test_atamls_gradient_for_the_encoder_equals_finite_differences():
    [code] = listings("4-ataml.md")
    rng = torch.Generator().manual_seed(0)
    support, queries = torch.randn(2, 2, 4, 3, generator=rng, dtype=torch.float64)
    attention, head = (torch.rand(*s, generator=rng).double().requires_grad_() for s in ([3], [3, 2]))
    losses = []

    def loss(fast, states, labels):
        c = ((states @ fast[0])[..., None] * states).mean(dim=1)
        losses.append(F.cross_entropy(c @ fast[1], labels))
        return losses[-1]

    def query_loss(gain):
        labels = dict.fromkeys(["support_labels", "query_labels"], torch.arange(2))
        task = {"support": support, "queries": queries, "inner_steps": 2, "rate": 0.5} | labels
        run(code, encoder=lambda words: gain * words, attention=attention, head=head, loss=loss, **task)
        return losses[-1].item()

    gain = torch.tensor(1.0, dtype=torch.float64, requires_grad=True)
    query_loss(gain)
    assert gain.grad.item() == pytest.approx((query_loss(1 + 1e-6) - query_loss(1 - 1e-6)) / 2e-6)
