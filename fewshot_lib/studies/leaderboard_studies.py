"""What the leaderboard's chapter asks of its records: gaps, the ablation, other queries, and the targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fewshot_lib.experiments.query_sets import KINDS
from fewshot_lib.experiments.statistics import Estimate, paired
from fewshot_lib.studies import entries
from fewshot_lib.studies.entries import SHOTS, Entry, query_entry
from fewshot_lib.studies.leaderboard import ALL, CELLS, Cell, Standing, accuracies
from fewshot_lib.studies.targets import Verdict, average

type Accuracies = Mapping[Cell, np.ndarray]  # Each is [class splits, episodes].

GROUPS = {
    "all seven": ALL,
    "topics": ("huffpost", "20news", "reuters"),
    "intents": ("banking77", "hwu64", "clinc150", "liu"),
}
LAQDA = "LAQDA (independent rerun)"
# Set before the methods were designed: the mean of the seven benchmarks at 1 and 5 shots,
_MEANS_ASKED = {"sentence-meta": (79, 90.3), "sentence-meta-joint": (92, 93)}
_ABOVE_LAQDA_ASKED = ("sentence-meta-names", "sentence-meta-joint")  # and a higher mean in every cell.


def gap(first: Accuracies, second: Accuracies, benchmarks: Sequence[str], k_shot: int) -> Estimate:
    """First minus second, on the splits and episodes that both met, as a mean over some benchmarks."""
    gaps: list[Estimate] = []
    for benchmark in benchmarks:
        one, other = first[benchmark, k_shot], second[benchmark, k_shot]
        splits, episodes = np.minimum(one.shape, other.shape)
        gaps += map(paired, one[:splits, :episodes].tolist(), other[:splits, :episodes].tolist())
    return average(gaps)


def ablation() -> list[tuple[Entry, dict[tuple[str, int], Estimate]]]:
    """For each changed method, its accuracy minus the whole method's, by group of benchmarks and shots."""
    found = []
    for entry in entries.ABLATIONS:
        changed, whole = accuracies(entry), accuracies(Entry(entry.method, class_splits=entry.class_splits))
        gaps = {(name, k): gap(changed, whole, group, k) for name, group in GROUPS.items() for k in SHOTS}
        found.append((entry, gaps))
    return found


@dataclass(frozen=True)
class Together:
    """With one kind of queries: the accuracy with each query alone, and with all together."""

    alone: float
    together: float
    gain: Estimate


def query_study() -> dict[str, dict[int, Together]]:
    """By the kind of queries and the shots, as means over the seven benchmarks."""
    joint, control = map(query_entry, entries.QUERY_STUDY)
    found = {}
    for kind in KINDS:
        together, alone = accuracies(joint, measure=kind), accuracies(control, measure=kind)
        found[kind] = {
            k: Together(_mean(alone, k), _mean(together, k), gain=gap(together, alone, ALL, k)) for k in SHOTS
        }
    return found


def _mean(values: Accuracies, k_shot: int) -> float:
    return float(np.mean([values[benchmark, k_shot] for benchmark in ALL]))


def margins(ours: Standing, theirs: Standing) -> dict[Cell, float]:
    """Our mean minus theirs in each cell. Their episodes are not ours, so this is not paired."""
    return {cell: float(ours.accuracies[cell].mean() - theirs.accuracies[cell].mean()) for cell in CELLS}


def verdicts(rows: Mapping[str, Standing]) -> list[Verdict]:
    """One for each target. `rows` has the standings by name."""
    found = []
    for method, means in _MEANS_ASKED.items():
        for k_shot, asked in zip(SHOTS, means, strict=True):
            reached = rows[method].mean(ALL, k_shot)
            target = f"{method}, a {k_shot}-shot mean of at least {asked}"
            found.append(Verdict(target, f"it scores {reached:.2f}", met=reached >= asked))
    for method in _ABOVE_LAQDA_ASKED:
        found.append(_above_everywhere(rows[method], rows[LAQDA]))
    return found


def _above_everywhere(ours: Standing, theirs: Standing) -> Verdict:
    by_cell = margins(ours, theirs)
    short = [f"{name} {k}-shot by {abs(margin):.1f}" for (name, k), margin in by_cell.items() if margin <= 0]
    evidence = f"above in {len(CELLS) - len(short)}"
    if short:
        evidence += f", and below on {', '.join(short)}"
    else:
        evidence += f", by {min(by_cell.values()):.1f} to {max(by_cell.values()):.1f} points"
    return Verdict(f"{ours.name}, above the LAQDA rerun in all {len(CELLS)} cells", evidence, met=not short)
