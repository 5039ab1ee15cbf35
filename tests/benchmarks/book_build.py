"""`make bench-book`: where the `quick` book's time goes, from an empty cache."""

import argparse
import json
import os
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import published_dir, read_record
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.hardware import default_jobs, processor
from fewshot_lib.site.build import build_book
from fewshot_lib.site.stopwatch import Stopwatch
from fewshot_lib.storage import cache_dir


def seconds_by_method():
    """What the runs in the cache took, on one core each. A training that several runs share counts once."""
    seconds, counted = defaultdict(Counter), set()
    for record in map(read_record, cache_dir("records").glob("*.json")):
        own = seconds[METHODS[record.spec.method].class_name]
        own["test"] += record.seconds["test"]
        own["train"] += 0 if record.trained in counted else record.seconds["train"]
        counted.add(record.trained)
    return {name: rounded(own) for name, own in sorted(seconds.items(), key=lambda pair: -pair[1].total())}


def rounded(seconds):
    return {name: round(value, 1) for name, value in seconds.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="store the figures for the chapter on speed")
    record = parser.parse_args().record
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FEWSHOT_CACHE"] = str(Path(folder, "cache"))
        watch = Stopwatch()
        build_book(Options(profile="quick"), Path(folder, "site"), watch=watch)
        figures = {"stages": rounded(watch.stages()), "methods": seconds_by_method()}
    for name, own in figures["methods"].items():
        print(f"{own['train']:7.1f} s to train and {own['test']:6.1f} s to test  {name}")
    if record:
        content = {"format": 1, "hardware": f"{default_jobs()} cores ({processor()})"}
        (published_dir() / "build.json").write_text(json.dumps(content | figures) + "\n")


if __name__ == "__main__":
    main()
