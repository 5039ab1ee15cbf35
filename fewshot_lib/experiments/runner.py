"""Many runs: read those that are recorded, and spread the rest over the cores or a cluster."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tqdm import tqdm

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.prefetch import prefetch
from fewshot_lib.experiments.records import Record, find_record, write_record
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.workers import RunGroup, dispatch
from fewshot_lib.hardware import device_kind
from fewshot_lib.storage import cache_root, clear_drafts

_BAR = "{desc} {percentage:3.0f}% |{bar}| {elapsed} gone, about {remaining} left{postfix}"


def run_all(specs: Sequence[Spec], options: Options, since: float | None = None) -> list[Record]:
    """A record for each spec. Each is stored as it is finished, so a second call resumes the first.

    Records and checkpoints from before `since` are not used. It defaults to now if `options.fresh`.
    """
    if since is None:
        since = time.time() if options.fresh else 0
    if options.scheduler:  # Its workers have the devices, and each finds its own if none is named.
        device = None if options.device == "auto" else options.device.partition(":")[0]
    else:
        device = device_kind(options.device)
    for folder in cache_root().glob("*/"):
        clear_drafts(folder)

    specs = [spec.with_present_code() for spec in specs]
    keys = [spec.key() for spec in specs]
    records: dict[str, Record] = {}
    missing = []
    for key, spec in dict(zip(keys, specs, strict=True)).items():
        if record := find_record(spec, since, device=device):
            records[key] = record
        else:
            missing.append(spec)
    if missing:
        if not options.scheduler:  # A cluster's workers download for themselves.
            prefetch(missing)
        for record in _run_with_progress(_plan(missing, since, options.device), options):
            records[record.spec.key()] = record
    return [records[key] for key in keys]


def _plan(specs: Iterable[Spec], since: float, device: str) -> list[RunGroup]:
    """A group for each training, in the order to start them."""
    by_training = defaultdict(list)
    for spec in specs:
        by_training[spec.training_key()].append(spec)
    groups = [RunGroup(tuple(own), since, device) for own in by_training.values()]
    # A user's methods go first, so that a slip in one shows early. Then the long groups, so that none is left
    # to run alone.
    return sorted(groups, key=lambda group: (group.specs[0].source is None, -group.expected_seconds))


def _run_with_progress(groups: Sequence[RunGroup], options: Options) -> Iterator[Record]:
    runs, finished_runs = sum(len(group.specs) for group in groups), 0
    seconds_done = [0.0] * len(groups)  # Of each group's expected seconds.
    total = sum(group.expected_seconds for group in groups)
    with tqdm(desc="Training", total=total, bar_format=_BAR, smoothing=0, mininterval=1, leave=False) as bar:

        def progress(number: int, share: float) -> None:
            group = groups[number]
            seconds_done[number] = max(seconds_done[number], share * group.expected_seconds)
            bar.set_postfix_str(f"{finished_runs} of {runs} runs; {group.specs[0].method}", refresh=False)
            bar.update(min(sum(seconds_done), total) - bar.n)

        for number, records in dispatch(groups, options, progress):
            for record in records:
                if options.scheduler:  # A cluster's worker has a cache of its own.
                    write_record(record)
                yield record
            finished_runs += len(records)
            progress(number, 1)
        bar.leave = True  # After a failure the bar is wiped, and the message stands alone.
