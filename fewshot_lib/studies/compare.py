"""Any methods on one corpus, at several numbers of shots: their runs, and their paired gaps."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.profiles import PROFILES
from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.experiments.statistics import estimate, leaders
from fewshot_lib.experiments.user_methods import is_users
from fewshot_lib.methods.protocol import TRACKS
from fewshot_lib.studies.answers import METRIC_LABELS, answer, difference, listed
from fewshot_lib.studies.replicating import replicates_note, replicates_of
from fewshot_lib.studies.results import SPLIT_OF_STUDY
from fewshot_lib.user_files.texts import TextColumns

ON_VALIDATION = "These are meta-validation scores: choose settings by them, and report those of meta-test."


@dataclass(frozen=True)
class Configuration:
    """A method, with changes to its settings. It is written as `knn,neighbours=3`."""

    method: str
    settings: Mapping[str, str | None] = field(default_factory=dict)

    def __str__(self) -> str:
        return ",".join([self.method, *(f"{name}={value}" for name, value in self.settings.items())])


def compared_runs(
    configurations: Sequence[Configuration],
    corpus: str,
    shots: Sequence[int],
    options: Options,
    *,
    replicates: int = 1,
    study: str = "scores",
    columns: tuple[TextColumns, str] = ("text", "label"),
    encoding: str | None = None,
) -> pd.DataFrame:
    """A `spec` for each replicate, configuration and K. They share their records with `fewshot run`."""
    for each in configurations:
        if configurations.count(each) > 1:
            raise UserError(f"{each} is named twice; name each method once")
    rows = []
    for name, seed in replicates_of(corpus, options.seed, replicates):
        at_each_k = [options.model_copy(update={"k_shot": k, "seed": seed}) for k in sorted(set(shots))]
        # A file's split depends on K. It is drawn once, for the largest, so that every K has the same labels.
        table = make_spec("constant", name, at_each_k[-1], columns=columns, encoding=encoding).table
        for each in configurations:
            for own in at_each_k:
                spec = make_spec(each.method, table or name, own, study=study, settings=each.settings)
                rows.append((str(each), _label(each, spec, configurations), own.k_shot, spec))
    runs = answer(rows, "method label k_shot spec")
    _refuse_equal(runs)
    return runs


def _label(own: Configuration, spec: Spec, compared: Sequence[Configuration]) -> str:
    """A name for a paper. A user's method has its class's, unless another module has a class of that name."""
    label = spec.row.label
    if is_users(own.method):
        class_name = own.method.partition(":")[2]
        namesakes = {each.method for each in compared if each.method.endswith(f":{class_name}")}
        label = class_name if len(namesakes) == 1 else own.method
    changes = ", ".join(f"{name} = {value}" for name, value in own.settings.items())
    return f"{label} ({changes})" if changes else label


def _refuse_equal(runs: pd.DataFrame) -> None:
    """Two spellings of one run, as when a setting is given the value that it has anyway."""
    firsts = runs.drop_duplicates("method")
    name_of_key: dict[str, str] = {}
    for name, spec in zip(firsts.method, firsts.spec, strict=True):
        if (other := name_of_key.setdefault(spec.key(), name)) != name:
            raise UserError(f"{other} and {name} have the same settings; leave one out")


def compared(runs: pd.DataFrame, records: Sequence[Record]) -> pd.DataFrame:
    """A row for each metric, configuration and K, with its gap from the first. Some run has a result.

    `best` marks the highest score at a K, and those that a paired test does not put below it.
    """
    first, episodes = runs.spec[0], _shared_episodes(runs)
    cells = runs.assign(record=records).groupby(["method", "label", "k_shot"], sort=False)
    metrics = list(next(record.result for record in records if record.result))
    rows = []
    for metric in metrics:
        values = {cell: _values(list(own.record), metric, episodes) for cell, own in cells}
        for (method, label, k_shot), own in cells:
            at_k = {name: each for (name, _, k), each in values.items() if k == k_shot and each}
            ours, rival, spec = at_k.get(method), at_k.get(runs.method[0]), own.spec.iloc[0]
            score = estimate(ours) if ours else None
            gap = difference(ours, rival) if ours and rival else None
            best = len(at_k) > 1 and method in leaders(at_k)
            rows.append((method, spec.track, metric, k_shot, score, gap, best, label, spec.method))

    corpus, split = Path(first.corpus).name, SPLIT_OF_STUDY[first.study]  # A file is named without folders.
    measures = listed(METRIC_LABELS[metric] for metric in metrics)
    if split == "validation":
        measures = f"meta-validation {measures}"
    found = answer(
        rows,
        "method track metric k_shot score gap best label bare_method",
        title=f"{first.n_way}-way {measures} on {corpus}",
        notes=_notes(runs),
        csv="method,k_shot,metric,mean,ci95,gap,gap_ci95,track,corpus,n_way,episodes,split,replicates",
    )
    found = found.assign(corpus=corpus, n_way=first.n_way, episodes=episodes, profile=first.profile)
    return found.assign(split=split, replicates=len(_replicates(runs)))


def _shared_episodes(runs: pd.DataFrame) -> int:
    """A slow method has the start of the others' list."""
    return min(spec.episodes for spec in runs.spec)


def _replicates(runs: pd.DataFrame) -> list[Spec]:
    """One run of each."""
    return list({spec.seed: spec for spec in runs.spec}.values())


def _values(records: Sequence[Record], metric: str, episodes: int) -> list[float]:
    """What an interval is over: one run's episodes, or the replicates' means. Empty if any diverged."""
    if any(record.diverged for record in records):
        return []
    scores = [record.result[metric][:episodes] for record in records]
    return scores[0] if len(scores) == 1 else np.mean(scores, axis=1).tolist()


def _notes(runs: pd.DataFrame) -> str:
    first, replicates = runs.spec[0], len(_replicates(runs))
    episodes = f"the same {_shared_episodes(runs)} {SPLIT_OF_STUDY[first.study]} episodes"
    over, unit = episodes, "episode"
    if replicates > 1:
        over, unit = f"{replicates} replicates. In each, every method meets {episodes}", "replicate"
    notes = [f"In percent: the mean and 95% interval over {over}."]
    if runs.method.nunique() > 1:
        notes.append(f"A gap is a method's score less that of the first, {unit} by {unit}.")
    if replicates == 1:
        notes.append(
            f"The intervals hold for this split of the labels and this training, of seed {first.seed}."
        )
    when = "for each number of shots" if PROFILES[first.profile].published else "at 1 shot only"
    return " ".join([*notes, *caveats(runs), f"Profile {first.profile} trains {when}."])


def caveats(runs: pd.DataFrame) -> list[str]:
    """What a reader must be told even where the table has no caption."""
    replicates, found = _replicates(runs), []
    if replicates[0].study == "validation":
        found.append(ON_VALIDATION)
    if len(replicates) > 1:
        found.append(replicates_note(replicates))
    if len(tracks := {spec.track for spec in runs.spec}) > 1:
        sentences = ["The methods are of different tracks, so a gap also measures what one may see."]
        sentences += [
            f"The track {track} may see {sees}." for track, sees in TRACKS.items() if track in tracks
        ]
        found.append(" ".join(sentences))
    return found


def tuned_on_test(runs: pd.DataFrame) -> list[str]:
    """The methods that meet meta-test under more than one choice of settings."""
    tested = Counter(spec.method for spec in runs.drop_duplicates("method").spec if spec.study == "scores")
    return [method for method, count in tested.items() if count > 1]
