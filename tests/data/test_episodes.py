import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewshot_lib.data.corpora import load_corpus
from fewshot_lib.data.corpus import SPLITS, Document, Split
from fewshot_lib.data.episodes import sample_episode, sample_episodes, sample_pool
from fewshot_lib.errors import UserError


@pytest.mark.parametrize("name", ["minireuters", "reuters-single"])
def test_no_label_document_or_text_crosses_splits(name):
    splits = [getattr(load_corpus(name), split) for split in SPLITS]
    labels = [label for split in splits for label in split.labels]
    texts = [" ".join(text.lower().split()) for split in splits for text in split.texts]
    assert len(labels) == len(set(labels))
    assert len(texts) == len(set(texts))
    assert all(set(d.labels) <= set(split.labels) for split in splits for d in split.documents)


@pytest.mark.parametrize(("n_way", "k_shot"), [(2, 1), (5, 1), (10, 5), (15, 8)])
def test_episodes_keep_the_protocol(n_way, k_shot):
    split = load_corpus("minireuters").test
    labels_of = {document.id: document.labels for document in split.documents}
    for episode in sample_episodes(split, n_way, k_shot, 20):
        support, query = episode.support, episode.query
        assert len(set(support.labels)) == n_way
        assert len(support.ids) == n_way * k_shot
        assert len(query.ids) <= 15 * n_way
        assert len({*support.ids, *query.ids}) == len(support.ids) + len(query.ids)
        assert (support.targets.sum(0) >= k_shot).all()
        assert (query.targets.sum(0) >= 1).all()
        for id_, target in zip(support.ids + query.ids, [*support.targets, *query.targets], strict=True):
            assert target.tolist() == [label in labels_of[id_] for label in support.labels]


@st.composite
def tasks(draw):
    """N, K and a split in which every label has K + 1 documents of its own, besides any that it shares."""
    labels, k_shot = "abcdef"[: draw(st.integers(2, 6))], draw(st.integers(1, 4))
    shared = draw(st.lists(st.sets(st.sampled_from(labels), min_size=1).map(sorted), max_size=20))
    of_documents = [*(labels * (k_shot + 1)), *shared]
    documents = tuple(Document(str(i), f"text {i}", tuple(own)) for i, own in enumerate(of_documents))
    return Split(tuple(labels), documents, multi_label=True), draw(st.integers(2, len(labels))), k_shot


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(tasks(), st.integers(1, 5), st.integers(0, 2**32))
def test_any_split_with_enough_documents_gives_a_fair_episode(task, n_query, seed):
    split, n_way, k_shot = task
    [episode] = sample_episodes(split, n_way, k_shot, 1, seed, n_query)
    support, query = episode.support, episode.query
    assert support.labels == query.labels and len(set(support.labels)) == n_way
    assert len(support.ids) == n_way * k_shot and n_way <= len(query.ids) <= n_way * n_query
    assert len({*support.ids, *query.ids}) == len(support.ids) + len(query.ids)
    assert (support.targets.sum(0) >= k_shot).all() and query.targets.any(0).all()
    for examples in (support, query):
        for id_, text, target in zip(examples.ids, examples.texts, examples.targets, strict=True):
            document = split.documents[int(id_)]
            assert text == document.text
            assert target.tolist() == [label in document.labels for label in support.labels]
    assert sample_episodes(split, n_way, k_shot, 3, seed, n_query)[0].query.ids == query.ids


def test_a_shorter_list_starts_a_longer_one_and_the_seed_matters():
    def ids(count, seed):
        return [e.query.ids for e in sample_episodes(load_corpus("minireuters").test, 5, 1, count, seed)]

    assert ids(3, 0) == ids(8, 0)[:3] != ids(3, 1)


def test_a_pool_can_fill_an_episode():
    rng = np.random.default_rng(0)
    for _ in range(20):
        pool = sample_pool(load_corpus("minireuters").train, 10, 9, rng)
        assert len(pool.documents) <= 90
        assert set(sample_episode(pool, 5, 1, 3, rng).support.labels) <= set(pool.labels)


def test_labels_that_share_too_many_documents_are_refused():
    split = Split(("a", "b"), tuple(Document(str(i), "", ("a", "b")) for i in range(3)), True)
    with pytest.raises(UserError, match="fewer ways or shots"):
        sample_episodes(split, 2, 1, 1)
