"""The papers' tables with our scores in them, for the parameters of a chapter or of `fewshot table`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import pandas as pd

from fewshot_lib.data.corpora import CORPORA, load_manifest
from fewshot_lib.data.corpus import SPLITS
from fewshot_lib.data.episodes import fewer_with_shots
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.profiles import PROFILES
from fewshot_lib.experiments.records import Record, find_record
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.experiments.statistics import estimate, leaders
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.methods.scoring import metric_names
from fewshot_lib.studies.answers import METRIC_LABELS, PAIRED, answer, difference, listed, shots
from fewshot_lib.studies.commands import table_command
from fewshot_lib.studies.paper import SPLIT_SIZES, TABLES, Layout, corpus_in_use, paper_figures

REFERENCE_ROWS = ("constant", "mean-vectors")
_CSV = "table,method,corpus,n_way,k_shot,metric,mean,ci95,episodes,paper"


def table_specs(layout: Layout, options: Options) -> list[Spec]:
    """Each row in the ATAML paper's four settings, less those that the options rule out."""
    corpus = corpus_in_use(layout.corpus, options)
    ways = [options.n_way] if options.n_way else [5, 10]
    k_shots = [options.k_shot] if options.k_shot else [1, 5]
    specs = [
        make_spec(method, corpus, options.model_copy(update={"n_way": n_way, "k_shot": k_shot}))
        for method, n_way, k_shot in product((*layout.methods, *REFERENCE_ROWS), ways, k_shots)
    ]
    if options.profile != "quick" or options.episodes:
        return specs
    return [
        spec.model_copy(update={"episodes": fewer_with_shots(spec.episodes, spec.k_shot)}) for spec in specs
    ]


def scores(layout: Layout, options: Options, records: Sequence[Record], started: float = 0) -> pd.DataFrame:
    """A row for each metric and run. `records` answer `table_specs`; those made after `started` are new.

    `values` has each episode's score. Beside a small profile's score stands the recorded one of `full`.
    """
    number = next((number for number, own in TABLES.items() if own == layout), None)
    corpus, is_full = corpus_in_use(layout.corpus, options), PROFILES[options.profile].published
    of_full = options.model_copy(update={"profile": "full", "episodes": None})
    recorded = [None] * len(records) if is_full else list(map(find_record, table_specs(layout, of_full)))
    rows = []
    for metric in metric_names(load_manifest(corpus, records[0].spec.rcv1).multi_label):
        for record, full in zip(records, recorded, strict=True):
            method, n_way, k_shot = run = record.spec.method, record.spec.n_way, record.spec.k_shot
            values = record.result.get(metric, [])
            place = find_row(method).label, f"{n_way}-way {METRIC_LABELS[metric]}", f"{k_shot}-shot"
            full_mean = estimate(full.result[metric]).mean if full and full.result else None
            paper = paper_figures(number or 0).get((*run, metric))
            score = estimate(values) if values else None
            rows.append((*place, score, full_mean, paper, *run, metric, values, len(values), record))
    columns = "label group shots score full paper method n_way k_shot metric values episodes record"
    frame = answer(rows, columns, title=f"{layout.title}, on {corpus}", csv=_CSV)
    frame = frame.assign(table=number, corpus=corpus, reference=frame.method.isin(REFERENCE_ROWS), best=False)
    if is_full:  # Small budgets hurt slow learners, and earn no bold.
        for _, column in frame[frame.episodes > 0].groupby(["group", "shots"]):
            frame.loc[list(leaders(column["values"].to_dict())), "best"] = True

    notes = [
        *_episodes_notes(records),
        "The interval holds for this split and this trained model only.",
        *_training_notes(records, options),
        _records_note(records, started),
        _stand_in_note(layout.corpus, options),
        layout.remark,
    ]
    if frame.best.any():
        notes.append("Bold marks a column's best row, and those that a paired test cannot tell from it.")
    if frame.full.notna().any():
        full_corpus = corpus_in_use(layout.corpus, of_full)
        notes.append(f"“full” is the recorded figure of the full profile, on {full_corpus}.")
    notes += [f"{record.spec} diverged: {record.diverged}." for record in records if record.diverged]
    frame.attrs |= {"notes": " ".join(filter(None, notes)), "profile": options.profile}
    if number:
        command, title = table_command(number, options), f"Table {number}. {frame.attrs['title']}"
        frame.attrs |= {"title": title, "command": command, "afresh": f"{command} --fresh"}
    return frame


