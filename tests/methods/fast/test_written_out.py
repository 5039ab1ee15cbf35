"""The derivatives that are written out, against autograd on the plain network."""

import numpy as np
import pytest
import torch
from toy import SIZE, toy_corpus, toy_method

from fewshot_lib.data.episodes import Examples, sample_episodes
from fewshot_lib.methods import maml
from fewshot_lib.methods.baselines import finetune
from fewshot_lib.methods.baselines.finetune import FineTuner
from fewshot_lib.methods.fast import encoder
from fewshot_lib.methods.fast.maml import WrittenOutMamlLearner
from fewshot_lib.methods.fast.tcn import Derivatives, TcnLoss
from fewshot_lib.methods.protocol import Context
from fewshot_lib.models import tokens

VARIANTS = [{}, {"attentive": False}, {"scale": 0}, {"per_label_step": True}]


def network_of(method, dtype=torch.float64):
    """A network that is moved off its symmetric start."""
    network = method.network(torch.zeros(SIZE), Context()).to(dtype)
    generator = torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn(weight.shape, generator=generator)
    return network


@pytest.fixture
def both(vectors, monkeypatch):
    """Yields a method twice: while its gradients are left to autograd, and while they are written out."""

    def methods(name, **changes):
        method = toy_method(name, vectors, hidden=6, dropout=0.0, **changes)
        with monkeypatch.context() as patch:
            for module in (encoder, finetune, maml):
                patch.setattr(module, "is_written_out", lambda method, network: False)
            yield method
        yield method

    return methods


def episodes(multi_label):
    return sample_episodes(toy_corpus(multi_label).test, 3, 2, 2, n_query=2)


@pytest.mark.parametrize("multi_label", [True, False])
@pytest.mark.parametrize("changes", VARIANTS)
@pytest.mark.parametrize("name", ["maml-tcn-att", "ataml-tcn-att"])
def test_a_meta_learner_has_autograds_loss_gradient_and_scores(both, name, changes, multi_label):
    results, written_out = [], []
    for method in both(name, inner_steps=3, test_steps=4, head_rate=0.5, **changes):
        learner, tasks = method.learner(network_of(method)).double(), episodes(multi_label)
        loss = sum(learner.meta_losses(tasks))
        loss.backward()
        gradients = {part: weight.grad for part, weight in learner.named_parameters()}
        scores = list(learner.score_tasks([(task.support, task.query.texts) for task in tasks]))
        results.append((loss, gradients, scores))
        written_out.append(isinstance(learner, WrittenOutMamlLearner))
    assert written_out == [False, name.startswith("maml")]
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("multi_label", [True, False])
@pytest.mark.parametrize("changes", [{}, {"attentive": False}, {"frozen_encoder": True}])
def test_fine_tuning_ends_at_autograds_weights(both, changes, multi_label):
    task, results = episodes(multi_label)[0], []
    for method in both("ataml-tcn-att-finetuned", tune_steps=4, **changes):
        learner = FineTuner(method, method, network_of(method), Context())
        predictor = learner.adapt(task.support)
        results.append((predictor.history[-1], predictor.scores([*task.query.texts, ""])))
    torch.testing.assert_close(*results)
    start, end = predictor.history
    moved = {name for name in start if not torch.equal(start[name], end[name])}
    assert moved == ({"attention", "weight", "bias"} if method.frozen_encoder else set(start))


@pytest.mark.parametrize("seed", range(6))
def test_with_dropout_the_curvature_is_the_slope_of_the_gradient(vectors, seed):
    rng = np.random.default_rng(seed)
    words = [word for text in toy_corpus(True).test.texts for word in text.split()]
    texts = tuple(" ".join(rng.choice(words, size)) for size in rng.integers(0, 20, size=4))
    examples = Examples(texts, texts, rng.integers(2, size=(4, 3)).astype(np.float32), ("a", "b", "c"), True)
    method = toy_method("maml-tcn-att", vectors, hidden=6, dropout=0.5)
    network = network_of(method)
    loss = TcnLoss(method, network, examples)

    def near(step):
        torch.manual_seed(seed)  # The same masks each time.
        return Derivatives(loss, {name: start[name] + step * direction[name] for name in start})

    with torch.no_grad():
        start = {
            name: weight + 0.1 * torch.from_numpy(rng.normal(size=weight.shape))
            for name, weight in network.initial_weights(3).items()
        }
        direction = {name: torch.from_numpy(rng.normal(size=start[name].shape)) for name in start}
        here, ahead, behind = near(0), near(1e-7), near(-1e-7)
        slope = {name: (ahead.gradient[name] - behind.gradient[name]) / 2e-7 for name in start}
        torch.testing.assert_close(here.curvature(direction), slope, rtol=1e-4, atol=1e-6)
    along = sum((here.gradient[name] * direction[name]).sum() for name in start)
    assert along.item() == pytest.approx((ahead.head.loss() - behind.head.loss()).item() / 2e-7, rel=1e-4)


def test_dropout_keeps_the_mean_and_draws_a_new_mask_each_time():
    first, second = torch.ones(500, 64), torch.ones(500, 64)
    torch.manual_seed(0)
    encoder._activate(first, 0.25), encoder._activate(second, 0.25)
    assert (first == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert first.mean().item() == pytest.approx(1, abs=0.02)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.25**2, abs=0.01)


@pytest.mark.parametrize("available", [True, False])
@pytest.mark.parametrize("name", ["maml-tcn-att", "ataml-tcn-att"])
def test_bfloat16_is_close_to_float32_and_is_float32_on_other_processors(
    vectors, monkeypatch, name, available
):
    monkeypatch.setattr(tokens, "has_bfloat16", lambda: available)
    gradients = []
    for arithmetic in ("float32", "bfloat16"):
        method = toy_method(name, vectors, arithmetic=arithmetic, dropout=0.0, inner_steps=2, head_rate=0.5)
        learner = method.learner(network_of(method, torch.float32))
        sum(learner.meta_losses(episodes(True))).backward()
        gradients.append(torch.cat([weight.grad.flatten() for weight in learner.parameters()]))
    assert torch.equal(*gradients) != available
    assert torch.cosine_similarity(*gradients, dim=0) > 0.99
