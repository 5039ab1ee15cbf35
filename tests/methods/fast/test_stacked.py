"""Many tasks with an encoder each, against the plain form that takes one at a time."""

import pytest
import torch
from toy import SIZE, toy_corpus, toy_method

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.methods.baselines import finetune
from fewshot_lib.methods.baselines.finetune import FineTuner, NewHeadTuner, RandomStartTuner
from fewshot_lib.methods.fast import stacked
from fewshot_lib.methods.maml import MamlLearner, StackedMamlLearner
from fewshot_lib.methods.protocol import Context, Learner
from fewshot_lib.methods.training import seeded

VARIANTS = [{}, {"skip": True}, {"scale": 0}, {"attentive": False}, {"encoder": "embeddings"}]
pytestmark = [
    pytest.mark.parametrize("changes", VARIANTS, ids=str),
    pytest.mark.parametrize("multi_label", [True, False]),
]


@pytest.fixture(autouse=True)
def stacking_as_on_a_gpu(monkeypatch):
    """With room for three support sets at once, and for fewer sets of queries."""
    monkeypatch.setattr(stacked, "_TEXTS_AT_ONCE", 18)
    monkeypatch.setattr(finetune, "should_stack", lambda network: True)


def tasks(multi_label):
    """Their numbers of queries differ, and they share documents."""
    split = toy_corpus(multi_label).test
    return [sample_episodes(split, 3, 2, 1, seed, n_query=1 + seed % 3)[0] for seed in range(4)]


def network_of(method):
    """In double precision, and moved off its symmetric start."""
    network = method.network(torch.zeros(SIZE), Context()).double()
    generator = torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn(weight.shape, generator=generator, dtype=torch.float64)
    return network


def assert_scores_as_one_at_a_time(learner, episodes):
    pairs = [(episode.support, episode.query.texts) for episode in episodes]
    torch.testing.assert_close(list(learner.score_tasks(pairs)), list(Learner.score_tasks(learner, pairs)))


def test_maml_has_the_plain_forms_masks_loss_gradient_and_scores(vectors, changes, multi_label):
    method = toy_method("maml-tcn-att", vectors, hidden=6, inner_steps=2, test_steps=3, **changes)
    fast, batch = StackedMamlLearner(method, network_of(method)).double(), tasks(multi_label)
    plain, weights = MamlLearner(method, fast.network), list(fast.parameters())
    plain.log_rates = fast.log_rates
    losses = []
    for learner in fast, plain:
        with seeded(0):
            losses.append(sum(learner.meta_losses(batch)))
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, weights, materialize_grads=True) for each in losses)
    )
    assert_scores_as_one_at_a_time(fast, batch)


@pytest.mark.parametrize("kind", [FineTuner, NewHeadTuner, RandomStartTuner])
def test_fine_tuning_drops_the_same_values_and_gives_the_same_scores(vectors, changes, multi_label, kind):
    method = toy_method("random-tcn-att", vectors, hidden=6, tune_steps=3, **changes)
    torch.set_default_dtype(torch.float64)  # For the new heads and networks too.
    try:
        assert_scores_as_one_at_a_time(
            kind(method, method, network_of(method), Context()), tasks(multi_label)
        )
    finally:
        torch.set_default_dtype(torch.float32)
