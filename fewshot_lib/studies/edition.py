"""`make records`: do the runs that the book publishes, and keep their records in `book/results/`."""

import argparse
import time
from collections.abc import Callable, Collection, Iterable

from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import (
    find_record,
    published_dir,
    published_files,
    record_name,
    write_record,
)
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.hardware import DEVICE_KINDS
from fewshot_lib.studies import (
    ablation,
    leaderboard,
    other_splits,
    prompts,
    ranks,
    replicates,
    robustness,
    starts,
    suspects,
    targets,
    thresholds,
    tuning,
    verdicts,
)
from fewshot_lib.studies.needs import NEEDS
from fewshot_lib.studies.playground import training_spec

PARTS: dict[str, Callable[[], list[Spec]]] = {
    "tuning": lambda: tuning.specs() + suspects.specs(),
    "targets": targets.specs,
    "verdicts": lambda: [
        *verdicts.specs(),
        *replicates.specs(),
        *robustness.specs(),
        *thresholds.runs().values(),
        *ranks.specs(),
    ],
    "splits": other_splits.specs,
    "chapters": lambda: [
        *(spec for needs in NEEDS.values() for spec in needs(Options(profile="full"))),
        training_spec(),
    ],
    "starts": starts.specs,
    "benchmark": lambda: leaderboard.specs() + ablation.specs(),
    "prompts": prompts.specs,
}


def publish_records(parts: Iterable[str], options: Options, only: Collection[str] = ()) -> None:
    """What is finished is published even after Ctrl-C. Records that no part needs any more are removed.

    With `options.fresh`, every run is trained again, and its new record replaces the published one.
    With `only`, just the runs of those methods are done.
    """
    since = time.time() if options.fresh else 0
    specs = [spec for part in parts for spec in PARTS[part]() if not only or spec.method in only]
    if only and (absent := set(only) - {spec.method for spec in specs}):
        raise UserError(f"these parts have no run of {', '.join(sorted(absent))}")
    try:
        run_all(specs, options, since)
    finally:
        needed = needed_names()
        for path in published_files():
            if path.name not in needed:
                path.unlink()
        for spec in specs:
            is_published = find_record(spec, since, folders=[published_dir()])
            if not is_published and (record := find_record(spec, since)):
                for kind in DEVICE_KINDS:  # It replaces the published one, whatever device made that.
                    (published_dir() / record_name(spec, spec.key(kind))).unlink(missing_ok=True)
                write_record(record, published_dir())


def needed_names() -> set[str]:
    """The names that the edition's records can have."""
    specs = [spec for part in PARTS.values() for spec in part()]
    return {record_name(spec, spec.key(kind)) for spec in specs for kind in DEVICE_KINDS}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--fresh", action="store_true", help="train again, and replace the published records")
    parser.add_argument("--only", nargs="+", default=(), metavar="METHOD", help="only these methods' runs")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--scheduler")
    parser.add_argument("--device", default="auto")
    flags = vars(parser.parse_args())
    parts, only = flags.pop("parts"), flags.pop("only")
    try:
        publish_records(parts, Options(**flags), only)
    except UserError as error:
        parser.exit(2, f"{error}\n")
