import math

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.calibration import calibration_curve

from fewshot_lib.classifier.calibration_fitting import (
    calibration_error,
    fit_calibration,
    label_exclusion,
    log_shares,
    reliability,
)
from fewshot_lib.classifier.examples import WeightedExamples
from fewshot_lib.classifier.model import AnswerKind
from fewshot_lib.classifier.scorer import Outputs
from fewshot_lib.classifier.training import deal


def fit(raw, targets, exclusion=None):
    return fit_calibration(Outputs(raw, np.zeros(len(raw))), targets, targets.sum(axis=0), exclusion)


def drawn(scale, count, rng):
    """Raw scores, and labels that truly follow softmax(scale × raw)."""
    raw = 3 * rng.normal(size=(count, 5))
    return raw, rng.multinomial(1, softmax(scale * raw, axis=1))


@pytest.mark.parametrize("scale", [0.15, 1.5])
def test_many_examples_find_the_true_temperature_and_few_stay_near_the_default(scale):
    raw, targets = drawn(scale, 5000, np.random.default_rng(0))
    default, few, many = (fit(raw[:n], targets[:n]).rule[0] for n in (0, 3, 5000))
    assert many == pytest.approx(scale, rel=0.1)
    assert abs(math.log(few / default)) < abs(math.log(many / default)) / 2


def test_the_rule_for_several_labels_is_found_again():
    rng = np.random.default_rng(0)
    raw = rng.random((20_000, 2))
    targets = rng.random(raw.shape) < expit(3 * raw + 2 * (raw - raw[:, ::-1]) - 1)
    assert fit(raw, targets, 1 - np.eye(2)).rule == pytest.approx([3, 2, -1], abs=0.2)


def test_a_rare_label_is_given_as_often_as_it_is_true():
    rng = np.random.default_rng(0)
    targets = rng.multinomial(1, [0.8, 0.15, 0.05], 5000)
    raw = targets + rng.normal(size=targets.shape)  # Scores that treat all labels alike.
    probabilities = fit(raw, targets).probabilities(Outputs(raw, np.zeros(5000)))
    assert probabilities.mean(axis=0) == pytest.approx([0.8, 0.15, 0.05], abs=0.015)
    assert not log_shares(np.array([4, 5, 7, 3, 6])).any()


def test_texts_that_fit_no_label_lower_the_scores_of_those_that_are_far_from_all():
    rng = np.random.default_rng(0)
    raw, targets = drawn(1, 3000, rng)
    nearness = rng.random(3000)
    targets *= (rng.random(3000) < expit(8 * nearness - 4))[:, None]
    outputs = Outputs(raw, nearness)
    total = fit_calibration(outputs, targets, targets.sum(axis=0), None).probabilities(outputs).sum(axis=1)
    np.testing.assert_allclose(total, expit(8 * nearness - 4), atol=0.06)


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


def test_confidence_is_that_of_the_whole_answer():
    probabilities = np.array([[0.9, 0.8, 0.1], [0.2, 0.1, 0.1]])
    several = AnswerKind(as_lists=True, several=True, has_none=False)
    assert several.confidence(probabilities) == pytest.approx([0.9 * 0.8 * 0.9, 0.2 * 0.9 * 0.9])
    one_or_none = AnswerKind(as_lists=True, several=False, has_none=True)
    assert one_or_none.choose(probabilities[1:]).tolist() == [[False] * 3]
    assert one_or_none.confidence(probabilities[1:]) == pytest.approx([0.6])


@pytest.mark.parametrize("seed", range(10))
def test_no_fold_takes_all_of_a_label(seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(6), [1, 2, *rng.integers(1, 9, 4)])
    texts = [f"text {i}" for i in range(len(labels))]
    folds = deal(support(np.eye(6)[labels], texts), 5)
    assert folds[0] == -1
    assert folds[1] >= 0
    for fold in set(folds) - {-1}:
        assert set(labels[folds != fold]) == set(labels)
