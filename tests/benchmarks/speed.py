"""`make bench`: our speed beside the machine's limit and other libraries. It needs an idle machine."""

import argparse
import json
import sys
from importlib import metadata

from costs import growth
from limits import rates, shares
from peers import LIBRARIES
from races import FLOORS, race
from tabulate import tabulate
from works import SETTINGS

from fewshot_lib.experiments.records import published_dir
from fewshot_lib.hardware import keep_freed_memory, one_thread, processor


def show(title, rows):
    print(f"\n{title}\n\n{tabulate(rows, 'keys', floatfmt='.3g')}", flush=True)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="store the figures for the book's chapter")
    record = parser.parse_args().record
    keep_freed_memory()  # As in a run. The peers have it too.
    with one_thread():
        rate = rates()
        about = " and ".join(f"{gflops:.0f} GFLOP/s in {kind}" for kind, gflops in rate.items())
        limits = show(f"On one thread, a large matrix product runs at {about}.", list(shares(rate)))
        races = []
        for work in FLOORS:
            for setting in range(len(SETTINGS)):
                print(f"Racing {work}, (N, K) = {SETTINGS[setting]}", file=sys.stderr)
                races += race(work, setting)
        show("Beside the faster peer:", races)
        scaling = show("With ten times the work:", list(growth()))
    if record:
        packages = {name: metadata.version(name) for name in ("torch", *LIBRARIES)}
        content = {"format": 2, "hardware": processor(), "packages": packages, "gflops": rate}
        text = json.dumps(content | {"shares": limits, "races": races, "growth": scaling}, indent=1)
        (published_dir() / "benchmark.json").write_text(text + "\n")
    # Rounding at the leaky ReLU's kink can explain a difference in float32, but not one in float64.
    if any(row["disagreement_64"] > 1e-8 for row in races):
        sys.exit("A peer computes something else than we do.")


if __name__ == "__main__":
    main()
