"""MAML and ATAML, against finite differences and a plain loop over tasks."""

import copy

import numpy as np
import pytest
import torch
from torch.nn import functional as F
from toy import SIZE, toy_corpus, toy_learner, toy_method

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.methods.ataml import AtamlLearner, algorithm_1
from fewshot_lib.methods.baselines.finetune import FineTuner
from fewshot_lib.methods.fast.ataml import BatchedAtamlLearner
from fewshot_lib.methods.meta import normalised
from fewshot_lib.methods.protocol import Context


def untrained(name, vectors, **changes):
    """A learner in double precision, moved off its symmetric start."""
    method = toy_method(
        name, vectors, **{"hidden": 6, "dropout": 0.0, "inner_steps": 3, "test_steps": 3} | changes
    )
    learner = method.learner(method.network(torch.zeros(SIZE), Context())).double()
    generator = torch.Generator().manual_seed(0)
    for weight in learner.parameters():
        weight.data += 0.1 * torch.randn(weight.shape, generator=generator, dtype=torch.float64)
    return learner


def tasks(multi_label):
    """Their numbers of queries differ, and they share documents."""
    split = toy_corpus(multi_label).test
    return [sample_episodes(split, 3, 2, 1, seed, n_query=1 + seed % 3)[0] for seed in range(4)]


@pytest.mark.parametrize("multi_label", [True, False])
@pytest.mark.parametrize("encoder", ["tcn", "lstm"])
@pytest.mark.parametrize("name", ["maml-tcn-att", "ataml-tcn-att"])
def test_the_meta_gradient_of_every_parameter_matches_finite_differences(vectors, name, encoder, multi_label):
    check_meta_gradient(untrained(name, vectors, encoder=encoder), tasks(multi_label)[:2])


def check_meta_gradient(learner, batch):
    multi_label = batch[0].support.multi_label
    sum(learner.meta_losses(batch)).backward()
    learner.eval()  # The same steps, but with no graph of second order to build.
    generator = torch.Generator().manual_seed(1)
    for part, weight in learner.named_parameters():
        start, direction = (
            weight.data.clone(),
            torch.randn(weight.shape, generator=generator, dtype=torch.float64),
        )
        losses = []
        for step in (1e-7, -1e-7):
            weight.data = start + step * direction
            losses.append(sum(learner.meta_losses(batch)).item())
        weight.data = start
        expected = (losses[0] - losses[1]) / 2e-7
        assert (weight.grad * direction).sum().item() == pytest.approx(expected, rel=1e-4, abs=1e-7), part
        # A softmax ignores what all its logits share, and so the head's one shared column.
        assert abs(expected) > 1e-7 or (not multi_label and part in ("network.weight", "network.bias")), part
    learner.train()


def written_out_meta_loss(learner, batch):
    """Algorithm 1 as printed: one task and one document at a time."""
    method, network, rates = learner.method, learner.network, learner.log_rates

    def loss(theta, examples):
        logits = []
        for text in examples.texts:
            states = network.encoder(method.tokens(network, [text]))
            c = ((states @ theta["attention"])[:, None] * states if method.attentive else states).mean(0)
            logits.append(
                theta["weight"] @ (method.scale * c / c.norm() if method.scale else c) + theta["bias"]
            )
        logits, targets = torch.stack(logits), torch.tensor(examples.targets).double()
        if examples.multi_label:
            return F.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(logits)
        return F.cross_entropy(logits, targets)

    total = 0
    for task in batch:
        theta = {"weight": network.weight.repeat(3, 1), "bias": network.bias.repeat(3)}
        theta |= {"attention": network.attention} if method.attentive else {}
        for _ in range(method.inner_steps):
            slopes = torch.autograd.grad(loss(theta, task.support), list(theta.values()), create_graph=True)
            theta = {n: theta[n] - rates[n].exp() * slope for n, slope in zip(theta, slopes, strict=True)}
        total += loss(theta, task.query) / len(batch)
    return total


@pytest.mark.parametrize("multi_label", [True, False])
@pytest.mark.parametrize(
    ("name", "scale"),
    [("ataml-tcn-att", 3), ("ataml-tcn-att", 0), ("taml-tcn", 3), ("ataml-lstm-att", 3), ("maml-emb-att", 3)],
)
def test_the_meta_loss_equals_one_written_out_for_each_document(vectors, name, scale, multi_label):
    learner, batch = untrained(name, vectors, scale=scale), tasks(multi_label)
    losses = sum(learner.meta_losses(batch)), written_out_meta_loss(learner, batch)
    torch.testing.assert_close(*losses)
    weights = list(learner.parameters())
    torch.testing.assert_close(
        *(torch.autograd.grad(loss, weights, materialize_grads=True) for loss in losses)
    )


def test_a_normalised_step_has_one_size_in_every_task():
    step = normalised(torch.tensor([[1.0, -7.0], [0.1, 0.7], [0.0, 0.0]]), has_task_axis=True)
    torch.testing.assert_close(step, torch.tensor([[0.2, -1.4], [0.2, 1.4], [0.0, 0.0]]))


@pytest.mark.parametrize("name", ["maml-tcn-att", "ataml-tcn-att"])
def test_normalised_steps_have_the_right_meta_gradient_and_keep_tasks_apart(vectors, name):
    learner = untrained(name, vectors, scale=0, inner_rule="normalised", head_rate=0.1, attention_rate=0.1)
    batch = tasks(True)[:2]
    check_meta_gradient(learner, batch)
    alone = [sum(learner.meta_losses([task])) for task in batch]
    torch.testing.assert_close(sum(learner.meta_losses(batch)), sum(alone) / 2)


