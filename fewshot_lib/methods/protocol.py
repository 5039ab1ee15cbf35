"""What every method offers: `meta_train` → `Learner`, `adapt` → `Predictor`, `scores`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples
from fewshot_lib.methods.settings.base import TRACKS as TRACKS
from fewshot_lib.methods.settings.base import Settings
from fewshot_lib.methods.settings.base import Track as Track

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Context:
    """What a method is told besides its settings."""

    n_way: int = 5
    k_shot: int = 1
    seed: int = 0
    device: str = "cpu"
    background: Callable[[], Sequence[str]] = list  # Unlabelled text that the leak rule allows.
    progress: Callable[[float], None] = lambda share_done: None
    stop_at: int | None = None  # Train this many steps, and do not validate.


@dataclass(frozen=True)
class Checkpoint:
    """All that training leaves: tensors, JSON data, and a row of `curve` for each validation."""

    tensors: dict[str, "Tensor"] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)  # For `Method.load`; may hold the corpus's words.
    curve: list[dict[str, float]] = field(default_factory=list)
    facts: dict[str, float] = field(default_factory=dict)  # For the reader; goes into the record.


@dataclass(frozen=True, eq=False)
class Trace:
    """How a predictor read one text, before the first inner step and after each one."""

    words: list[str]
    attention: np.ndarray  # [steps + 1, words], α of equation 2
    contribution: np.ndarray  # [steps + 1, words, N], each word's term in each label's logit
    scores: np.ndarray  # [steps + 1, N]


class Predictor(ABC):
    """A classifier for one task."""

    @abstractmethod
    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, N], from 0 to 1. Only in the `joint` track may a text's scores depend on the others."""

    def trace(self, texts: Sequence[str]) -> list[Trace]:
        """How it read each text, for attentive methods."""
        raise NotImplementedError("only attentive methods have word weights")


@dataclass(frozen=True)
class Rule(Predictor):
    """A predictor that is just a function from texts to scores."""

    function: Callable[[Sequence[str]], np.ndarray]

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        return self.function(texts)


class Learner(ABC):
    """What a method knows before it sees a task."""

    @abstractmethod
    def adapt(self, support: Examples) -> Predictor:
        """Learn a task from its support set. The learner itself stays as it was."""

    def score_tasks(self, tasks: Sequence[tuple[Examples, Sequence[str]]]) -> Iterator[np.ndarray]:
        """The scores of each (support, query texts). A learner may do this faster, with the same result."""
        for support, queries in tasks:
            yield self.adapt(support).scores(queries)


_TRAIT_OF_VARIABLE = {
    "budgets": "budgets",
    "adaptation": "adaptation",
    "effort": "quick_seconds",
    "sized": "fixed_n_way",
    "sensitive": "amplifies_rounding",
    "trains_on": "trains_on",
    "test_settings": "test_settings",
}


class _ReleasedVariables(Settings):
    """A method written for version 0.1 sets each of its `traits` as a class variable. It still may."""

    budgets: ClassVar[dict[str, dict[str, Any]]]
    adaptation: ClassVar[str]
    effort: ClassVar[float]
    sized: ClassVar[bool]
    sensitive: ClassVar[bool]
    trains_on: ClassVar[tuple[str, ...]]
    test_settings: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        given = {trait: vars(cls)[name] for name, trait in _TRAIT_OF_VARIABLE.items() if name in vars(cls)}
        if given:
            cls.traits = replace(cls.traits, **given)


class Method(_ReleasedVariables, ABC):
    """A way to learn tasks from a few examples. Its pydantic fields are its settings.

    Its `track` says what it may see: "examples" unless it sets "names" or "joint".
    """

    def train(self, train: Split, validation: Split, context: Context) -> Checkpoint:
        """Learn whatever is shared between tasks."""
        return Checkpoint()

    @abstractmethod
    def load(self, checkpoint: Checkpoint, context: Context) -> Learner:
        """The learner that a checkpoint describes."""

    def meta_train(self, train: Split, validation: Split, context: Context | None = None) -> Learner:
        """`train`, then `load`."""
        context = context or Context()
        return self.load(self.train(train, validation, context), context)
