import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from scipy.special import softmax
from sentence_transformers import SentenceTransformer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize

from fewshot_lib.data.corpus import Document
from fewshot_lib.data.episodes import Examples
from fewshot_lib.data.lexicon import Lexicon
from fewshot_lib.methods.closed_form import best_and_close, ridge
from fewshot_lib.methods.protocol import Checkpoint, Context
from fewshot_lib.methods.sentence.heads import logistic_head
from fewshot_lib.methods.sentence.meta import SentenceMeta
from fewshot_lib.methods.sentence.r2d2 import SentenceR2D2
from fewshot_lib.models.pretrained import DEFAULT_ENCODER, encoder_fingerprint
from fewshot_lib.models.sentence import Encoded, SentenceEncoder
from fewshot_lib.models.token_attention import embed, whiten

SUPPORT = Examples.of(
    [
        Document("1", "They said the wheat harvest was good", ("a",)),
        Document("2", "They said the gold mine was good", ("b",)),
    ],
    ["a", "b"],
    multi_label=False,
)


def test_the_encoder_gives_the_librarys_own_vectors_from_a_name_or_a_folder(tmp_path):
    model, texts = SentenceTransformer(DEFAULT_ENCODER, device="cpu"), ["A short text", "", *SUPPORT.texts]
    model.save(str(tmp_path), create_model_card=False)
    for source in (DEFAULT_ENCODER, str(tmp_path)):
        ours = torch.stack([each.vector for each in SentenceEncoder(source, "cpu", 128)(texts)])
        np.testing.assert_allclose(ours, model.encode(texts), atol=1e-5)
    before = encoder_fingerprint(str(tmp_path))
    (tmp_path / "config.json").write_text("{}")
    assert encoder_fingerprint.__wrapped__(str(tmp_path)) != before


def test_the_ridge_is_scikit_learns_with_an_intercept_and_balanced_labels():
    x, classes = np.random.default_rng(0).normal(size=(6, 4)).astype(np.float32), np.array([0, 0, 0, 1, 1, 2])
    support = Examples((), (), np.eye(3, dtype=np.float32)[classes], ("a", "b", "c"), False)
    coefficients, bias = ridge(torch.tensor(x @ x.T), support, 0.3)
    theirs = KernelRidge(0.3, kernel="precomputed").fit(
        x @ x.T + 1, support.targets, 1 / np.bincount(classes)[classes]
    )
    np.testing.assert_allclose(
        x @ x.T @ coefficients.numpy() + bias.numpy(), theirs.predict(x @ x.T + 1), atol=1e-4
    )


def test_the_logistic_head_is_scikit_learns_balanced_logistic_regression():
    rng = np.random.default_rng(0)
    x, classes = rng.normal(size=(60, 7)).astype(np.float32), rng.choice(3, 60, p=[0.6, 0.3, 0.1])
    ours = logistic_head(
        torch.tensor(x[:, :4]), csr_array(x[:, 4:]), torch.eye(3)[classes], torch.ones(60), 60
    )
    scales = np.array([1, 1, 1, 1, 0.5, 0.5, 0.5])
    theirs = LogisticRegression(C=100, fit_intercept=False, class_weight="balanced", tol=1e-8)
    theirs.fit(x * scales, classes)
    np.testing.assert_allclose(
        torch.cat([ours["head"], ours["word_head"]]), (theirs.coef_ * scales).T, atol=2e-3
    )


def test_the_best_label_is_always_predicted_and_others_within_the_margin():
    scores = best_and_close(np.array([[0.10, 0.08, 0.02], [-0.5, -0.9, -0.7]]), 0.03, multi_label=True)
    assert (scores > 0.5).tolist() == [[True, True, False], [True, False, False]]


def test_the_metric_shrinks_the_direction_in_which_a_label_varies():
    vectors = torch.tensor([[-1.0, 0], [1, 0], [-1, 4], [1, 4]])
    metric = whiten(vectors, torch.eye(2)[[0, 0, 1, 1]], shrinkage=2 / 3)
    torch.testing.assert_close(metric, torch.tensor([[0.5, 0], [0, 1]]))


def test_stems_match_and_rare_ones_weigh_more():
    lexicon = Lexicon.of(["the exports", "the mine"])
    assert lexicon.weights("Exporters, 1987") == {"expor": 1}
    weights = lexicon.weights("the mine")
    assert weights["mine"] / weights["the"] == pytest.approx(np.log(4 / 2) / np.log(4 / 3))


@pytest.mark.parametrize("corpus_free", [True, False])
def test_attention_goes_to_the_words_that_tell_the_labels_apart(corpus_free):
    text = "They said barley was good"
    for attention in (True, False):
        method = SentenceMeta(attention=attention, corpus_free=corpus_free)
        [trace] = method.load(Checkpoint(), Context()).adapt(SUPPORT).trace([text])
        weights = dict(zip(trace.words, trace.attention[0], strict=True))
        assert (weights["barley"] > (1.3 if corpus_free else 2) * weights["said"]) == attention


def test_the_attended_view_is_a_softmax_over_each_texts_own_tokens():
    rng = np.random.default_rng(0)
    texts = [rng.normal(size=(length, 4)).astype(np.float16) for length in rng.integers(1, 9, 30)]
    keys, expected = 5 * rng.normal(size=(3, 4)), []
    for states in (text.astype(float) for text in texts):
        pooled = softmax((normalize(states) @ keys.T).max(1)) @ states
        expected.append(pooled / np.linalg.norm(pooled))
    encoded = [Encoded(torch.empty(0), torch.tensor(text), torch.empty(0)) for text in texts]
    weights = {"keys": torch.tensor(keys).float(), "origin": torch.zeros(4), "metric": torch.eye(4)}
    np.testing.assert_allclose(embed(encoded, weights), expected, atol=1e-5)


def test_r2d2_is_scikit_learns_ridge_and_its_gradient_reaches_all_three_numbers():
    learner = SentenceR2D2().load(Checkpoint(), Context())
    texts = ["Barley is dear", "Silver is cheap"]
    support, queries = (
        np.c_[learner.encoder.model.encode(list(each)), [1, 1]] for each in (SUPPORT.texts, texts)
    )
    theirs = Ridge(0.5, fit_intercept=False).fit(support, SUPPORT.targets).predict(queries)
    np.testing.assert_allclose(learner.adapt(SUPPORT).scores(texts), softmax(15 * theirs, axis=1), atol=1e-4)
    learner.logits(learner.fit(SUPPORT), texts).square().sum().backward()
    assert [bool(number.grad.abs() > 0) for number in learner.parameters()] == [True] * 3
