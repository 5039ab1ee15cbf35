"""Checks on what a user's method returns, so that a slip gets one line and never a wrong score."""

import json
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from fewshot_lib.data.episodes import Examples
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.methods.protocol import Checkpoint, Learner, Predictor
from fewshot_lib.methods.scoring import as_array

log = logging.getLogger(__name__)


@contextmanager
def running_users_code(spec: Spec) -> Iterator[None]:
    """Keep what a user's method prints out of the results, and let all its errors keep their tracebacks."""
    if spec.source is None:
        yield
        return
    try:
        with redirect_stdout(sys.stderr):
            yield
    except OSError as error:  # The command would cut this kind down to one line.
        raise RuntimeError(f"{spec.method} failed: {error}") from error


def check_checkpoint(checkpoint: object, name: str) -> None:
    if not isinstance(checkpoint, Checkpoint):
        raise UserError(f"`train` of {name} returned {type(checkpoint).__name__}; return a Checkpoint")
    for key, value in checkpoint.tensors.items():
        if not isinstance(value, Tensor):
            raise UserError(f"tensors[{key!r}] in the checkpoint of {name} is no tensor; use torch.as_tensor")
    for row in (checkpoint.facts, *checkpoint.curve):
        if not isinstance(row, dict) or not all(isinstance(value, int | float) for value in row.values()):
            raise UserError(
                f"`facts` and each row of `curve` in the checkpoint of {name} must be dicts of plain "
                "numbers; use float(), and put anything else in `data`"
            )
    try:
        json.dumps(checkpoint.data)
    except TypeError as error:
        raise UserError(
            f"the checkpoint of {name} cannot be saved ({error}); put arrays in its `tensors`, "
            "and only plain numbers, strings, lists and dicts in its `data`"
        ) from None


@dataclass
class GuardedLearner(Learner):
    """A user's learner, whose scores are checked in each episode. So a slip shows in the first one."""

    learner: Learner
    name: str
    warned: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.learner, Learner):
            raise UserError(f"`load` of {self.name} returned {type(self.learner).__name__}; return a Learner")

    def adapt(self, support: Examples) -> Predictor:
        return self.learner.adapt(support)

    def score_tasks(self, tasks: Sequence[tuple[Examples, Sequence[str]]]) -> Iterator[np.ndarray]:
        for support, texts in tasks:  # One at a time, because one's support set may hold another's queries.
            [scores] = self.learner.score_tasks([(support, texts)])
            yield self._checked(scores, support, len(texts))

    def _checked(self, returned: Any, support: Examples, n_texts: int) -> np.ndarray:
        expected = (n_texts, len(support.labels))
        advice = f"return an array of shape {expected}, with a row for each text and a column for each label"
        try:
            scores = as_array(returned).astype(float)
        except (TypeError, ValueError):
            raise UserError(f"the scores of {self.name} are not an array of numbers; {advice}") from None
        if scores.shape != expected:
            raise UserError(f"the scores of {self.name} have shape {scores.shape}; {advice}")
        if not np.isfinite(scores).all():
            raise UserError(
                f"the scores of {self.name} hold NaN or infinity; look for a division by zero, "
                "as by the length of a text with no known word"
            )
        if support.multi_label and not self.warned and (scores.min() < 0 or scores.max() > 1):
            log.warning("%s has scores outside 0 to 1, but a label is given above 0.5.", self.name)
            self.warned = True
        return scores
