"""Our speed beside the same model on `higher`, on `torchopt`, and in a plain PyTorch loop."""

import torch
from costs import seconds
from peers import LIBRARIES, Peer, PlainFineTuner
from works import SETTINGS, learner_of, ours, tasks_of

from fewshot_lib.hardware import has_bfloat16

WORDS = 128
# For each loop of the peers, the ratio to keep in each of the two settings.
FLOORS = {
    "ATAML meta-step": {"usual": (4.5, 13.5), "encode once": (2.9, 5.1)},
    "ATAML meta-test": {"encode once": (48.1, 65.3)},
    "MAML meta-step": {"maml": (1.8, 2.0)},
    "fine-tuning": {"adam": (1, 1)},
}


def _disagreement(first, second):
    first, second = (torch.cat([each[name].flatten() for name in first]) for each in (first, second))
    return ((first - second).norm() / second.norm()).item()


def _contestants(work, n_way, dtype):
    """Ours, and each loop on each library, as functions of the tasks."""
    learner = learner_of(work, WORDS, "float32", dtype)
    calls = {"ours": ours(work, learner)}
    if work == "fine-tuning":
        return calls | {("adam", "PyTorch"): PlainFineTuner(learner, n_way).scores}
    for loop in FLOORS[work]:
        for library in LIBRARIES:
            peer = Peer(learner, n_way, library, loop)
            calls[loop, library] = peer.meta_gradient if work.endswith("step") else peer.scores
    return calls


def race(work, setting):
    """The peers compute in float32, so the ratio that counts has ours in float32 too."""
    n_way, k_shot = SETTINGS[setting]
    tasks, calls = tasks_of(work, n_way, k_shot), _contestants(work, n_way, torch.float32)
    if has_bfloat16():
        calls["bfloat16"] = ours(work, learner_of(work, WORDS, "bfloat16"))
    for call in calls.values():
        call(tasks[: 1 + len(tasks) // 30])  # A first call pays for imports and for reading the texts.

    results, times = {}, {name: [] for name in calls}

    def take_turn(name):
        results[name] = {part: value.clone() for part, value in calls[name](tasks).items()}

    while len(times["ours"]) < 5 and sum(map(sum, times.values())) < 20:  # Rounds, in which each has a turn.
        for name in calls:
            times[name].append(seconds(take_turn, name))
    precise = {name: call(tasks[:2]) for name, call in _contestants(work, n_way, torch.float64).items()}

    best = {name: min(own) for name, own in times.items()}
    for loop, floors in FLOORS[work].items():
        peers = [name for name in precise if name[0] == loop]
        fastest = min(peers, key=best.get)
        ratio = best[fastest] / best["ours"]
        row = {"work": work, "setting": f"{n_way}-way {k_shot}-shot", "loop": loop, "peer": fastest[1]}
        row |= {"peer_s": best[fastest], "ours_s": best["ours"], "ratio": ratio}
        row |= {"floor": floors[setting], "met": ratio >= floors[setting]}
        row["disagreement"] = max(_disagreement(results["ours"], results[peer]) for peer in peers)
        row["disagreement_64"] = max(_disagreement(precise["ours"], precise[peer]) for peer in peers)
        if "bfloat16" in calls:
            row["ratio_16"] = best[fastest] / best["bfloat16"]
            row["disagreement_16"] = _disagreement(results["bfloat16"], results[fastest])
        yield row
