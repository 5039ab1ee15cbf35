"""The user's classifier as a method of the book, so that the experiments can test what we ship."""

import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np

from fewshot_lib.classifier.limits import Caution
from fewshot_lib.data.episodes import Examples
from fewshot_lib.methods.adapters import FunctionLearner
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Method, Track, Traits
from fewshot_lib.methods.sentence.heads import passing


class Classifier(Method):
    """It learns nothing from a corpus. Each task gets what `fewshot fit` would make of its support set."""

    sentence_encoder: str | None = None  # None: the one that suits each task.
    label_names: bool = True  # Where they are words.
    fine_tune: bool = True  # Where the examples are enough for it.

    traits = Traits(adaptation="slow", quick_seconds=60, trains_on=())

    @property
    def track(self) -> Track:  # type: ignore[override]
        return "names" if self.label_names else "examples"

    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        return FunctionLearner(partial(self._fit_and_score, context.device))

    def _fit_and_score(self, device: str, support: Examples, texts: Sequence[str]) -> np.ndarray:
        from fewshot_lib.classifier.estimator import FewShotClassifier  # scikit-learn is slow to import.

        label_names, fine_tune = (
            "auto" if wanted else False for wanted in (self.label_names, self.fine_tune)
        )
        classifier = FewShotClassifier().set_params(
            encoder=self.sentence_encoder or "auto",
            label_names=label_names,
            fine_tune=fine_tune,
            device=device,
        )
        labels = np.array(support.labels)
        lists = [labels[row > 0].tolist() for row in support.targets]
        with warnings.catch_warnings(action="ignore", category=Caution):
            classifier.fit(support.texts, lists if support.multi_label else [own[0] for own in lists])
            scores = classifier.predict_proba(texts)
        if support.multi_label:
            scores = passing(scores, classifier._fitted().kind.choose(scores))
        return scores[:, np.searchsorted(classifier.classes_, labels)]
