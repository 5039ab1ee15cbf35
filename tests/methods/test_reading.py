"""How much of a text each method reads."""

from dataclasses import replace

import numpy as np
import pytest
from toy import FILLERS, toy_corpus, toy_learner, toy_method

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.methods.scoring import evaluate
from fewshot_lib.studies.reading import shares_cut

PREAMBLE = " ".join(np.resize(FILLERS, 70))


def late_topics():
    """The toy corpus, with 70 words before each text that are the same in all."""
    corpus = toy_corpus(False)

    def late(split):
        documents = (replace(each, text=f"{PREAMBLE} {each.text} {each.text}") for each in split.documents)
        return replace(split, documents=tuple(documents))

    return replace(corpus, **{name: late(getattr(corpus, name)) for name in ("train", "validation", "test")})


@pytest.mark.parametrize("name", ["ataml-tcn-att", "random-tcn-att", "protonet", "knn", "mean-vectors"])
def test_a_topic_that_starts_after_the_70th_word_is_learned_unless_only_64_are_read(vectors, name):
    corpus, accuracy = late_topics(), {}
    tasks = sample_episodes(corpus.test, 3, 2, 4)
    for changes in ({}, {"max_tokens": 64}):
        method = toy_method(name, vectors, **changes)
        scored = evaluate(toy_learner(method, corpus), tasks)
        accuracy[method.max_tokens] = np.mean([metrics["accuracy"] for metrics in scored])
    assert accuracy[256] > 80
    assert accuracy[64] == pytest.approx(100 / 3, abs=5)


def test_the_shares_that_are_cut_by_hand():
    assert shares_cut([2, 4, 6, 8], limit=4) == pytest.approx((2 / 4, (2 + 4) / 20))
