import numpy as np
import pytest
from made_up_examples import LABELS, TEXTS

from fewshot_lib.classifier import FewShotClassifier, suggest
from fewshot_lib.classifier.choosing import typical
from fewshot_lib.classifier.copies import sample_distinct


def test_the_middle_of_each_cluster_is_chosen_and_the_largest_comes_first():
    points = np.array([[0.0], [1], [2], [98], [99], [100], [101], [102]])
    assert typical(points, np.ones(8), 2) == [5, 1]
    assert typical(points, np.array([1, 1, 50, 1, 1, 1, 1, 1.0]), 2) == [2, 5]


def test_texts_that_the_encoder_cannot_tell_apart_still_fill_the_count():
    assert sorted(typical(np.zeros((5, 2)), np.ones(5), 3)) == [0, 1, 2]


def test_three_suggestions_cover_three_topics():
    assert sorted(LABELS[position] for position in suggest(TEXTS, 3)) == ["cooking", "sport", "weather"]


def test_with_a_classifier_it_looks_where_that_is_unsure():
    classifier = FewShotClassifier().fit(TEXTS[:6], LABELS[:6])
    inbox = [
        "More rain and wind tomorrow",
        "Snow is expected",
        "Cold and sunny",
        "They won the final",
        TEXTS[7],
    ]
    assert suggest(inbox, 1) != [4]
    assert suggest(inbox, 1, classifier) == [4]


def test_a_sample_has_no_blank_or_copy_and_does_not_depend_on_the_order():
    texts = ["", " ", *TEXTS, TEXTS[0].upper()]
    assert sorted(sample_distinct(texts, 99)) == list(range(2, 11))
    forwards, backwards = ({own[i] for i in sample_distinct(own, 4)} for own in (TEXTS, TEXTS[::-1]))
    assert forwards == backwards
    assert len(forwards) == 4


def test_a_random_sample_takes_common_and_rare_texts_as_they_come():
    texts = [f"{'rare' if i < 400 else 'common'} {i}" for i in range(4000)]
    chosen = suggest(texts, 1000, random=True)
    assert len(set(chosen)) == 1000
    assert np.mean(np.array(chosen) < 400) == pytest.approx(0.1, abs=0.025)
