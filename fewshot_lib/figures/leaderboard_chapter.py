"""The tables and the figure of the chapter on the standard benchmarks."""

from collections.abc import Sequence
from statistics import mean, median

import matplotlib.pyplot as plt
from IPython.display import HTML
from matplotlib.ticker import FormatStrFormatter

from fewshot_lib.data.standard import BENCHMARKS, benchmark_manifest
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.figures.formats import grid_as_html
from fewshot_lib.figures.leaderboard import grid, task_seconds
from fewshot_lib.figures.repeat import place_for_commands
from fewshot_lib.figures.style import GREY, INK, colour, show
from fewshot_lib.studies import entries, leaderboard_studies
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.leaderboard import ALL, Board, Standing

_AFRESH = records_command("benchmark")
_MARKERS = {"examples": "o", "names": "s", "joint": "^"}


def show_corpora() -> HTML:
    rows = {}
    for name, benchmark in BENCHMARKS.items():
        manifest = benchmark_manifest(name)
        row = {("labels", "all"): str(len(manifest.sizes))}
        for part in ("train", "test"):
            counts = sorted({len(split[part]) for split in manifest.class_splits})
            row["labels", f"meta-{part}"] = f"{counts[0]} to {counts[-1]}" if counts[1:] else str(counts[0])
        row["texts", "in the source"] = f"{manifest.source_texts:,}"
        row["texts", "we use"] = f"{sum(manifest.sizes.values()):,}"
        row["texts", "queries a label"] = str(manifest.n_query)
        rows[benchmark.title] = row
    notes = "The other labels are for meta-validation. The last column is for one episode."
    return HTML(grid_as_html("The seven corpora", rows, notes))


def show_board(board: Board) -> HTML:
    html = grid(board).as_html(place_for_commands("table", _AFRESH))
    return HTML(f'<div class="leaderboard">{html}</div>')


def plot_costs(standings: Sequence[Standing]) -> HTML:
    """Each row's 1-shot mean against a task's time. A row from elsewhere has none, and is a line."""
    figure, ax = plt.subplots(figsize=(7.5, 4.2))
    for row in sorted(standings, key=lambda row: -row.mean(ALL, 1)):  # The legend has the dots' order.
        if row.entry is None:
            ax.axhline(row.mean(ALL, 1), color=GREY, linestyle="--", linewidth=1, label=row.label)
        elif row.task_seconds:
            label = f"{row.label} (first split)" if row.is_on_first_split else row.label
            look: dict = {"marker": _MARKERS[row.track], "markersize": 7, "color": colour(row.entry.method)}
            if row.is_on_first_split:
                look["markerfacecolor"] = "none"
            elif row.entry.variant:
                look["markeredgecolor"] = INK
            ax.plot(mean(row.task_seconds.values()), row.mean(ALL, 1), linestyle="none", label=label, **look)
    ax.set(
        xscale="log", xlabel="seconds for one new task", ylabel="1-shot accuracy (%), mean of seven corpora"
    )
    ax.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    ax.grid()
    figure.legend(loc="outside right upper")
    alt = (
        "Each method's mean 1-shot accuracy against its seconds for one task. The next table has the figures."
    )
    return show(figure, alt, afresh=_AFRESH)


def show_costs(standings: Sequence[Standing]) -> HTML:
    rows = {}
    for row in sorted(standings, key=lambda row: -row.mean(ALL, 1)):
        if row.task_seconds:
            label = f"{row.label} (first split)" if row.is_on_first_split else row.label
            rows[label] = {
                ("accuracy", "1-shot"): f"{row.mean(ALL, 1):.1f}",
                ("seconds", "one new task"): task_seconds(row),
                ("seconds", "meta-training"): f"{median(row.training_seconds.values()):.0f}",
            }
    notes = (
        "On one core. A task was timed once on each corpus, in processor time, and this is the mean. "
        "Meta-training is the median over the corpora, by the clock. It is only a rough guide: it leaves out "
        "texts that were already encoded, and other runs shared the machine."
    )
    return HTML(grid_as_html("What each row costs", rows, notes, afresh=_AFRESH))


def _size(entry: entries.Entry) -> str:
    splits = "the first class split" if entry.class_splits == entries.FIRST_SPLIT else "each class split"
    return f"{entry.episodes} test episodes of {splits}"


def show_ablation() -> HTML:
    rows, sizes = {}, set()
    for entry, gaps in leaderboard_studies.ablation():
        label = f"{find_row(entry.method).label}, {entry.variant}"
        rows[label] = {(group, f"{k_shot}-shot"): gap.signed() for (group, k_shot), gap in gaps.items()}
        sizes.add(_size(entry))
    notes = f"Points of accuracy, with 95% intervals. Paired, on {' or '.join(sorted(sizes))}."
    return HTML(grid_as_html("The changed method, minus the whole one", rows, notes, afresh=_AFRESH))


def show_query_study() -> HTML:
    rows: dict[str, dict[tuple[str, str], str]] = {}
    for kind, by_shots in leaderboard_studies.query_study().items():
        rows[kind] = {}
        for k_shot, found in by_shots.items():
            rows[kind][f"{k_shot}-shot", "alone"] = f"{found.alone:.1f}"
            rows[kind][f"{k_shot}-shot", "together"] = f"{found.together:.1f}"
            rows[kind][f"{k_shot}-shot", "gain"] = found.gain.signed()
    joint, control = entries.QUERY_STUDY
    notes = (
        f'"Alone" is {control}, and "together" is {joint}. Accuracy in percent, as the mean of the seven '
        f"corpora, on {_size(entries.query_entry(joint))}. The gains are paired, with 95% "
        "intervals. A Reuters topic has at most 20 stories, and so may give fewer queries than asked."
    )
    return HTML(grid_as_html("What the other queries add", rows, notes, afresh=_AFRESH))