def _episodes_notes(records: Sequence[Record]) -> list[str]:
    """A slow method is tested on the start of the same list of episodes."""
    runs = pd.DataFrame(
        [
            (find_row(record.spec.method).label, record.spec.k_shot, record.spec.episodes)
            for record in records
        ],
        columns=["label", "k_shot", "episodes"],
    )
    episodes = runs.groupby("label", sort=False).episodes.max()
    most, *fewer = sorted(episodes.unique(), reverse=True)
    notes = [f"Each score is in percent: the mean and 95% interval over {most} test episodes."]
    notes += [f"Only the first {n} were used for {listed(episodes.index[episodes == n])}." for n in fewer]
    for k_shot, counts in runs.groupby("k_shot").episodes.unique().items():
        if max(counts) < most:
            own = listed([str(count) for count in sorted(counts, reverse=True)])
            notes.append(f"At {shots(k_shot)}, where a score is steadier, the episodes are cut to {own}.")
    if fewer:
        notes.append("Compare two rows by their paired difference.")
    return notes


def _training_notes(records: Sequence[Record], options: Options) -> list[str]:
    steps = [record.spec.settings["steps"] for record in records if record.curve]
    budget = f", for at most {max(steps)} steps" if steps else ""
    when = "for each setting" if PROFILES[options.profile].published else "at 1 shot only"
    notes = [f"Profile {options.profile} trains {when}{budget}. The seed is {options.seed}."]
    if any(record.spec.settings.get("skip") for record in records):
        notes.append("The paper neither draws nor rules out the connection of a row with “+ skip”.")
    unimproved = defaultdict(list)
    for spec in (record.spec for record in records if record.never_improved):
        unimproved[find_row(spec.method).label].append(f"{spec.n_way}-way {spec.k_shot}-shot")
    if cells := "; ".join(f"{label} at {listed(tasks)}" for label, tasks in unimproved.items()):
        notes.append(f"On meta-validation, training never beat the untrained weights for {cells}.")
        notes.append("Those cells still have trained weights.")
    return notes


def _records_note(records: Sequence[Record], started: float) -> str:
    trained = sum(record.trained >= started for record in records)
    read = sum(record.created < started for record in records)
    tested = len(records) - trained - read
    between = f", {tested} tested now from an earlier training" if tested > 0 else ""
    return f"Of {len(records)} runs, {trained} were trained now{between} and {read} read from records."


def _stand_in_note(paper_corpus: str, options: Options) -> str:
    corpus = corpus_in_use(paper_corpus, options)
    if corpus == paper_corpus:
        return ""
    stand_in = f"{corpus} ({CORPORA[corpus].about})"
    return f"{stand_in} stands in for miniRCV1, so the paper's figures come from other data."


def gaps(table: pd.DataFrame, *pairs: tuple[str, str]) -> pd.DataFrame:
    """Paired differences between methods of some `scores`. They are sharper than two intervals."""
    metric, rows = table.metric[0], []
    runs = table[table.metric == metric].groupby("method")
    for pair in pairs:
        for first, second in zip(*(runs.get_group(method).itertuples() for method in pair), strict=True):
            gap = difference(first.values, second.values) if first.score and second.score else None
            rows.append((f"{first.label} − {second.label}", PAIRED, f"{first.n_way}-way {first.shots}", gap))
    title = f"Paired differences in {METRIC_LABELS[metric]}, on {table.corpus[0]}"
    notes = f"In points, on the episodes that both methods were tested on. Profile {table.attrs['profile']}."
    return answer(rows, "pair group task gap", title=title, notes=notes)


def tally(tables: Sequence[pd.DataFrame], first: str, second: str) -> str:
    """A sentence that counts the settings in which the interval of a paired gap is above or below zero."""
    found = [gap for table in tables for gap in gaps(table, (first, second)).gap if gap]
    ahead, behind = sum(gap.above_zero for gap in found), sum(gap.below_zero for gap in found)
    return (
        f"{find_row(first).label} is clearly ahead of {find_row(second).label} in {ahead} of {len(found)} "
        f"comparisons, and clearly behind in {behind}."
    )


def split_sizes(options: Options) -> pd.DataFrame:
    """Table 5: the labels in each split of the corpora in use, beside the paper's counts for miniRCV1."""
    rows, notes = [], [f"Counted from the corpora of profile {options.profile}."]
    for name, printed in SPLIT_SIZES.items():
        spec = make_spec("constant", corpus_in_use(name, options), options)
        labels = load_manifest(spec.corpus, spec.rcv1).labels
        for split, paper in zip(SPLITS, printed, strict=True):
            rows += [(spec.corpus, "labels", f"meta-{split}", len(labels[split]), paper, f"{split}_labels")]
        notes.append(_stand_in_note(name, options))
    return answer(
        rows,
        "corpus group split score paper metric",
        title="Table 5. Labels in each split",
        notes=" ".join(notes).strip(),
        command=table_command(5, options),
        csv=_CSV,
    ).assign(table=5)
