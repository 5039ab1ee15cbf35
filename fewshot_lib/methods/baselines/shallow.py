"""scikit-learn's classifiers, fitted to the fixed features of a support set (Tables 9 and 10)."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from scipy.special import expit, softmax
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from fewshot_lib.data.episodes import Examples
from fewshot_lib.data.windows import first_words
from fewshot_lib.data.words import WORDS
from fewshot_lib.methods.embedded import Features
from fewshot_lib.methods.protocol import Method, Predictor, Rule, Traits
from fewshot_lib.methods.ranges import Count, LargeCount, Positive


class Shallow(Method):
    """A classifier on fixed features. With several labels, each gets a classifier of its own."""

    classifier: Literal["svm", "naive-bayes", "knn"]
    svm_cost: Positive = 0.03
    smoothing: Positive = 0.01  # Of naive Bayes.
    neighbours: Count = 1
    priors: bool = False  # If true, a label's rarity counts against it, as is scikit-learn's default.
    max_tokens: LargeCount | None = WORDS  # Of an episode's texts. None is all their words.

    traits = Traits(
        trains_on=("corpus",),
        test_settings=("classifier", "svm_cost", "smoothing", "neighbours", "priors", "max_tokens"),
    )

    def unread_settings(self) -> set[str]:
        if self.classifier == "knn":
            return {"svm_cost", "smoothing", "priors"}
        return {"neighbours", "smoothing" if self.classifier == "svm" else "svm_cost"}

    def read(self, texts: Sequence[str]) -> list[str]:
        """As much of each text as the method may read."""
        return [first_words(text, self.max_tokens) for text in texts]

    def fit(self, features_of_whole_texts: Features, support: Examples) -> Predictor:
        def features(texts: Sequence[str]) -> Any:
            return features_of_whole_texts(self.read(texts))

        x = features(support.texts)
        if not support.multi_label:
            classifier = self._classifier(x, support.targets.argmax(axis=1))
            return Rule(lambda texts: classifier(features(texts)))
        classifiers = [self._classifier(x, is_on) for is_on in support.targets.T]
        was_ever_on = support.targets.any(axis=0)

        def scores(texts: Sequence[str]) -> np.ndarray:
            queries = features(texts)
            # A classifier's last column is "on", unless its label was never on.
            last_columns = [classifier(queries)[:, -1] for classifier in classifiers]
            return np.stack(last_columns, axis=1) * was_ever_on

        return Rule(scores)

    def _classifier(self, x: Any, y: np.ndarray) -> Callable[[Any], np.ndarray]:
        """Fit features `x` to classes `y`. Returns a function from features to a score for each class."""
        if len(set(y)) == 1:
            return lambda queries: np.ones((queries.shape[0], 1))
        with warnings.catch_warnings():
            # One example for each class looks to scikit-learn like a regression problem.
            warnings.filterwarnings("ignore", "The number of unique classes")
            estimator = self._estimator(examples=len(y)).fit(x, y)
        if self.classifier == "svm":
            return lambda queries: _scores_of_margins(estimator.decision_function(queries))
        return estimator.predict_proba

    def _estimator(self, examples: int) -> Any:
        if self.classifier == "naive-bayes":
            return MultinomialNB(alpha=self.smoothing, fit_prior=bool(self.priors))
        if self.classifier == "knn":
            return KNeighborsClassifier(min(self.neighbours, examples), weights="distance", metric="cosine")
        class_weight = None if self.priors else "balanced"
        return LinearSVC(C=self.svm_cost, class_weight=class_weight, max_iter=10_000, random_state=0)


def _scores_of_margins(margins: np.ndarray) -> np.ndarray:
    """[texts, classes], from 0 to 1. With two classes, an SVM gives only the second one's margin."""
    if margins.ndim == 1:
        return expit(np.stack([-margins, margins], axis=1))
    return softmax(margins, axis=1)
