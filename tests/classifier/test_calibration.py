import math

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.calibration import calibration_curve

from fewshot_lib.classifier.calibration import Calibration, calibration_error, label_exclusion, reliability
from fewshot_lib.classifier.examples import WeightedExamples
from fewshot_lib.classifier.model import AnswerKind
from fewshot_lib.classifier.routing import PrecisionEvidence
from fewshot_lib.classifier.training import deal


def drawn(scale, count, rng):
    """Raw scores, and labels that truly follow softmax(scale × raw)."""
    raw = 3 * rng.normal(size=(count, 5))
    return raw, rng.multinomial(1, softmax(scale * raw, axis=1))


@pytest.mark.parametrize("scale", [0.15, 1.5])
def test_many_examples_find_the_true_temperature_and_few_stay_near_the_default(scale):
    raw, targets = drawn(scale, 5000, np.random.default_rng(0))
    default, few, many = (Calibration.fit(raw[:n], targets[:n], None).rule[0] for n in (0, 5, 5000))
    assert many == pytest.approx(scale, rel=0.1)
    assert abs(math.log(few / default)) < abs(math.log(many / default)) / 2


def test_the_rule_for_several_labels_is_found_again():
    rng = np.random.default_rng(0)
    raw = rng.random((20_000, 2))
    targets = rng.random(raw.shape) < expit(3 * raw + 2 * (raw - raw[:, ::-1]) - 1)
    assert Calibration.fit(raw, targets, 1 - np.eye(2)).rule == pytest.approx([3, 2, -1], abs=0.2)


def support(targets, texts=None):
    targets = np.array(targets, np.float32)
    return WeightedExamples(
        texts or [f"text {i}" for i in range(len(targets))], targets, np.ones(len(targets))
    )


def test_labels_that_go_together_are_no_rivals():
    rivals = label_exclusion(np.array([[1.0, 0, 1]] * 4 + [[0, 1, 1], [0, 1, 0]]))
    np.testing.assert_allclose(rivals, [[0, 1, 0.25], [1, 0, 1], [0.25, 1, 0]])


def test_the_bins_are_those_of_scikit_learn_and_the_error_is_as_worked_by_hand():
    rng = np.random.default_rng(0)
    confidence, right = rng.random(500), rng.random(500) < 0.7
    delivered, promised = calibration_curve(right, confidence, n_bins=10)
    np.testing.assert_allclose(reliability(confidence, right)[:, 1:].T, [promised, delivered])
    # Three answers at 1.0 have two right, and one at 0.6 is right.
    error = calibration_error(np.array([1, 1, 1, 0.6]), np.array([True, True, False, True]))
    assert error == pytest.approx(0.75 * (1 / 3) + 0.25 * 0.4)


def record(confidence, right):
    return PrecisionEvidence(np.array(confidence), np.array(right, bool), np.zeros(len(right)))


def test_the_cut_is_the_lowest_that_both_the_scores_and_the_answers_support():
    confidence = [0.9] * 8 + [0.6, 0.5, 0.1, 0.1]
    assert record(confidence, [1] * 12).cut(0.75) == 0.5  # With the two of 0.1, the mean score is 0.71.
    assert record(confidence, [1] * 6 + [0] * 6).cut(0.75) == 0.9
    assert record(confidence, [0, 0, 1] * 4).cut(0.75) == math.inf
    assert "fell short of 75%" in record(confidence, [0, 0, 1] * 4).doubt(0.75)


def test_too_few_examples_promise_nothing():
    assert record([0.99] * 59, [1] * 59).cut(0.95) == 0.95
    assert "59 held-out examples are too few" in record([0.99] * 59, [1] * 59).doubt(0.95)
    assert record([0.99] * 60, [1] * 60).doubt(0.95) is None


@pytest.mark.parametrize("seed", range(5))
def test_the_cut_keeps_its_promise_on_new_texts(seed):
    rng = np.random.default_rng(seed)
    confidence = rng.beta(4, 1, 20_400)
    right = rng.random(len(confidence)) < confidence
    accepted = confidence[400:] >= record(confidence[:400], right[:400]).cut(0.9)
    assert right[400:][accepted].mean() > 0.89
    assert accepted.mean() > 0.2


def test_confidence_is_that_of_the_whole_answer():
    probabilities = np.array([[0.9, 0.8, 0.1], [0.2, 0.1, 0.1]])
    several = AnswerKind(as_lists=True, several=True, has_none=False)
    assert several.confidence(probabilities) == pytest.approx([0.9 * 0.8 * 0.9, 0.2 * 0.9 * 0.9])
    one_or_none = AnswerKind(as_lists=True, several=False, has_none=True)
    assert one_or_none.choose(probabilities[1:]).tolist() == [[False] * 3]
    assert one_or_none.confidence(probabilities[1:]) == pytest.approx([0.6])


@pytest.mark.parametrize("seed", range(10))
def test_no_fold_takes_all_of_a_label_or_parts_a_text_from_its_copy(seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(6), [1, 2, *rng.integers(1, 9, 4)])
    texts = [f"text {i}" for i in range(len(labels))]
    labels, texts = np.append(labels, labels[-1]), [*texts, texts[-1].upper()]
    folds = deal(support(np.eye(6)[labels], texts), 5)
    assert folds[0] == -1
    assert folds[-1] == folds[-2]
    assert folds[1] >= 0
    for fold in set(folds) - {-1}:
        assert set(labels[folds != fold]) == set(labels)
