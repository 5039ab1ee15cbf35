"""The leaderboard of the standard benchmarks: our published runs, a user's own, and figures from elsewhere.

`entries.py` lists our runs. `elsewhere.csv` has the 5-way figures of others that we could open.
"""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from importlib import resources
from typing import cast

import numpy as np

from fewshot_lib.data.standard import BENCHMARKS
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import leaders
from fewshot_lib.experiments.user_methods import find_row, is_users
from fewshot_lib.methods.protocol import TRACKS, Track
from fewshot_lib.studies import entries
from fewshot_lib.studies.entries import FIRST_SPLIT, SHOTS, Entry
from fewshot_lib.studies.published import published

OURS, YOURS = "ours", "yours"  # The sources of rows that have records.
ALL = tuple(BENCHMARKS)

type Cell = tuple[str, int]  # A benchmark, and the number of shots.
CELLS: tuple[Cell, ...] = tuple((benchmark, k_shot) for benchmark in BENCHMARKS for k_shot in SHOTS)


@dataclass(frozen=True)
class Standing:
    """A row of the leaderboard."""

    name: str  # As in a CSV file,
    label: str  # and as in a table.
    track: Track
    source: str
    # In percent, as [class splits, episodes]. A figure from elsewhere is one number. A diverged run is NaN.
    accuracies: dict[Cell, np.ndarray]
    entry: Entry | None = None  # None for figures from elsewhere.
    # For each benchmark: the processor time of one new 1-shot task, and the clock time of one training.
    task_seconds: dict[str, float] = field(default_factory=dict)
    training_seconds: dict[str, float] = field(default_factory=dict)

    @property
    def is_on_first_split(self) -> bool:
        return self.entry is not None and self.entry.class_splits == FIRST_SPLIT

    def over(self, benchmarks: Iterable[str], k_shot: int) -> np.ndarray:
        """The mean of some benchmarks, as [class splits, episodes]."""
        return np.mean([self.accuracies[benchmark, k_shot] for benchmark in benchmarks], axis=0)

    def mean(self, benchmarks: Iterable[str], k_shot: int) -> float:
        return float(self.over(benchmarks, k_shot).mean())

    def sd(self, benchmark: str, k_shot: int) -> float | None:
        """The standard deviation of the class splits' means, if there are several."""
        by_split = self.accuracies[benchmark, k_shot].mean(axis=1)
        return float(by_split.std(ddof=1)) if len(by_split) > 1 else None

    def cut_to_first_split(self) -> "Standing":
        return replace(self, accuracies={cell: values[:1] for cell, values in self.accuracies.items()})


@dataclass(frozen=True)
class Board:
    """One table: rows of one track that met the same class splits, with the best first."""

    track: Track
    first_split_only: bool
    rows: list[Standing]

    def leaders(self, benchmarks: Sequence[str], k_shot: int) -> set[str]:
        """The labels of the best row, and of those that a paired test does not put below it.

        Figures from elsewhere have no episodes to pair, and a row with no rival leads nothing.
        """
        rivals = {row.label: row.over(benchmarks, k_shot) for row in self.rows if row.entry}
        rivals = {label: values for label, values in rivals.items() if np.isfinite(values).all()}
        if len(rivals) < 2:
            return set()
        shared = min(values.shape[1] for values in rivals.values())  # A shorter list starts a longer one.
        return leaders({label: values[:, :shared].ravel().tolist() for label, values in rivals.items()})


def accuracies(
    entry: Entry, read: Callable[[Spec], Record] = published, measure: str = "accuracy"
) -> dict[Cell, np.ndarray]:
    """For each cell, a measure of the entry's records as [class splits, episodes]."""

    def values(record: Record) -> list[float]:
        return [np.nan] * entry.episodes if record.diverged else record.result[measure]

    return {cell: np.array([values(read(spec)) for spec in entry.cell(*cell)]) for cell in CELLS}


def standing(entry: Entry, read: Callable[[Spec], Record] = published, source: str = OURS) -> Standing:
    name, label = entry.method, find_row(entry.method).label
    if entry.variant:
        name, label = f"{name} ({entry.variant})", f"{label} ({entry.variant})"
    if source == YOURS and not is_users(entry.method):
        label += " (your run)"
    timings = {benchmark: read(spec) for benchmark, spec in zip(ALL, entry.cost_specs(), strict=True)}
    timings = {benchmark: record for benchmark, record in timings.items() if not record.diverged}
    return Standing(
        name,
        label,
        entry.spec(ALL[0], 1, 1).track,
        source,
        accuracies(entry, read),
        entry,
        task_seconds={name: float(np.mean(record.result["seconds"])) for name, record in timings.items()},
        training_seconds={name: record.seconds["train"] for name, record in timings.items()},
    )


def from_elsewhere() -> list[Standing]:
    text = (resources.files("fewshot_lib.studies") / "elsewhere.csv").read_text("utf-8")
    figures: dict[tuple[str, str, str], dict[Cell, np.ndarray]] = defaultdict(dict)
    for line in csv.DictReader(text.splitlines()):
        cell = line["corpus"], int(line["k_shot"])
        figures[line["method"], line["track"], line["source"]][cell] = np.array([[float(line["accuracy"])]])
    return [
        Standing(method, method, cast(Track, track), source, cells)
        for (method, track, source), cells in figures.items()
    ]


def published_standings() -> list[Standing]:
    """This reads records, and never trains or downloads."""
    return [*map(standing, entries.ROWS), *from_elsewhere()]


def own_standings(wanted: Sequence[Entry], options: Options) -> list[Standing]:
    """Run what has no record yet. An entry that the leaderboard has is left out, unless `options.fresh`."""
    new = [entry for entry in wanted if options.fresh or entry not in entries.ROWS]
    specs = [spec for entry in new for spec in (*entry.specs(), *entry.cost_specs())]
    records = {record.key: record for record in run_all(specs, options)} if specs else {}
    return [standing(entry, lambda spec: records[spec.key()], YOURS) for entry in new]


def boards(standings: Sequence[Standing]) -> list[Board]:
    """A table for each track. Rows that met only the first class split get one more, with rivals."""
    main, further = [], []
    for track in TRACKS:
        rows = [row for row in standings if row.track == track]
        if whole := [row for row in rows if not row.is_on_first_split]:
            main.append(Board(track, False, _best_first(whole)))
        if len(whole) < len(rows):
            cut = [row.cut_to_first_split() for row in rows if row.entry]
            further.append(Board(track, True, _best_first(cut)))
    return main + further


def _best_first(rows: Iterable[Standing]) -> list[Standing]:
    """By the mean of all cells. A row with a diverged run has none, and goes last."""
    return sorted(rows, key=lambda row: -np.nan_to_num(sum(row.mean(ALL, k_shot) for k_shot in SHOTS)))
