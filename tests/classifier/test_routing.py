import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from fewshot_lib.classifier import routing
from fewshot_lib.classifier.routing import CONFIDENCE, PrecisionEvidence, answer_columns, answers_needed


def evidence(confidence, right, answered=None, sizes=None):
    """With no `answered`, there is one label."""
    answered = np.zeros(len(right), int) if answered is None else np.array(answered)
    sizes = np.append(np.bincount(answered, minlength=1), 0) if sizes is None else np.array(sizes)
    return PrecisionEvidence(
        np.array(confidence), np.array(right, bool), np.zeros(len(right)), answered, sizes
    )


def falling(count):
    return np.linspace(0.999, 0.99, count)


@pytest.mark.parametrize("precision", [0.3, 0.8, 0.95, 0.99])
def test_the_errors_allowed_are_those_of_the_exact_binomial_test(precision):
    allowed, answers = routing._errors_allowed(3000, precision), np.arange(3001)
    assert (binom.cdf(allowed, answers, 1 - precision) <= 1 - CONFIDENCE).all()
    assert (binom.cdf(allowed + 1, answers, 1 - precision) > 1 - CONFIDENCE).all()
    assert np.argmax(allowed >= 0) == answers_needed(precision)


def test_too_little_evidence_labels_nothing_and_says_how_much_would_do():
    needed = answers_needed(0.95)
    for count in (0, 8, needed - 1):
        cuts = evidence(falling(count), [1] * count).cuts(0.95)
        assert np.isinf(cuts.lowest).all()
        assert needed <= count + cuts.more_rows <= needed + 20
    assert evidence(falling(needed), [1] * needed).cuts(0.95).lowest[0] == 0.99


def test_no_number_of_rows_is_promised_where_the_surest_answers_fall_short():
    cuts = evidence(falling(300), [0, 1, 1] * 100).cuts(0.9)
    assert np.isinf(cuts.lowest).all() and cuts.more_rows is None


@pytest.mark.parametrize("truly_right", [0.88, 0.899])
def test_scores_that_flatter_are_believed_no_more_often_than_the_confidence_allows(truly_right):
    rng = np.random.default_rng(0)
    cuts = [routing._lowest_cut(falling(300), rng.random(300) < truly_right, 0.9) for _ in range(1000)]
    assert np.isfinite(cuts).mean() <= 1 - CONFIDENCE


def test_the_promise_holds_on_new_texts_and_more_evidence_labels_more():
    rng = np.random.default_rng(0)
    new = rng.beta(4, 1, 20_000)  # Calibrated, so a mean of them is a precision.
    shares = []
    for count in (10, 60, 200, 1000):
        samples = rng.beta(4, 1, (100, count))
        cuts = [evidence(own, rng.random(count) < own).cuts(0.9).lowest[0] for own in samples]
        assert np.mean([cut < math.inf and new[new >= cut].mean() < 0.9 for cut in cuts]) <= 1 - CONFIDENCE
        shares.append(np.mean([(new >= cut).mean() for cut in cuts]))
    assert shares == sorted(shares) and shares[0] == 0 and shares[-1] > 0.5


def test_a_large_label_does_not_hide_the_errors_of_a_small_one():
    right, answered = [1] * 400 + [1, 1, 1, 1, 0] * 4, [0] * 400 + [1] * 20
    lowest = evidence(falling(420), right, answered).cuts(0.95).lowest
    assert lowest[0] < math.inf and lowest[1] == math.inf


def test_labels_of_like_size_share_their_evidence_but_not_their_errors():
    answered = np.arange(300) % 60
    right = np.ones(300)
    right[[67, 127]] = 0  # The second and third answers of label 7.
    confidence = falling(300)
    lowest = evidence(confidence, right, answered).cuts(0.95).lowest
    assert lowest[7] == confidence[7]
    assert (np.delete(lowest[:-1], 7) == confidence[-1]).all()


def test_right_answers_of_none_vouch_for_no_label():
    answered = [1] * 200 + [0] * 20
    lowest = evidence(falling(220), [1] * 220, answered, sizes=[200, 200]).cuts(0.95).lowest
    assert lowest[0] == math.inf and lowest[1] < math.inf


def test_an_answer_is_judged_under_its_rarest_label():
    chosen = np.array([[1, 1, 0], [1, 0, 0], [0, 0, 0]], bool)
    assert answer_columns(chosen, np.array([50, 5, 1, 9])).tolist() == [1, 0, 3]


def test_chance_does_not_split_even_labels_and_one_that_the_sample_lacks_is_not_closed():
    answered = np.random.default_rng(0).integers(64, size=150)
    sizes = np.bincount(answered, minlength=65)
    assert (sizes[:-1] == 0).any()
    assert np.isfinite(evidence(falling(150), [1] * 150, answered, sizes).cuts(0.9).lowest[:-1]).all()


def test_a_wrong_answer_counts_for_each_of_its_copies():
    right, copies = np.arange(100) != 50, np.where(np.arange(100) == 50, 40, 1)
    once = evidence(falling(100), right)
    assert once.cuts(0.9).lowest[0] == falling(100)[-1]
    assert replace(once, copies=copies).cuts(0.9).lowest[0] == falling(100)[49]


def test_evidence_speaks_only_for_rows_that_are_like_it():
    rng = np.random.default_rng(0)
    own = replace(evidence(falling(400), [1] * 400), nearness=rng.normal(0.6, 0.1, 400))
    like, far = rng.normal(0.6, 0.1, 1000), rng.normal(0.45, 0.1, 1000)
    assert own.speaks_for(like) and own.speaks_for(like + 0.2) and own.speaks_for(far[:3])
    mixed = np.append(like, far)
    assert not own.accepts(own.cuts(0.9), np.ones(2000), np.zeros(2000, int), mixed).any()
