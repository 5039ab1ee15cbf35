"""How much of a text each method reads."""

from dataclasses import replace

import numpy as np
import pytest
from fewshot_lib.evidence.matched import shared_settings
from toy import FILLERS, toy_corpus, toy_learner, toy_method

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.methods.scoring import evaluate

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
    reading = {key: value for key, value in shared_settings(name).items() if key.endswith("_tokens")}
    for words in (reading["max_tokens"], 64):
        learner = toy_learner(toy_method(name, vectors, **reading | {"max_tokens": words}), corpus)
        accuracy[words] = np.mean([metrics["accuracy"] for metrics in evaluate(learner, tasks)])
    assert accuracy[256] > 80
    assert accuracy[64] == pytest.approx(100 / 3, abs=5)
