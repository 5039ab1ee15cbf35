"""Time and memory, and how they grow with the work."""

import time
from itertools import accumulate

import numpy as np
import torch

from fewshot_lib.data.corpora import load_corpus
from fewshot_lib.data.corpus import Document, Split
from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.data.words import tokenize
from fewshot_lib.methods.ataml import Ataml
from fewshot_lib.methods.maml import Maml
from fewshot_lib.methods.protocol import Context
from fewshot_lib.methods.scoring import evaluate


def seconds(call, *arguments, clock=time.perf_counter):
    start = clock()
    call(*arguments)
    return clock() - start


def peak_megabytes(call, *arguments):
    """The most memory that tensors hold at one time."""
    with torch.profiler.profile(profile_memory=True) as profile:
        call(*arguments)
    events = [event for event in profile.profiler.kineto_results.events() if event.name() == "[memory]"]
    return max(accumulate(event.nbytes() for event in sorted(events, key=lambda e: e.start_ns()))) / 1e6


def matrix_rate(dtype):
    """GFLOP/s of a large product."""
    matrix = torch.randn(2048, 2048).to(dtype)
    return 2 * 2048**3 / min(seconds(lambda: matrix @ matrix) for _ in range(5)) / 1e9


def _work(kind, documents=1, length=1, episodes=0):
    """A meta-step, or a meta-test of some episodes, on texts of random Reuters words."""
    rng, tokens = np.random.default_rng(0), 32 * length
    words = np.array([word for text in load_corpus("minireuters").train.texts for word in tokenize(text)])
    labels = tuple(map(str, range(15)))
    texts = (Document("", " ".join(rng.choice(words, tokens)), (label,)) for label in labels * 20 * documents)
    split, method = Split(labels, tuple(texts), multi_label=True), kind(max_tokens=tokens)
    learner = method.learner(method.network(torch.zeros(300), Context()))
    tasks = sample_episodes(split, 5, documents, episodes or method.tasks, n_query=5 * documents)
    if episodes:
        return lambda: list(evaluate(learner, tasks))
    return lambda: [loss.backward() for loss in learner.meta_losses(tasks)]


def growth():
    """By what factor time and memory grow with ten times the work."""
    cases = [(kind, "meta-step", what, 1) for kind in (Ataml, Maml) for what in ("documents", "length")]
    for kind, work, what, size in [*cases, (Ataml, "meta-test", "episodes", 600)]:
        small, large = (_work(kind, **{what: size * factor}) for factor in (1, 10))
        times = [min(seconds(call) for _ in range(3)) for call in (small, large)]
        factors = {"time": times[1] / times[0], "memory": peak_megabytes(large) / peak_megabytes(small)}
        outcome = {"target": 10, "met": max(factors.values()) <= 10}
        yield {"work": f"{kind.__name__.upper()} {work}", "ten_times_the": what} | factors | outcome
