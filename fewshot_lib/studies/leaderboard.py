"""Who leads on the standard benchmarks? Our published runs, a user's own, and figures from elsewhere.

To add a row, list it in ROWS, and run `make records PARTS=benchmark`. `elsewhere.csv` has the 5-way figures
of others that we could open.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewshot_lib.data.standard import BENCHMARKS, CLASS_SPLITS, benchmark_manifest, split_name
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import leaders
from fewshot_lib.experiments.user_methods import find_row, is_users
from fewshot_lib.methods.protocol import TRACKS
from fewshot_lib.studies.answers import Difference, answer, average, difference
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.published import SHOTS, full_spec, published

ALL = tuple(BENCHMARKS)
CELLS = tuple(product(ALL, SHOTS))
EPISODES = 200  # For each class split.
FIRST_SPLIT = (1,)
AFRESH = records_command("benchmark")
LAQDA = "LAQDA (independent rerun)"
_CSV = "track,method,corpus,k_shot,mean,sd,source,class_splits,episodes,task_seconds"


@dataclass(frozen=True)
class Entry:
    """A method on all seven benchmarks, at 5-way. It is trained anew on each class split."""

    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)  # Changes to those of the `full` profile.
    class_splits: tuple[int, ...] = CLASS_SPLITS
    episodes: int = EPISODES
    study: str = "scores"

    def cell(self, benchmark: str, k_shot: int) -> list[Spec]:
        """The runs behind one figure of the leaderboard."""
        return [
            full_spec(self.method, corpus, self.study, self.settings, k_shot=k_shot, episodes=self.episodes)
            for corpus in (split_name(benchmark, split) for split in self.class_splits)
        ]

    def timing(self, benchmark: str) -> Spec:
        """Of one 1-shot task. It shares the first split's training."""
        return replace(self, class_splits=FIRST_SPLIT, episodes=2, study="cost").cell(benchmark, 1)[0]

    def specs(self) -> list[Spec]:
        return [spec for cell in CELLS for spec in self.cell(*cell)]


# In 16 bits a prompt is three times as fast, on a processor that has AMX.
PROMPT = Entry("prompt", {"arithmetic": "bfloat16"}, FIRST_SPLIT, episodes=10)
CLASSIFIER = Entry("classifier", class_splits=FIRST_SPLIT, episodes=PROMPT.episodes)
ROWS: tuple[Entry, ...] = (
    Entry("tfidf-ridge"),
    Entry("mean-vectors", {"max_tokens": None}),  # Whole texts, as for the other row of word counts.
    Entry("signatures"),
    Entry("sentence-prototypes"),
    Entry("sentence-prototypes-names"),
    Entry("sentence-r2d2"),
    Entry("sentence-meta"),
    Entry("sentence-meta-names"),
    Entry("sentence-meta-joint"),
    # These take minutes to train or seconds for a task, and have a table of their own.
    Entry("ataml-tcn-att", class_splits=FIRST_SPLIT),
    Entry("maml-tcn-att", class_splits=FIRST_SPLIT, episodes=60),
    Entry("hybrid-protonet", class_splits=FIRST_SPLIT),
    Entry("sentence-meta-e5", class_splits=FIRST_SPLIT),
    CLASSIFIER,
    PROMPT,
)


def specs(entries: Sequence[Entry] = ROWS) -> list[Spec]:
    return [spec for entry in entries for spec in (*entry.specs(), *map(entry.timing, ALL))]


def accuracies(
    entry: Entry, read: Callable[[Spec], Record] = published, measure: str = "accuracy"
) -> pd.DataFrame:
    """A row for each cell. Its `accuracies` are [class splits, episodes], and NaN where a run diverged."""
    rows, diverged = [], [np.nan] * entry.episodes
    for cell in CELLS:
        records = [read(spec) for spec in entry.cell(*cell)]
        rows.append((*cell, np.array([each.result.get(measure, diverged) for each in records]), records))
    return answer(rows, "corpus k_shot accuracies records")


def standing(entry: Entry, read: Callable[[Spec], Record] = published, source: str = "ours") -> pd.DataFrame:
    """An entry's `accuracies`. At 1 shot it has the processor time of a new task, and a training's time."""
    label = find_row(entry.method).label
    if source == "yours" and not is_users(entry.method):
        label += " (your run)"
    changes = [f"{name}={value}" for name, value in entry.settings.items()]
    if entry.episodes != EPISODES:
        changes.append(f"{entry.episodes} episodes")
    timed = {corpus: read(entry.timing(corpus)) for corpus in ALL}
    times = [
        (corpus, 1, np.mean(record.result["seconds"]), record.seconds["train"], record.hardware)
        for corpus, record in timed.items()
        if not record.diverged
    ]
    columns = "corpus k_shot task_seconds train_seconds hardware"
    rows = accuracies(entry, read).merge(answer(times, columns), "left")
    rows = rows.assign(method=entry.method, label=label, track=entry.timing(ALL[0]).track, source=source)
    rows = rows.assign(class_splits=len(entry.class_splits), episodes=entry.episodes)
    return rows.assign(changes=", ".join(changes), reference=False, slow=entry.class_splits == FIRST_SPLIT)


