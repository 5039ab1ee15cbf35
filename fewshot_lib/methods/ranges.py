"""The ranges that methods' settings are held to.

The upper limits catch a slip of the finger. They do not promise that a run fits in memory.
"""

from typing import Annotated

from pydantic import Field

Width = Annotated[int, Field(ge=1, le=2048)]  # Units of a layer.
Count = Annotated[int, Field(ge=1, le=1000)]  # Things that one step holds in memory together.
LargeCount = Annotated[int, Field(ge=1, le=10_000)]  # Words of a text, epochs, or episodes.
Steps = Annotated[int, Field(ge=1, le=1_000_000)]
Positive = Annotated[float, Field(gt=0, le=1e30)]  # Much more would overflow a float32.
NonNegative = Annotated[float, Field(ge=0, le=1e30)]
DropoutRate = Annotated[float, Field(ge=0, lt=1)]
