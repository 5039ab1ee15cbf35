"""What every method offers: `meta_train` → `Learner`, `adapt` → `Predictor`, `scores`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples

if TYPE_CHECKING:
    from torch import Tensor

Track = Literal["examples", "names", "joint"]
TRACKS: dict[Track, str] = {  # What a method may see. Each track adds to the one before it.
    "examples": "the support set, and one query at a time",
    "names": "the support set, the labels' names, and one query at a time",
    "joint": "the support set, the labels' names, and an episode's unlabelled queries together",
}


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


@dataclass(frozen=True)
class Traits:
    """What the experiments need to know of a method, to size, share and verify its runs."""

    # For each of the smaller profiles, the settings that it changes.
    budgets: dict[str, dict[str, Any]] = field(default_factory=dict)
    # How long it takes to learn one task. Slower methods are tested on fewer episodes.
    adaptation: Literal["fast", "slow", "slowest"] = "fast"
    # Roughly how long a run takes in the `quick` profile, so that long runs can start first.
    quick_seconds: float = 5
    # The share of that time that goes on training. With 0, `Context.progress` follows the test.
    training_share: float = 0.8
    # Whether it can give a text several labels.
    several_labels: bool = True
    # Whether a trained model serves only the N that it was trained for.
    fixed_n_way: bool = False
    # Whether its gradient steps can turn another processor's rounding into other scores.
    amplifies_rounding: bool = True
    # What training depends on. Runs that agree on these, and on the settings, share a checkpoint.
    trains_on: tuple[str, ...] = ("corpus", "n_way", "k_shot")
    # Settings that training never reads, so that runs may differ in them and still share a checkpoint.
    test_settings: tuple[str, ...] = ()
    # The name of another method's class, if this one is trained as that is, and shares its checkpoints.
    trained_as: str | None = None


class Method(BaseModel, ABC):
    """A way to learn tasks from a few examples. Its pydantic fields are its settings.

    Their defaults are those of the `full` profile. Its `track` says what it may see: "examples" unless it
    sets "names" or "joint".
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    revision: ClassVar[int] = 1  # Raise it when the same settings come to give other scores.
    traits: ClassVar[Traits] = Traits()
    track: ClassVar[Track] = "examples"  # Where it depends on a setting, a subclass makes it a property.

    def unread_settings(self) -> set[str]:
        """The settings that have no effect, given the others. A change to one of them is refused."""
        return set()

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