def from_elsewhere() -> pd.DataFrame:
    """Each figure is one number, without episodes to pair."""
    rows = pd.read_csv(Path(__file__).with_name("elsewhere.csv"))
    figures = [np.array([[value]]) for value in rows.pop("accuracy")]
    rows["records"] = [[] for _ in figures]
    return rows.assign(accuracies=figures, label=rows.method, changes="", reference=True, slow=False)


def standings(wanted: Sequence[Entry] = (), options: Options | None = None) -> pd.DataFrame:
    """The published rows, which need no run and no download, and then the `wanted` ones.

    Those are run unless they have records. One that is in ROWS is left out, unless `options.fresh`.
    """
    rows = [*map(standing, ROWS), from_elsewhere()]  # First, so that a missing record is named at once.
    if options and (new := [entry for entry in wanted if options.fresh or entry not in ROWS]):
        records = {record.spec.key(): record for record in run_all(specs(new), options)}
        rows += [standing(entry, lambda spec: records[spec.key()], "yours") for entry in new]
    return joined(rows)


def joined(rows: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Several rows' standings, track by track, with each cell's `score` and its `sd` between class splits."""
    found = pd.concat(rows, ignore_index=True).astype({"class_splits": "Int64", "episodes": "Int64"})
    found = found.assign(score=found.accuracies.map(_mean), sd=found.accuracies.map(_deviation))
    found.attrs = {"csv": _CSV}
    return found.sort_values("track", key=lambda tracks: tracks.map(list(TRACKS).index), kind="stable")


def _mean(accuracies: np.ndarray) -> float:
    """So that a half is rounded up: a float holds 56.65 as a little less, which short-changes its authors."""
    return accuracies.mean() + 1e-9


def _deviation(accuracies: np.ndarray) -> float:
    return accuracies.mean(axis=1).std(ddof=1) if len(accuracies) > 1 else np.nan


def gap(first: pd.DataFrame, second: pd.DataFrame, benchmarks: Sequence[str], k_shot: int) -> Difference:
    """Two entries' `accuracies`, paired on the splits and episodes that both met, over some benchmarks."""
    both = first.merge(second, on=["corpus", "k_shot"])
    both = both[both.corpus.isin(benchmarks) & (both.k_shot == k_shot)]
    cells = zip(both.accuracies_x, both.accuracies_y, strict=True)
    return average(gap for ours, theirs in cells for gap in map(difference, ours, theirs))


def boards(found: pd.DataFrame) -> list[pd.DataFrame]:
    """A table for each track. Rows that met only the first class split get one more, with their rivals."""
    main, further = [], []
    for _, rows in found.groupby("track", sort=False):
        if not rows.slow.all():
            main.append(_board(rows[~rows.slow]))
        if rows.slow.any():
            run_here = rows[~rows.reference]
            first = {name: [each[:1] for each in run_here[name]] for name in ("accuracies", "records")}
            further.append(_board(run_here.assign(**first)))
    return main + further


def _board(found: pd.DataFrame) -> pd.DataFrame:
    """Two columns for the mean and for each benchmark, as in the field's papers, and the best row first."""
    groups = {"mean": ALL} | {benchmark.title: (name,) for name, benchmark in BENCHMARKS.items()}
    rows = []
    for group, k_shot in product(groups, SHOTS):
        cells = found[found.corpus.isin(groups[group]) & (found.k_shot == k_shot)]
        means = {label: np.mean(list(own), axis=0) for label, own in cells.groupby("label").accuracies}
        best = _leaders({label: means[label] for label in cells.label[~cells.reference]})
        for label in cells.label.unique():
            sd = np.nan if group == "mean" else _deviation(means[label])
            records = [record for own in cells.records[cells.label == label] for record in own]
            rows.append((label, group, str(k_shot), _mean(means[label]), sd, label in best, records))
    board = answer(rows, "label group shots score sd best records")
    about = found.groupby("label").first().assign(task_seconds=found.groupby("label").task_seconds.mean())
    about["level"] = board[board.group == "mean"].groupby("label").score.agg(lambda own: own.to_numpy().sum())
    board = board.join(about[["reference", "task_seconds", "level"]], on="label")
    board = board.sort_values("level", ascending=False, kind="stable")  # A diverged row goes last.
    board.attrs = _caption(about.loc[board.label.unique()], board.best[board.group == "mean"].any())
    return board


def _leaders(rivals: Mapping[str, np.ndarray]) -> set[str]:
    """The best row, and those that a paired test does not put below it. A row with no rival leads nothing."""
    rivals = {label: values for label, values in rivals.items() if np.isfinite(values).all()}
    if len(rivals) < 2:
        return set()
    shared = min(values.shape[1] for values in rivals.values())  # A shorter list starts a longer one.
    return leaders({label: values[:, :shared].ravel().tolist() for label, values in rivals.items()})


def _caption(rows: pd.DataFrame, has_bold: bool) -> dict[str, str]:
    """The `brief` notes are for the table without its deviations and its bold."""
    track, first_split = rows.track.iloc[0], rows.slow.any()
    brief = f"In percent. Our figures are over five class splits of {EPISODES} episodes."
    whole = f"{brief[:-1]}, with the standard deviation between the splits."
    if first_split:
        brief = whole = f"In percent, over {EPISODES} episodes. Do not compare these with five-split means."
    if has_bold:
        whole += " Bold is the best row that was run here, and any that a paired test does not put below it."
        if rows.episodes.nunique() > 1:
            whole += " That test has only the episodes that all rows met."
    sources, changes = rows.source[rows.reference].items(), rows.changes[rows.changes != ""].items()
    last = [f"We did not run {label}; its figures are from {source}." for label, source in sources]
    if exceptions := "; ".join(f"{label} has {own}" for label, own in changes):
        last.append(f"Exceptions: {exceptions}.")
    sees = f"These methods see {TRACKS[track]}."
    splits = ", on the first class split alone" if first_split else ""
    title = f"Track {track}{splits}: 5-way accuracy at 1 and 5 shots"
    notes = {"notes": " ".join([sees, whole, *last]), "brief": " ".join([sees, brief, *last])}
    return {"title": title, **notes, "afresh": AFRESH}


def costs(found: pd.DataFrame) -> pd.DataFrame:
    """Each row's mean accuracy at 1 shot, the best first, and its seconds.

    Times from two kinds of processor cannot be compared, so only the rows of the commonest kind are kept.
    """
    rows = found[(found.k_shot == 1) & (found.reference | (found.hardware == found.hardware.mode()[0]))]
    rows = rows.assign(label=rows.label.mask(rows.slow, rows.label + " (first split)"))
    rows = rows.groupby(["label", "method", "track", "slow", "reference"], as_index=False)
    rows = rows.agg({"score": "mean", "task_seconds": "mean", "train_seconds": "median"})
    rows.attrs = {"afresh": AFRESH}
    return rows.sort_values("score", ascending=False)


def cost_figures(found: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for row in costs(found).dropna().itertuples():
        rows.append((row.label, "accuracy", "1-shot", row.score))
        rows.append((row.label, "seconds", "one new task", f"{row.task_seconds:.3f}"))
        rows.append((row.label, "seconds", "meta-training", f"{row.train_seconds:.0f}"))
    notes = (
        "On one core. A task was timed once on each corpus, in processor time, and this is the mean. "
        "Meta-training is the median over the corpora, by the clock. It is only a rough guide: it leaves out "
        "texts that were already encoded, and other runs shared the machine."
    )
    if left_out := sorted(set(found.label[~found.method.isin(costs(found).method)])):
        notes += f" Left out, because another kind of processor timed them: {'; '.join(left_out)}."
    return answer(rows, "label group measure value", title="What each row costs", notes=notes, afresh=AFRESH)


def margins(found: pd.DataFrame, method: str) -> pd.Series:
    """A method's mean minus LAQDA's, by cell. Their episodes are not ours, so this is not paired."""
    scores = found.pivot(index=["corpus", "k_shot"], columns="method", values="score").loc[list(CELLS)]
    return scores[method] - scores[LAQDA]


def targets(found: pd.DataFrame) -> pd.DataFrame:
    """Those that were set before our methods were designed, the evidence on each, and whether it is met."""
    rows, means = [], found.groupby(["method", "k_shot"]).score.agg(lambda own: own.to_numpy().mean())
    for method, both in {"sentence-meta": (79, 90.3), "sentence-meta-joint": (92, 93)}.items():
        for k_shot, asked in zip(SHOTS, both, strict=True):
            target, reached = f"{method}, a {k_shot}-shot mean of at least {asked}", means[method, k_shot]
            rows.append((target, f"it scores {reached:.2f}", reached >= asked))
    for method in "sentence-meta-names", "sentence-meta-joint":
        leads = margins(found, method)
        short = [f"{name} {k}-shot by {abs(lead):.1f}" for (name, k), lead in leads[leads <= 0].items()]
        by = (
            f"and below on {', '.join(short)}" if short else f"by {min(leads):.1f} to {max(leads):.1f} points"
        )
        target = f"{method}, above the LAQDA rerun in all {len(CELLS)} cells"
        rows.append((target, f"above in {len(CELLS) - len(short)}, {by}", not short))
    return answer(rows, "target evidence met")


def corpus_sizes() -> pd.DataFrame:
    rows: list[tuple] = []
    for name, benchmark in BENCHMARKS.items():
        manifest, title = benchmark_manifest(name), benchmark.title
        rows.append((title, "labels", "all", len(manifest.sizes)))
        for part in ("train", "test"):
            fewest, *more = sorted({len(split[part]) for split in manifest.class_splits})
            rows.append((title, "labels", f"meta-{part}", f"{fewest} to {more[-1]}" if more else fewest))
        rows.append((title, "texts", "in the source", manifest.source_texts))
        rows.append((title, "texts", "we use", sum(manifest.sizes.values())))
        rows.append((title, "texts", "queries a label", manifest.n_query))
    notes = "The other labels are for meta-validation. The last column is for one episode."
    return answer(rows, "corpus group measure value", title="The seven corpora", notes=notes)
