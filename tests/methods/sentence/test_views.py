"""The views of `sentence-meta`, its head, and the head that sees the queries together."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize
from toy import toy_corpus, toy_learner, toy_method

from fewshot_lib.data.episodes import Examples, sample_episodes
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.methods.scoring import evaluate
from fewshot_lib.methods.sentence import meta
from fewshot_lib.methods.sentence.joint import JointHead, cosines_to_centres, make_even
from fewshot_lib.methods.sentence.view_head import Tasks, ViewHead
from fewshot_lib.methods.sentence.views import VIEWS, Viewer, fit_metric
from fewshot_lib.models.encodings import shared_encoder
from fewshot_lib.models.pretrained import DEFAULT_ENCODER


def clusters(counts, noise=0.3, seed=0):
    """A task with one example of each label and `counts` queries, in one view, and the queries' labels."""
    rng, n_way = np.random.default_rng(seed), len(counts)
    labels = np.r_[np.arange(n_way), np.repeat(np.arange(n_way), counts)]
    points = np.eye(16)[labels] + noise * rng.normal(size=(len(labels), 16))
    return torch.tensor(cosine_similarity(points)).float()[None], labels[n_way:]


def test_the_views_are_the_encoders_own_states_and_tfidf():
    encoder, texts = shared_encoder(DEFAULT_ENCODER, "cpu", 128), ["wheat harvest", "gold mine", "wheat mine"]
    network, tokens = encoder.model[0].auto_model, encoder.model.tokenizer(texts, return_tensors="pt")
    with torch.no_grad():
        layers = network(**tokens, output_hidden_states=True).hidden_states
    mean = normalize(layers[6].mean(1))
    space = {"origins": torch.zeros(3, 384), "bank": torch.tensor(mean[:1])}
    examples = Examples((), tuple(texts[:2]), np.eye(2, dtype=np.float32), ("a", "b"), False)
    cosines = Viewer(VIEWS, encoder, space, Lexicon.of([])).compare(examples, texts[2:], together=True)
    expected = {
        "mean": mean,
        "first": layers[6][:, 0],
        "middle": layers[3].mean(1),
        "neighbours": mean + mean[0],
        "words": [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 0, 1]],
    }
    for view, vectors in expected.items():
        np.testing.assert_allclose(cosines[VIEWS.index(view)], cosine_similarity(vectors), atol=1e-3)


def test_the_metric_shrinks_within_labels_and_stretches_between_them():
    vectors = torch.tensor([[-1.0, 0], [1, 0], [-1, 4], [1, 4]])
    metric = fit_metric(vectors, torch.eye(3)[[0, 0, 2, 2]], shrinkage=2 / 3)
    torch.testing.assert_close(metric, torch.tensor([[0.5, 0], [0, 11**0.5]]))


def test_the_head_is_scikit_learns_kernel_ridge_with_balanced_labels():
    rng, labels = np.random.default_rng(0), np.array([0, 0, 0, 1, 1, 2])
    views = np.stack([cosine_similarity(rng.normal(size=(9, 5))) for _ in range(2)])
    head = ViewHead(["mean", "words"], names=False)
    logits = head(Tasks.of([torch.tensor(views[:, :, :6]).float()], [torch.eye(3)[labels]]), False)
    kernel, sizes = (views[0] + 0.3 * views[1]) / 1.3, np.bincount(labels)[labels]
    ridge = KernelRidge(0.7, kernel="precomputed")
    fitted = ridge.fit(kernel[:6, :6], np.eye(3)[labels] - 1 / 3, sizes.mean() / sizes).predict(
        kernel[6:, :6]
    )
    np.testing.assert_allclose(logits[0].detach().log_softmax(1), log_softmax(20 * fitted, 1), atol=1e-4)


@pytest.mark.parametrize(
    ("head", "multi_label", "unused"),
    [(ViewHead(VIEWS, True), True, []), (JointHead(VIEWS, True, 2, True), False, ["threshold"])],
)
def test_the_meta_gradient_reaches_every_number(head, multi_label, unused):
    points = torch.nn.functional.normalize(torch.tensor(np.random.default_rng(0).random((6, 18, 4))), dim=2)
    tasks = Tasks.of([(points @ points.mT).float()], [torch.eye(3).repeat(3, 1)])
    head(tasks, multi_label)[0, :, 0].sum().backward()
    gradients = dict(zip(head.numbers(), head.log_numbers.grad.tolist(), strict=True))
    assert [name for name, gradient in gradients.items() if abs(gradient) < 1e-5] == unused


