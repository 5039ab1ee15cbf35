"""What is particular to each method that does not meta-learn by gradients."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from toy import toy_corpus, toy_learner, toy_method

from fewshot_lib.data.corpus import Document
from fewshot_lib.data.episodes import Examples, sample_episodes
from fewshot_lib.data.vectors import load_vectors
from fewshot_lib.methods.baselines import ulmfit
from fewshot_lib.methods.baselines.doc2vecc import corruption
from fewshot_lib.methods.baselines.tfidf import TfIdf
from fewshot_lib.methods.protocol import Context
from fewshot_lib.models.awd_lstm import concat_pool
from fewshot_lib.models.prototypical import distances, prototypes

CORPUS = toy_corpus(False)
[TASK, OTHER_TASK] = sample_episodes(CORPUS.test, 3, 2, 2)


def start_of(name, vectors, task=TASK):
    learner = toy_learner(toy_method(name, vectors, tune_steps=1), CORPUS)
    return learner.network, learner.adapt(task.support).history[0]


def test_random_starts_each_task_from_other_weights(vectors):
    first, second = (start_of("random-tcn-att", vectors, task)[1] for task in (TASK, OTHER_TASK))
    assert not torch.equal(first["encoder.first.weight"], second["encoder.first.weight"])


def test_pretrained_keeps_a_head_with_separate_columns(vectors):
    network, start = start_of("pretrained-tcn-att", vectors)
    assert torch.equal(start["weight"], network.weight)
    assert len(start["weight"].unique(dim=0)) == 3


def test_supervised_learns_all_training_labels_and_then_gets_a_new_head(vectors):
    network, start = start_of("supervised-tcn-att", vectors)
    assert len(network.weight.unique(dim=0)) == len(CORPUS.train.labels)
    assert torch.equal(start["encoder.first.weight"], network.encoder.first.weight)
    assert not start["weight"].any()


@pytest.mark.parametrize("name", ["svm", "naive-bayes", "knn"])
def test_a_label_that_is_always_or_never_on_is_predicted_so(vectors, name):
    documents = [Document("1", "rain wheat", ("always", "some")), Document("2", "gold mine", ("always",))]
    support = Examples.of(documents, ["always", "never", "some"], multi_label=True)
    scores = toy_learner(toy_method(name, vectors), CORPUS).adapt(support).scores(["wheat", "gold"])
    assert (scores > 0.5).tolist() == [[True, False, True], [True, False, False]]


def test_tfidf_features_are_scikit_learns_on_background_and_support(monkeypatch):
    monkeypatch.setattr(TfIdf, "fit", lambda self, features, support: features)
    features = toy_learner(TfIdf(classifier="knn"), CORPUS).adapt(TASK.support)
    words = sorted({word for text in TASK.support.texts for word in text.split()})
    theirs = TfidfVectorizer(vocabulary=words, sublinear_tf=True).fit(
        [*CORPUS.background(), *TASK.support.texts]
    )
    np.testing.assert_allclose(
        features(TASK.query.texts).toarray(), theirs.transform(TASK.query.texts).toarray()
    )


def test_corruption_keeps_a_tenth_of_the_words_and_leaves_the_mean_unbiased():
    torch.manual_seed(0)
    weights = corruption(torch.tensor([[1.0, 1, 1, 1, 0]]).repeat(20_000, 1), keep=0.1)
    assert (weights[..., :4] > 0).float().mean() == pytest.approx(0.1, abs=0.003)
    torch.testing.assert_close(weights.mean((0, 1)), torch.tensor([0.25] * 4 + [0]), atol=0.01, rtol=0)


def test_doc2vecc_trains_with_the_corrupted_document(vectors):
    tables = [
        toy_method("doc2vecc-knn", vectors, keep=keep, epochs=2).train(
            CORPUS.train, CORPUS.validation, Context()
        )
        for keep in (0.1, 1.0)
    ]
    assert not torch.allclose(tables[0].tensors["table"], tables[1].tensors["table"], atol=1e-3)


def test_doc2vec_gives_a_text_one_vector_whatever_came_before(vectors):
    first, second = (toy_learner(toy_method("doc2vec-knn", vectors, epochs=5), CORPUS) for _ in range(2))
    texts = TASK.support.texts
    np.testing.assert_array_equal(first.features(texts), second.features(texts[::-1])[::-1])


def test_the_slanted_triangle_climbs_for_a_tenth_and_falls():
    rates = np.array([ulmfit.slanted_triangle(step, 100) for step in range(101)])
    np.testing.assert_allclose(rates, np.interp(range(101), [0, 10, 100], [1 / 32, 1, 1 / 32]))
    assert [ulmfit.slanted_triangle(step, 2) for step in range(2)] == [1 / 32, 1]


def test_each_lower_group_learns_more_slowly():
    weights = [torch.zeros((), requires_grad=True) for _ in range(3)]
    ulmfit.descend([[weight] for weight in weights], rate=32, steps=1, loss=lambda step: -sum(weights))
    assert [weight.item() for weight in weights] == pytest.approx([1, 1 / 2.6, 1 / 2.6**2], rel=1e-5)


def test_ulmfit_tunes_the_language_model_and_then_unfreezes_from_the_top(vectors, monkeypatch):
    learner, stages = toy_learner(toy_method("ulmfit", vectors), CORPUS), []
    monkeypatch.setattr(
        ulmfit, "descend", lambda groups, *_: stages.append([id(group[0]) for group in groups])
    )
    learner.adapt(TASK.support)
    [top, bottom, embedding], [head], second, third = stages
    assert (second, third) == ([head, top], [head, top, bottom, embedding])


def test_ulmfits_embedding_is_the_principal_components_of_the_word_vectors(vectors):
    table, words = (
        load_vectors(vectors),
        sorted({word for text in CORPUS.train.texts for word in text.split()}),
    )
    ours = ulmfit.WordEmbedding.fit(table, words[:-5], size=4)(words).numpy()
    theirs = PCA(4, svd_solver="full").fit(table.of_words(words[:-5])).transform(table.of_words(words))
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs), atol=1e-3)


def test_a_texts_length_does_not_set_the_length_of_its_embedding(vectors):
    texts = [TASK.support.texts[0], " ".join(CORPUS.train.texts)]
    for length, expected in (8, pytest.approx(1)), (0, pytest.approx(3, abs=1.9)):
        short, long = toy_learner(toy_method("protonet-untrained", vectors, length=length), CORPUS).embed(
            texts
        )
        assert (long.norm() / short.norm()).item() == expected


def test_concat_pooling_by_hand():
    states = torch.tensor([[[1.0], [5.0], [3.0]], [[-2.0], [9.0], [9.0]]])
    assert concat_pool(states, torch.tensor([3, 1])).tolist() == [[3, 5, 3], [-2, -2, -2]]


def test_prototypes_by_hand():
    support, targets = torch.tensor([[0.0, 0], [4, 3], [2, 0], [4, 5]]), torch.eye(2)[[0, 1, 0, 1]]
    assert prototypes(support, targets).tolist() == [[1, 0], [4, 4]]
    assert distances(torch.tensor([[1.0, 4]]), prototypes(support, targets)).tolist() == [[4, 3]]


@pytest.mark.parametrize(("name", "symmetric"), [("protonet", True), ("hybrid-protonet", False)])
def test_only_the_hybrid_depends_on_the_order_of_the_classes(vectors, name, symmetric):
    learner = toy_learner(toy_method(name, vectors, steps=5), CORPUS)
    backwards = replace(TASK.support, targets=TASK.support.targets[:, ::-1].copy())
    before, after = (learner.adapt(support).scores(TASK.query.texts) for support in (TASK.support, backwards))
    assert np.allclose(before, after[:, ::-1], atol=1e-6) == symmetric


def test_doc2vec_infers_long_vectors_in_memory_of_its_own(vectors, monkeypatch):
    """Without `work`, gensim writes to a buffer that it has freed, and from 256 dimensions it can crash."""
    from gensim.models import doc2vec_inner

    learner = toy_learner(toy_method("doc2vec-knn", vectors, epochs=1, size=300), CORPUS)
    spy = Mock(wraps=doc2vec_inner.train_document_dbow)
    monkeypatch.setattr(doc2vec_inner, "train_document_dbow", spy)
    assert np.isfinite(learner.features(TASK.support.texts)).all()
    assert {call.kwargs["work"].shape for call in spy.call_args_list} == {(300,)}


@pytest.mark.parametrize(
    ("name", "theirs"), [("svm", LinearSVC(random_state=0)), ("naive-bayes", MultinomialNB())]
)
def test_with_priors_a_classifier_is_scikit_learns_default_one(name, theirs):
    [task] = sample_episodes(toy_corpus(True).test, 4, 1, 1)
    rng = np.random.default_rng(0)
    support, queries = rng.random((4, 6)), rng.random((50, 6))
    method = TfIdf(classifier=name, priors=True, svm_cost=1, smoothing=1)
    ours = method.fit(lambda texts: support if texts else queries, task.support).scores([]) > 0.5
    np.testing.assert_array_equal(
        ours[:, 0], theirs.fit(support, task.support.targets[:, 0]).predict(queries)
    )
