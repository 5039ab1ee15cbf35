from unittest.mock import Mock

import numpy as np
import pytest
from toy import toy_corpus, toy_learner, toy_method

from fewshot_lib.data.episodes import Episode, Examples, sample_episodes
from fewshot_lib.experiments.measurements import (
    class_order,
    cost,
    effective_rank,
    focus,
    rank,
    seconds,
    spread,
    threshold,
)


def test_two_timed_methods_get_the_same_words_but_no_text_that_a_shared_cache_could_hold():
    corpus, learners = toy_corpus(False), [Mock(), Mock()]
    episodes = sample_episodes(corpus.test, 5, 1, 4)
    for learner in learners:
        seconds(learner, episodes, corpus)
    first, second = (
        [text for call in learner.adapt().scores.call_args_list for text in call.args[0]]
        for learner in learners
    )
    assert not set(first) & set(second)
    assert [text.strip() for text in first] == [text for episode in episodes for text in episode.query.texts]


def test_the_cost_of_a_task_leaves_out_the_first_call_and_covers_every_query(monkeypatch):
    clock = [100.0]

    def score_tasks(tasks):  # A second for each query, spent only when the scores are read.
        for _, queries in tasks:
            clock[0] += len(queries)
            yield None

    monkeypatch.setattr("time.process_time", lambda: clock[0])
    episodes = sample_episodes(toy_corpus(False).test, 5, 1, 3, n_query=2)
    assert cost(Mock(score_tasks=score_tasks), episodes, None) == {"seconds": [10, 10]}


def test_the_spread_of_attention_by_hand():
    # The five largest are at 0, 1, 3, 6 and 7. All but the one at 3 have a neighbour among them.
    assert spread(np.array([4, -8, 0, 3, 0, 1, 2, 2.0])) == {"top_word": 40, "in_phrases": 80}


def test_focus_measures_each_story_once(vectors):
    corpus = toy_corpus(True)
    learner = toy_learner(toy_method("ataml-tcn-att", vectors, steps=1, test_steps=1), corpus)
    episodes = sample_episodes(corpus.test, 3, 1, 4, n_query=2)
    stories = {id_ for episode in episodes for id_ in episode.support.ids + episode.query.ids}
    assert len(focus(learner, episodes * 2, corpus)["top_word"]) == len(stories)


def test_the_effective_rank_by_hand():
    # Half of the variance is on the first axis, and a quarter on each of the others. Lengths do not count.
    axes = np.eye(4)[[0, 0, 1, 2]] * [[1], [7], [2], [3]]
    assert effective_rank(np.concatenate([axes, -axes])) == pytest.approx(2**1.5)


def test_the_rank_of_a_network_is_bounded_by_the_width_of_its_states(vectors):
    corpus = toy_corpus(True)
    narrow, wide = (
        rank(toy_learner(toy_method("random-tcn-att", vectors, hidden=hidden), corpus), [], corpus)
        for hidden in (2, 16)
    )
    assert narrow["test"][0] <= 2 < wide["test"][0]


def test_the_two_rules_of_prediction_by_hand():
    query = Examples(("a", "b"), ("a", "b"), np.array([[1, 1, 0], [0, 0, 1]]), ("x", "y", "z"), True)
    learner = Mock(score_tasks=lambda tasks: [np.array([[0.9, 0.6, 0.1], [0.2, 0.1, 0.3]])])
    found = threshold(learner, [Episode(query, query)], None)
    assert found == {"micro_f1": [pytest.approx(80)], "with_best": [100], "empty": [50]}


@pytest.mark.parametrize(("always_first", "changed"), [(False, 0), (True, 100)])
def test_another_order_of_two_classes_changes_only_answers_that_go_by_place(always_first, changed):
    def score_tasks(tasks):
        for support, queries in tasks:
            answer = 0 if always_first else support.labels.index(min(support.labels))
            yield np.eye(2)[[answer] * len(queries)]

    episodes = sample_episodes(toy_corpus(False).test, 2, 1, 5)
    assert class_order(Mock(score_tasks=score_tasks), episodes, None) == {"changed": [changed] * 5}
