"""Where a build's time goes."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager


class Stopwatch:
    """Times stages, which follow one another, and their parts, which may run side by side."""

    def __init__(self, clock: Callable[[], float] = time.perf_counter) -> None:
        self._clock = clock
        self._start = clock()
        self._stages: dict[str, float] = {}
        self._parts: dict[str, dict[str, float]] = defaultdict(dict)

    def stage(self, name: str) -> AbstractContextManager[None]:
        return self._timing(self._stages, name)

    def part(self, stage: str, name: str) -> AbstractContextManager[None]:
        return self._timing(self._parts[stage], name)

    def stages(self) -> dict[str, float]:
        """The seconds of each stage so far, in order, and then those outside any stage."""
        return self._stages | {"the rest": self._clock() - self._start - sum(self._stages.values())}

    def report(self) -> str:
        """A line for each stage, in order, and under it one for each of its parts, the slowest first."""
        stages, rows = self.stages(), []
        for stage, seconds in stages.items():
            parts = sorted(self._parts[stage].items(), key=lambda part: -part[1])
            rows += [(stage, seconds), *((f"  {name}", taken) for name, taken in parts)]
        rows.append(("in all", sum(stages.values())))
        return "\n".join(f"{seconds:7.1f} s  {name}" for name, seconds in rows)

    @contextmanager
    def _timing(self, seconds: dict[str, float], name: str) -> Iterator[None]:
        start = self._clock()
        yield
        seconds[name] = self._clock() - start
