"""Fitting any scikit-learn classifier to a support set, with one label for each text or with several."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from fewshot_lib.data.episodes import Examples

type Scorer = Callable[[Any], np.ndarray]  # From a list of texts, or rows of features, to their scores.


def fit_estimator(estimator: Any, inputs: Any, support: Examples) -> Scorer:
    """Fit a copy to the support set's texts or features, or with several labels a copy for each label.

    The scores are [texts, N], in the order of `support.labels`.
    """
    if not support.multi_label:
        return _fit_classes(estimator, inputs, support.targets.argmax(axis=1), len(support.labels))
    off_and_on = [_fit_classes(estimator, inputs, is_on, 2) for is_on in support.targets.T.astype(int)]
    return lambda queries: np.stack([scorer(queries)[:, 1] for scorer in off_and_on], axis=1)


def _fit_classes(estimator: Any, inputs: Any, classes: np.ndarray, n_classes: int) -> Scorer:
    """The scores are [texts, n_classes]. A class without an example scores 0."""
    from sklearn.base import clone  # It is slow to import, and `from_function` does without it.

    present = np.eye(n_classes)[np.unique(classes)]  # [classes with an example, n_classes]
    if len(present) == 1:  # Most classifiers refuse to fit a single class.
        return lambda queries: present.repeat(_count(queries), axis=0)
    with warnings.catch_warnings():
        # One example for each class looks to scikit-learn like a regression problem.
        warnings.filterwarnings("ignore", "The number of unique classes")
        fitted = clone(estimator).fit(inputs, classes)

    def scores(queries: Any) -> np.ndarray:
        if hasattr(fitted, "predict_proba"):
            return fitted.predict_proba(queries) @ present
        if not hasattr(fitted, "decision_function"):
            return np.eye(n_classes)[fitted.predict(queries)]
        margins = fitted.decision_function(queries)
        if margins.ndim == 1:  # Two classes share one margin, which is positive for the second.
            return expit(np.stack([-margins, margins], axis=1)) @ present
        return softmax(margins, axis=1) @ present

    return scores


def _count(queries: Any) -> int:
    return len(queries) if isinstance(queries, list) else queries.shape[0]  # A sparse matrix has no `len`.