def plain_twin(learner):
    """The plain ATAML learner, on the very same weights."""
    plain = AtamlLearner(learner.method, learner.network)
    plain.log_rates = learner.log_rates
    return plain


ATAML_VARIANTS = [
    {"skip": True},
    {},
    {"scale": 0},
    {"attentive": False},
    {"encoder": "lstm"},
    {"inner_rule": "normalised"},
]


@pytest.mark.parametrize("multi_label", [True, False])
@pytest.mark.parametrize("changes", ATAML_VARIANTS, ids=str)
def test_batched_ataml_has_the_plain_forms_loss_gradient_and_scores(vectors, changes, multi_label):
    fast, batch = untrained("ataml-tcn-att", vectors, **changes), tasks(multi_label)
    plain, weights = plain_twin(fast), list(fast.parameters())
    losses = [sum(learner.meta_losses(batch)) for learner in (fast, plain)]
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(
        *(torch.autograd.grad(loss, weights, materialize_grads=True) for loss in losses)
    )
    pairs = [(task.support, task.query.texts) for task in batch]
    torch.testing.assert_close(list(fast.score_tasks(pairs)), list(plain.score_tasks(pairs)))


@pytest.mark.parametrize("name", ["ataml-tcn-att", "ataml-tcn-fixed-att", "taml-tcn"])
def test_algorithm_1_ends_at_the_weights_that_a_real_run_does(vectors, name):
    method, corpus = toy_method(name, vectors, steps=4, dropout=0.0), toy_corpus(True)
    context = Context(n_way=3, k_shot=2, stop_at=4)
    real = method.meta_train(corpus.train, corpus.validation, context)
    plain = algorithm_1(method, corpus.train, context)
    assert isinstance(real, BatchedAtamlLearner)
    # One step of Adam moves a weight by about 5e-4.
    torch.testing.assert_close(plain.state_dict(), real.state_dict(), atol=2e-5, rtol=0)


def test_many_tasks_over_many_texts_are_scored_as_one_at_a_time(vectors, monkeypatch):
    monkeypatch.setattr("fewshot_lib.methods.fast.ataml._TEXTS_AT_ONCE", 1000)
    learner, episodes = (
        untrained("ataml-tcn-att", vectors),
        sample_episodes(toy_corpus(True).train, 3, 2, 230),
    )
    pairs = [(episode.support, episode.query.texts) for episode in episodes]
    for (support, queries), scores in list(zip(pairs, learner.score_tasks(pairs), strict=True))[::10]:
        np.testing.assert_allclose(scores, learner.adapt(support).scores(queries))


def test_ataml_leaves_the_encoder_alone_when_it_adapts_and_maml_does_not(vectors):
    support = tasks(True)[0].support
    for name, adapts_encoder in (("ataml-tcn-att", False), ("maml-tcn-att", True)):
        learner = untrained(name, vectors)
        before = copy.deepcopy(learner.state_dict())
        history = learner.adapt(support).history
        moved = {part for part, weight in history[-1].items() if not torch.equal(weight, history[0][part])}
        assert moved >= {"attention", "weight", "bias"}
        assert any(part.startswith("encoder.") for part in moved) == adapts_encoder
        torch.testing.assert_close(learner.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize("frozen_encoder", [True, False])
def test_fine_tuning_moves_all_the_weights_but_a_frozen_encoder(vectors, frozen_encoder):
    start = untrained("ataml-tcn-att-finetuned", vectors, tune_steps=2, frozen_encoder=frozen_encoder)
    tuner = FineTuner(start.method, start.method, start.network, Context())
    before, after = tuner.adapt(tasks(True)[0].support).history
    moved = {name for name in before if not torch.equal(before[name], after[name])}
    assert moved == ({"attention", "weight", "bias"} if frozen_encoder else set(before))


@pytest.mark.parametrize("name", ["maml-tcn-att", "ataml-tcn-att"])
def test_bfloat16_is_close_to_float32_and_never_falls_back_to_it(vectors, name):
    gradients = []
    for arithmetic in ("float32", "bfloat16"):
        learner = untrained(name, vectors, arithmetic=arithmetic, inner_steps=2, head_rate=0.5).float()
        sum(learner.meta_losses(tasks(True)[:2])).backward()
        gradients.append(torch.cat([weight.grad.flatten() for weight in learner.parameters()]))
    assert not torch.equal(*gradients)
    assert torch.cosine_similarity(*gradients, dim=0) > 0.99


@pytest.mark.parametrize(
    ("name", "frozen"), [("ataml-tcn-att", set()), ("ataml-tcn-fixed-att", {"attention"})]
)
def test_meta_training_moves_the_encoder_and_all_else_but_fixed_attention(vectors, name, frozen):
    method = toy_method(name, vectors, steps=3)
    trained = toy_learner(method, toy_corpus(True)).network
    start = method.network(trained.word_mean, Context())
    assert {n for n, w in trained.named_parameters() if torch.equal(w, start.get_parameter(n))} == frozen


@pytest.mark.parametrize("name", ["ataml-tcn-att", "maml-tcn-att"])
def test_word_contributions_and_the_bias_add_up_to_the_logit(vectors, name):
    task = tasks(True)[0]
    predictor, text = untrained(name, vectors).adapt(task.support), task.query.texts[0]
    [trace] = predictor.trace([text])
    bias = np.stack([weights["bias"].detach() for weights in predictor.history])
    assert trace.words == text.split()
    assert trace.attention.shape == (4, len(trace.words))
    np.testing.assert_allclose(1 / (1 + np.exp(-trace.contribution.sum(1) - bias)), trace.scores)
    np.testing.assert_allclose(trace.scores[-1], predictor.scores([text])[0])
