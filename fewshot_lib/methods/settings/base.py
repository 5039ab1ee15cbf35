"""What the settings of all methods have in common, and the ranges that they are held to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field

# The upper limits catch a slip of the finger. They do not promise that a run fits in memory.
Width = Annotated[int, Field(ge=1, le=2048)]  # Units of a layer.
Count = Annotated[int, Field(ge=1, le=1000)]  # Things that one step holds in memory together.
LargeCount = Annotated[int, Field(ge=1, le=10_000)]  # Words of a text, epochs, or episodes.
Steps = Annotated[int, Field(ge=1, le=1_000_000)]
Positive = Annotated[float, Field(gt=0, le=1e30)]  # Much more would overflow a float32.
NonNegative = Annotated[float, Field(ge=0, le=1e30)]
DropoutRate = Annotated[float, Field(ge=0, lt=1)]

Track = Literal["examples", "names", "joint"]
TRACKS: dict[Track, str] = {  # What a method may see. Each track adds to the one before it.
    "examples": "the support set, and one query at a time",
    "names": "the support set, the labels' names, and one query at a time",
    "joint": "the support set, the labels' names, and an episode's unlabelled queries together",
}


@dataclass(frozen=True)
class Traits:
    """What the experiments need to know of a method, to size, share and verify its runs."""

    # For each of the smaller profiles, the settings that it changes.
    budgets: dict[str, dict[str, Any]] = field(default_factory=dict)
    # How long it takes to learn one task. Slower methods are tested on fewer episodes.
    adaptation: Literal["fast", "slow", "slowest"] = "fast"
    # Roughly how long a run takes in the `quick` profile, so that long runs can start first.
    quick_seconds: float = 5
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


class Settings(BaseModel):
    """Each field is a setting of a method, at its value in the `full` profile.

    A setting that is None is left out of a record. So a setting added later, with None for the old
    behaviour, keeps the old records.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    implementation: ClassVar[str]  # The `Method` with these settings, as MODULE:CLASS.
    revision: ClassVar[int] = 1  # Raise it when the same settings come to give other scores.
    traits: ClassVar[Traits] = Traits()
    track: ClassVar[Track] = "examples"  # Where it depends on a setting, a subclass makes it a property.

    @classmethod
    def from_stored(cls, values: Mapping[str, Any]) -> Self:
        """From the settings in a record. One that it lacks is None where it may be, whatever the default."""
        fields = cls.model_fields.items()
        absent = {name: None for name, about in fields if type(None) in get_args(about.annotation)}
        return cls(**absent | dict(values))

    def unread_settings(self) -> set[str]:
        """The settings that have no effect, given the others. A change to one of them is refused."""
        return set()
