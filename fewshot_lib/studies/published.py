"""The evidence that is the same in every build. It is only ever read: `make records` makes it."""

from collections.abc import Mapping, Sequence
from typing import Any

from fewshot_lib.errors import Diverged, UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import Record, find_record, published_dir
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.experiments.statistics import Estimate, estimate
from fewshot_lib.studies.answers import Difference, difference

SHOTS = (1, 5)  # Every study is made with these, unless it says otherwise.


def full_spec(
    method: str,
    corpus: str = "minireuters",
    study: str = "scores",
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Spec:
    """A run of the `full` profile, at 5-way 1-shot unless the `options` say otherwise."""
    return make_spec(method, corpus, Options(profile="full", **options), study=study, settings=settings)


def published(spec: Spec) -> Record:
    """A run's record in `book/results/`, even where the user has one of their own."""
    if record := find_record(spec, folders=[published_dir()]):
        return record
    raise UserError(f"{spec} has no published record with its present settings; run `make records`")


def first_metric(record: Record) -> list[float]:
    """A run's accuracy or micro-F1 in each episode."""
    return next(iter(record.result.values()))


def measured(specs: Sequence[Spec], name: str | None = None) -> list[list[float]]:
    """Each run's values of a measure, by default its first metric."""
    records = [published(spec) for spec in specs]
    for record in records:
        if record.diverged:
            raise Diverged(f"{record.spec} diverged: {record.diverged}")
    return [record.result[name] if name else first_metric(record) for record in records]


def score_and_record(spec: Spec) -> tuple[Estimate | None, Record]:
    """The score is in the first metric."""
    record = published(spec)
    return None if record.diverged else estimate(first_metric(record)), record


def published_gap(first: Spec, second: Spec) -> Difference:
    """In the first metric."""
    return difference(*measured([first, second]))