def test_a_fold_is_viewed_only_through_the_other_labels(vectors, monkeypatch):
    corpus, checked = toy_corpus(False), []

    def tasks(self, folds, *rest, real=meta.SentenceMeta._training_tasks):
        for fold, viewer in folds:
            others = [each.text for each in corpus.train.documents if each.labels[0] not in fold.labels]
            assert len(viewer.space["bank"]) == len(others) < len(corpus.train.documents)
            assert viewer.lexicon.state() == Lexicon.of(others).state()
            checked.extend(fold.labels)
        return real(self, folds, *rest)

    monkeypatch.setattr(meta.SentenceMeta, "_training_tasks", tasks)
    toy_learner(toy_method("sentence-meta", vectors, steps=1), replace(corpus, background=list))
    assert len(set(checked)) == 12  # Four folds of three.


@pytest.mark.parametrize("count", [2, 7])
@pytest.mark.parametrize("name", ["sentence-meta", "sentence-meta-joint"])
def test_it_trains_on_a_few_labels(vectors, name, count):
    corpus = toy_corpus(False)
    train = replace(
        corpus.train, labels=corpus.train.labels[:count], documents=corpus.train.documents[: 12 * count]
    )
    method = toy_method(name, vectors, steps=3)
    learner = toy_learner(method, replace(corpus, train=train), n_way=min(count, 5))
    [metrics] = evaluate(learner, sample_episodes(corpus.test, 3, 2, 1))
    assert metrics["accuracy"] > 70


def test_a_query_is_compared_with_centres_that_leave_it_out():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(7, 5)), rng.random((7, 3))
    kernel, both = torch.tensor(points @ points.T)[None], torch.tensor(weights)[None]
    [ours] = cosines_to_centres(kernel, both[:, :3], both[:, 3:])
    for i in range(3, 7):
        centres = np.delete(weights, i, 0).T @ np.delete(points, i, 0)
        np.testing.assert_allclose(ours[i - 3], normalize(centres) @ points[i])


def test_evening_out_costs_what_an_optimiser_finds():
    logs = log_softmax(np.random.default_rng(0).normal(size=(6, 3)) + np.array([2, 0, 0]), axis=1)
    [even], cost = make_even(torch.tensor(logs)[None], torch.ones(1, 6, 1), steps=200)
    best = minimize(lambda shifts: logsumexp(logs + shifts, axis=1).sum() - 2 * shifts.sum(), np.zeros(3))
    np.testing.assert_allclose(even.exp().sum(0), [2, 2, 2], atol=1e-4)
    assert cost.item() == pytest.approx(-best.fun, abs=1e-4)
    assert cost.item() == pytest.approx((even.exp() * (even - torch.tensor(logs))).sum().item(), abs=1e-4)


@torch.no_grad()
def test_neither_padding_nor_the_order_of_the_queries_moves_a_joint_score():
    head, (small, _), (large, _) = JointHead(["mean"], False, 4, True), clusters([3, 1, 2]), clusters([4] * 3)
    [alone] = head(Tasks.of([small], [torch.eye(3)]), False)
    order = [0, 1, 2, *range(8, 2, -1)]
    padded, _ = head(Tasks.of([small[:, order][:, :, order], large], [torch.eye(3)] * 2), False)
    torch.testing.assert_close(padded[:6].flip(0), alone, atol=1e-4, rtol=0)


@torch.no_grad()
def test_the_queries_help_when_even_and_do_no_harm_when_uneven():
    def gain(counts):
        made = [clusters(counts, seed=seed) for seed in range(100)]
        tasks = Tasks.of([cosines for cosines, _ in made], [torch.eye(3)] * 100)
        heads = JointHead(["mean"], False, 4, True), ViewHead(["mean"], False)
        joint, alone = ((head(tasks, False).argmax(2).numpy() == made[0][1]).mean() for head in heads)
        return 100 * (joint - alone)

    assert gain([10, 10, 10]) > 5
    assert gain([18, 9, 3]) > 0
