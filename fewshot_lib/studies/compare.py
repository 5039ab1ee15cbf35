"""Any methods on one corpus, at several numbers of shots: their runs, and their paired gaps."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.profiles import PROFILES
from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.methods.protocol import TRACKS
from fewshot_lib.studies.answers import METRIC_LABELS, answer, difference, listed
from fewshot_lib.user_files.texts import TextColumns


def compared_specs(
    methods: Sequence[str],
    corpus: str,
    shots: Sequence[int],
    options: Options,
    columns: tuple[TextColumns, str] = ("text", "label"),
    encoding: str | None = None,
) -> list[Spec]:
    """A run for each method and K. They are the runs of `fewshot run`, so the two share their records."""
    for method in methods:
        if methods.count(method) > 1:
            raise UserError(f"{method} is named twice; name each method once")
    at_each_k = [options.model_copy(update={"k_shot": k_shot}) for k_shot in sorted(set(shots))]
    # A file's split depends on K. It is drawn once, for the largest, so that every K tests the same labels.
    table = make_spec(methods[0], corpus, at_each_k[-1], columns=columns, encoding=encoding).table
    return [make_spec(method, table or corpus, own) for method in methods for own in at_each_k]


def compared(specs: Sequence[Spec], records: Sequence[Record]) -> pd.DataFrame:
    """A row for each metric and run, with its gap from the first method. At least one run has a result."""
    first, corpus = specs[0], Path(specs[0].corpus).name  # A user's file is named without its folders.
    episodes = min(spec.episodes for spec in specs)  # A slow method has the start of the others' list.
    metrics = list(next(record.result for record in records if record.result))
    rows = []
    for metric in metrics:
        of_first: dict[int, list[float]] = {}
        for spec, record in zip(specs, records, strict=True):
            values = record.result.get(metric, [])[:episodes]
            rival = of_first.setdefault(spec.k_shot, values)
            gap = difference(values, rival) if values and rival else None
            rows.append(
                (spec.method, spec.track, metric, spec.k_shot, estimate(values) if values else None, gap)
            )

    when = "for each number of shots" if PROFILES[first.profile].published else "at 1 shot only"
    notes = [f"In percent: the mean and 95% interval over the same {episodes} test episodes."]
    if specs[-1].method != first.method:
        notes.append(f"A gap is a method's score less that of {first.method}, episode by episode.")
    notes.append("The intervals hold for this split of the labels and this training.")
    notes += [f"Profile {first.profile} trains {when}. The seed is {first.seed}.", tracks_note(specs)]
    return answer(
        rows,
        "method track metric k_shot score gap",
        title=f"{first.n_way}-way {listed(METRIC_LABELS[metric] for metric in metrics)} on {corpus}",
        notes=" ".join(notes).strip(),
        csv="method,k_shot,metric,mean,ci95,gap,gap_ci95,track,corpus,n_way,episodes",
    ).assign(corpus=corpus, n_way=first.n_way, episodes=episodes, profile=first.profile)


def tracks_note(specs: Sequence[Spec]) -> str:
    """What to tell a reader if the methods do not all see the same, else nothing."""
    track_of = {spec.method: spec.track for spec in specs}
    if len(set(track_of.values())) == 1:
        return ""
    sentences = ["The methods are of different tracks, so a gap also measures what one may see."]
    for track, sees in TRACKS.items():
        if members := [method for method, own in track_of.items() if own == track]:
            sentences.append(f"In the track {track}, {listed(members)} may see {sees}.")
    return " ".join(sentences)
