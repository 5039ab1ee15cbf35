import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from torch import nn
from toy import toy_corpus, toy_method

from fewshot_lib.data.corpus import Document, Split
from fewshot_lib.data.episodes import Examples, sample_episodes
from fewshot_lib.methods.baselines.signature_attention import AttentionGenerator
from fewshot_lib.methods.baselines.signatures import SignatureLearner, Signatures, SourcePool
from fewshot_lib.methods.protocol import Context
from fewshot_lib.methods.training import seeded


def documents(**texts):
    return tuple(Document(label, text, (label,)) for label, text in texts.items())


def untrained(method, train):
    pool = SourcePool(train, method)
    with seeded(0):
        return SignatureLearner(method, torch.from_numpy(pool.rows), torch.from_numpy(pool.shares())).eval()


@pytest.fixture
def tiny(tmp_path):
    """Four words in two dimensions. Meta-train is three quarters "the" and a quarter "oil".

    So its mean is (1, 1), which leaves oil (3, 0), the (-1, 0), corn (1, -4) and gold (1, 1).
    """
    path = tmp_path / "tiny.txt"
    path.write_text("oil 4 1\nthe 0 1\ncorn 2 -3\ngold 2 2\n")
    method = Signatures(vectors=str(path), epsilon=0.25)
    return method, Split(("a", "b"), documents(a="the oil", b="the the"), multi_label=False)


def test_the_signatures_of_a_case_worked_by_hand(tiny):
    learner = untrained(*tiny)
    # The two means are (1, 0) and (0, -2). So XXᵀ + I = diag(2, 5), and W = diag(1/2, -2/5).
    support = Examples.of(documents(x="the oil", y="the corn"), ["x", "y"], multi_label=False)
    texts = learner.read(["the oil gold", "corn unheard"])
    signatures = learner.signatures(texts, learner.first_weights(support), learner.pool_shares.numpy())
    general = [0.25 / (0.25 + 0.75), 0.25 / (0.25 + 0.25), 1, 1, 1]
    specific = [1 / 2, 3 / 2, max(1 / 2, 2 / 5), 4 * 2 / 5, 0]
    np.testing.assert_allclose(signatures.T, [general, specific], atol=1e-6)


def test_centring_takes_meta_trains_mean_from_the_known_words(tiny):
    learner = untrained(*tiny)
    for _ in range(2):  # Reading leaves the shared table as it was.
        means = learner.read(["gold", "unheard", "oil corn"]).pool()
        np.testing.assert_allclose(means, [[1, 1], [0, 0], [2, -2]])


def test_a_training_episodes_labels_leave_the_source_pool(tiny, vectors, monkeypatch):
    method, train = tiny
    pool = SourcePool(train, method)  # Its words are "oil" and "the".
    assert pool.shares(without=["b"]).tolist() == [0.5, 0.5]
    assert pool.shares(without=["a"]).tolist() == [0, 1]
    assert pool.shares(without=["a", "b"]).tolist() == pool.shares().tolist() == [0.25, 0.75]

    def loss(learner, episode, pool_shares):
        in_pool = learner.pool_rows.numpy()[pool_shares > 0]
        for label in corpus.train.labels:
            [keyword] = learner.vectors.rows(f"key{label}a")
            assert (keyword in in_pool) == (label not in episode.support.labels)
        checked.append(episode)
        return learner.log_scale

    corpus, checked = toy_corpus(False), []
    monkeypatch.setattr(SignatureLearner, "loss", loss)
    toy_method("signatures", vectors).train(corpus.train, corpus.validation, Context(stop_at=3))
    assert len(checked) == 3


def test_the_attention_is_that_of_one_bidirectional_lstm_on_each_text_alone():
    lengths = np.array([5, 1, 40, 16, 17, 33, 2])
    with seeded(0):
        generator, signatures = AttentionGenerator(8, dropout=0), 3 * torch.rand(lengths.sum(), 2)
    plain = nn.LSTM(2, 4, bidirectional=True)
    left, right = (lstm.state_dict() for lstm in generator.lstms)
    plain.load_state_dict(left | {f"{name}_reverse": weight for name, weight in right.items()})
    texts = signatures.split(lengths.tolist())
    expected = [(plain(text)[0] @ generator.vectors.flatten()).softmax(dim=0) for text in texts]
    torch.testing.assert_close(generator(signatures, lengths), torch.cat(expected))


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_scores_are_scikit_learns_ridge_on_the_attended_texts(vectors, multi_label):
    corpus = toy_corpus(multi_label)
    learner = untrained(toy_method("signatures", vectors), corpus.train).requires_grad_(False)
    [task] = sample_episodes(corpus.test, 3, 2, 1)
    of_task = learner.first_weights(task.support), learner.pool_shares.numpy()
    support, query = (learner.embed(part.texts, *of_task) for part in (task.support, task.query))
    fitted = Ridge(alpha=0.1, fit_intercept=False).fit(support, task.support.targets).predict(query)
    odds = np.exp(10 * (fitted - 0.4))
    expected = odds / (1 + odds) if multi_label else odds / odds.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(learner.adapt(task.support).scores(task.query.texts), expected, atol=1e-4)


def test_the_meta_gradient_of_every_weight_matches_a_finite_difference(vectors):
    corpus = toy_corpus(True)
    learner = untrained(toy_method("signatures", vectors), corpus.train)
    [task] = sample_episodes(corpus.train, 3, 2, 1)
    shares = learner.pool_shares.numpy()
    learner.loss(task, shares).backward()
    with torch.no_grad():
        for name, weight in learner.named_parameters():
            step, losses = 0.02 * weight.grad / weight.grad.norm(), []
            for move in (step, -2 * step, step):
                weight += move
                losses.append(float(learner.loss(task, shares)))
            assert (losses[0] - losses[1]) / 0.04 == pytest.approx(float(weight.grad.norm()), rel=0.05), name
