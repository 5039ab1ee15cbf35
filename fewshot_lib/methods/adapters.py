"""Two short ways to a method that needs no meta-training: from a function, or a scikit-learn estimator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, overload

import numpy as np

from fewshot_lib.data.episodes import Examples
from fewshot_lib.errors import UserError
from fewshot_lib.methods.estimators import fit_estimator
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner, Method, Predictor, Rule, Track
from fewshot_lib.methods.scoring import as_array

type ScoreFunction = Callable[[Examples, Sequence[str]], Any]


@overload
def from_function(function: ScoreFunction, *, track: Track = "examples") -> Method: ...
@overload
def from_function(*, track: Track) -> Callable[[ScoreFunction], Method]: ...
def from_function(function: ScoreFunction | None = None, *, track: Track = "examples") -> Any:
    """The method that scores texts by `function(support, texts)`. It also serves as a decorator.

    `support` is the episode's `Examples`. The function returns scores [texts, N] from 0 to 1, with a column
    for each of `support.labels`. One that reads those names, or scores the texts as a set, must say so:
    `@from_function(track="names")` or `@from_function(track="joint")`.
    """
    if function is None:
        return partial(from_function, track=track)
    given_function, given_track = function, track

    class FromFunction(Method):
        track: ClassVar[Track] = given_track

        def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
            return FunctionLearner(given_function)

    return FromFunction()


def from_sklearn(estimator: Any) -> Method:
    """The method that fits a fresh copy of a scikit-learn pipeline to each episode's support texts.

    Where a text may have several labels, each label gets a copy of its own. Scores come from `predict_proba`,
    else `decision_function`, else `predict`. A `random_state` that is None is given the run's seed.
    """
    if isinstance(estimator, type) or not hasattr(estimator, "predict"):
        raise UserError(
            f"from_sklearn was given {estimator!r}, which cannot predict; give it a pipeline from texts to "
            "labels, such as make_pipeline(TfidfVectorizer(), LogisticRegression())"
        )

    class FromSklearn(Method):
        def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
            return FunctionLearner(partial(_fit_and_score, _seeded(estimator, context.seed)))

    return FromSklearn()


@dataclass(frozen=True)
class FunctionLearner(Learner):
    function: ScoreFunction

    def adapt(self, support: Examples) -> Predictor:
        return Rule(lambda texts: as_array(self.function(support, texts)))


def _seeded(estimator: Any, seed: int) -> Any:
    from sklearn.base import clone

    parameters = estimator.get_params()
    unseeded = [name for name in parameters if name.endswith("random_state") and parameters[name] is None]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, seed))


def _fit_and_score(estimator: Any, support: Examples, texts: Sequence[str]) -> np.ndarray:
    return fit_estimator(estimator, list(support.texts), support)(list(texts))
