"""`make bench`: our speed beside the same model on `higher` and `torchopt`. Run it on an idle machine."""

import argparse
import json
import sys
from functools import partial
from importlib import metadata

import torch
from costs import growth, matrix_rate, peak_megabytes, seconds
from peers import LIBRARIES, Peer, as_convolutions
from tabulate import tabulate
from torch.utils.flop_counter import FlopCounterMode

from fewshot_lib.data.corpora import load_corpus
from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.hardware import one_thread, processor
from fewshot_lib.methods.ataml import Ataml
from fewshot_lib.methods.maml import Maml
from fewshot_lib.methods.protocol import Context

SETTINGS = (5, 1), (10, 5)
# Work → our method, and for each loop of the peers the speed-up aimed at in the two settings.
TARGETS = {
    "ATAML meta-step": (Ataml, {"usual": (10, 30), "encode once": (2.5, 6)}),
    "ATAML meta-test": (Ataml, {"encode once": (50, 100)}),
    "MAML meta-step": (Maml, {"maml": (2, 2)}),
}
TOLERANCE = 1e-4


def learner_of(kind):
    rates = {"attention_rate": 0.02, "head_rate": 2} | ({"encoder_rate": 0.1} if kind is Maml else {})
    method = kind(max_tokens=128, hidden=128, inner_steps=5, test_steps=5, dropout=0, **rates)
    return method.learner(method.network(method.word_mean(load_corpus("minireuters").train.texts), Context()))


def meta_gradient(learner, tasks):
    learner.train().zero_grad()
    for loss in learner.meta_losses(tasks):
        loss.backward()
    gradients = {name.removeprefix("encoder."): w.grad for name, w in learner.network.named_parameters()}
    return as_convolutions(gradients)


def scores(learner, tasks):
    rows = learner.score_tasks([(task.support, task.query.texts) for task in tasks])
    return {"scores": torch.cat([torch.from_numpy(each) for each in rows])}


def disagreement(ours, theirs):
    ours, theirs = (torch.cat([each[name].flatten() for name in ours]) for each in (ours, theirs))
    return ((ours - theirs).norm() / theirs.norm()).item()


def contestants(work, n_way, dtype=torch.float32):
    """Ours, and each loop on each library, as functions of the tasks."""
    kind, loops = TARGETS[work]
    learner, testing = learner_of(kind).to(dtype), work.endswith("test")
    calls = {"ours": partial(scores if testing else meta_gradient, learner)}
    for loop in loops:
        for library in LIBRARIES:
            peer = Peer(learner, n_way, library, loop)
            calls[loop, library] = peer.scores if testing else peer.meta_gradient
    return calls


def race(work, setting):
    n_way, k_shot = SETTINGS[setting]
    corpus, testing = load_corpus("minireuters"), work.endswith("test")
    split, count = (corpus.test, 600) if testing else (corpus.train, 16)
    tasks = sample_episodes(split, n_way, k_shot, count, n_query=5)
    # Dropout is off, so the results can be compared, and our faster dropout earns us nothing.
    calls = {name: partial(call, tasks) for name, call in contestants(work, n_way).items()}
    results, times = {}, {name: [] for name in calls}
    for call in contestants(work, n_way).values():
        call(tasks[: 20 if testing else 1])  # A first call pays for imports and for reading the texts.
    while len(times["ours"]) < 5 and sum(map(sum, times.values())) < 45:  # Rounds, in which each has a turn.
        for name, call in calls.items():
            times[name].append(seconds(lambda name=name, call=call: results.update({name: call()})))
    precise = {name: call(tasks[:2]) for name, call in contestants(work, n_way, torch.float64).items()}
    with FlopCounterMode(display=False) as counter:
        calls["ours"]()
    ours = min(times["ours"])
    shared = {"work": work, "setting": f"{n_way}-way {k_shot}-shot", "ours_s": ours}
    shared |= {"gflops": counter.get_total_flops() / ours / 1e9, "peak_mb": peak_megabytes(calls["ours"])}
    for loop, targets in TARGETS[work][1].items():
        peer, library = min((min(times[loop, library]), library) for library in LIBRARIES)
        errors = {
            name: max(disagreement(each["ours"], each[loop, library]) for library in LIBRARIES)
            for name, each in (("disagreement", results), ("disagreement_64", precise))
        }
        outcome = {"ratio": peer / ours, "target": targets[setting], "met": peer / ours >= targets[setting]}
        yield shared | {"loop": loop, "peer": library, "peer_s": peer} | errors | outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="store the figures for the book's chapter")
    record = parser.parse_args().record
    with one_thread():
        races = []
        for work in TARGETS:
            for setting in range(len(SETTINGS)):
                print(f"Timing {work}, (N, K) = {SETTINGS[setting]}", file=sys.stderr)
                races += race(work, setting)
        rate, scaling = matrix_rate(), list(growth())
    for row in races:
        row["share_of_rate"] = row["gflops"] / rate
    columns = "work setting loop peer peer_s ours_s ratio target met".split()
    columns += "disagreement disagreement_64 share_of_rate peak_mb".split()
    print(tabulate([[row[name] for name in columns] for row in races], columns, floatfmt=".3g"))
    print(f"\nA large matrix product runs at {rate:.0f} GFLOP/s on one thread.\n")
    print(tabulate(scaling, "keys", floatfmt=".3g"))
    if record:
        packages = {name: metadata.version(name) for name in ("torch", *LIBRARIES)}
        content = {"format": 1, "hardware": processor(), "packages": packages, "gflops": rate}
        published_dir().mkdir(exist_ok=True)
        text = json.dumps(content | {"races": races, "growth": scaling}, indent=1)
        (published_dir() / "benchmark.json").write_text(text + "\n")
    for row in races:
        if row["disagreement"] > TOLERANCE:
            print(f"Missed: {row['work']}, {row['setting']}, does not agree to {TOLERANCE} in float32.")
    # Rounding at the leaky ReLU's kink can explain that, but not a difference in float64.
    if any(row["disagreement_64"] > 1e-8 for row in races):
        sys.exit("A peer computes something else than we do.")


if __name__ == "__main__":
    main()
