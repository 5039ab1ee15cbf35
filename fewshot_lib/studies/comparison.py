"""Any methods on one corpus, at several numbers of shots: their runs, and their paired gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.profiles import PROFILES
from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.experiments.statistics import Estimate, estimate, paired
from fewshot_lib.methods.protocol import TRACKS, Track
from fewshot_lib.studies.tables import METRIC_LABELS, listed


def comparison_specs(
    methods: Sequence[str],
    corpus: str,
    shots: Sequence[int],
    options: Options,
    columns: tuple[str, str] = ("text", "label"),
) -> list[Spec]:
    """A run for each method and K. They are the runs of `fewshot run`, so the two share their records."""
    for method in methods:
        if methods.count(method) > 1:
            raise UserError(f"{method} is named twice; name each method once")

    def at(k_shot: int) -> Options:
        return options.model_copy(update={"k_shot": k_shot})

    # A file's split depends on K. It is drawn once, for the largest, so that every K tests the same labels.
    table = make_spec(methods[0], corpus, at(max(shots)), columns=columns).table
    return [
        make_spec(method, table or corpus, at(k_shot)) for method in methods for k_shot in sorted(set(shots))
    ]


@dataclass(frozen=True)
class Point:
    """One method at one K, in one metric."""

    method: str
    k_shot: int
    metric: str
    score: Estimate | None  # None if the run diverged.
    gap: Estimate | None  # This method less the first. None if either diverged.


@dataclass(frozen=True)
class Comparison:
    """`records` answer `specs`, which come from `comparison_specs`."""

    specs: Sequence[Spec]
    records: Sequence[Record]

    @cached_property
    def tracks(self) -> dict[str, Track]:
        """Each method's track, with the methods in the order given."""
        return {spec.method: spec.track for spec in self.specs}

    @property
    def first(self) -> str:
        return self.specs[0].method

    @property
    def shots(self) -> list[int]:
        return sorted({spec.k_shot for spec in self.specs})

    @property
    def metrics(self) -> list[str]:
        """Empty if every run diverged."""
        return list(dict.fromkeys(metric for record in self.records for metric in record.result))

    @property
    def episodes(self) -> int:
        """Those that every method met. A slow method has the start of the others' list."""
        return min(spec.episodes for spec in self.specs)

    @cached_property
    def points(self) -> list[Point]:
        results = {
            (spec.method, spec.k_shot): record.result
            for spec, record in zip(self.specs, self.records, strict=True)
        }
        points = []
        for metric in self.metrics:
            values = {run: result.get(metric, [])[: self.episodes] for run, result in results.items()}
            for (method, k_shot), own in values.items():
                of_first = values[self.first, k_shot]
                score = estimate(own) if own else None
                gap = paired(own, of_first) if own and of_first else None
                points.append(Point(method, k_shot, metric, score, gap))
        return points

    @property
    def failures(self) -> list[str]:
        pairs = zip(self.specs, self.records, strict=True)
        return [f"{spec} diverged: {record.diverged}" for spec, record in pairs if record.diverged]

    @property
    def corpus(self) -> str:
        """Its name, or that of a user's file without the folders."""
        return Path(self.specs[0].corpus).name

    @property
    def title(self) -> str:
        metrics = listed([METRIC_LABELS[metric] for metric in self.metrics])
        return f"{self.specs[0].n_way}-way {metrics} on {self.corpus}"

    @property
    def notes(self) -> str:
        spec = self.specs[0]
        when = "for each number of shots" if PROFILES[spec.profile].published else "at 1 shot only"
        sentences = [f"In percent: the mean and 95% interval over the same {self.episodes} test episodes."]
        if len(self.tracks) > 1:
            sentences.append(f"A gap is a method's score less that of {self.first}, episode by episode.")
        sentences += [
            "The intervals hold for this split of the labels and this training.",
            f"Profile {spec.profile} trains {when}. The seed is {spec.seed}.",
            tracks_note(self.specs),
        ]
        return " ".join(filter(None, sentences))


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
