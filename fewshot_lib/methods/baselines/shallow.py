"""scikit-learn's classifiers, fitted to the fixed features of a support set (Tables 9 and 10)."""

from collections.abc import Sequence
from typing import Any, Literal

from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from fewshot_lib.data.episodes import Examples
from fewshot_lib.data.windows import first_words
from fewshot_lib.data.words import WORDS
from fewshot_lib.methods.embedded import Features
from fewshot_lib.methods.estimators import fit_estimator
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

    def fit(self, features: Features, support: Examples) -> Predictor:
        estimator = self._estimator(examples=len(support.targets))
        scorer = fit_estimator(estimator, features(self.read(support.texts)), support)
        return Rule(lambda texts: scorer(features(self.read(texts))))

    def _estimator(self, examples: int) -> Any:
        if self.classifier == "naive-bayes":
            return MultinomialNB(alpha=self.smoothing, fit_prior=self.priors)
        if self.classifier == "knn":
            return KNeighborsClassifier(min(self.neighbours, examples), weights="distance", metric="cosine")
        class_weight = None if self.priors else "balanced"
        return LinearSVC(C=self.svm_cost, class_weight=class_weight, max_iter=10_000, random_state=0)
