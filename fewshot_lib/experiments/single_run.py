"""One run: Spec → Corpus → Learner → episodes → Record."""

import platform
import threading
import time
from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Any

from fewshot_lib.data.corpus import Corpus
from fewshot_lib.data.episodes import Episode, sample_episodes
from fewshot_lib.errors import Diverged
from fewshot_lib.experiments.checkpoints import context_of, train_once
from fewshot_lib.experiments.guards import GuardedLearner, running_users_code
from fewshot_lib.experiments.measurements import MEASUREMENTS
from fewshot_lib.experiments.records import Record, write_record
from fewshot_lib.experiments.spec import PROTOCOL, Spec
from fewshot_lib.experiments.tracks import holding_to_track
from fewshot_lib.hardware import (
    choose_device,
    describe_device,
    device_kind,
    keep_freed_memory,
    one_thread,
    processor,
    whole_precision,
)
from fewshot_lib.methods.protocol import Learner
from fewshot_lib.methods.scoring import ShuffledQueries

_PACKAGES = ("fewshot-book", "torch", "numpy", "scikit-learn", "gensim")
_ONE_AT_A_TIME = threading.Lock()  # torch's seed belongs to the whole process.


def run(
    spec: Spec, since: float = 0, device: str = "auto", progress: Callable[[float], None] = lambda _: None
) -> Record:
    """Test a method, training it first unless a checkpoint made after `since` is there; keep the record."""
    device, method = choose_device(device), spec.build()
    context = context_of(spec, device, progress)
    corpus = spec.load_corpus()
    episodes = sample_episodes(corpus.test, spec.n_way, spec.k_shot, spec.episodes, spec.seed)
    keep_freed_memory()
    with _ONE_AT_A_TIME, one_thread(), whole_precision():
        training = train_once(spec, context, since)
        start = time.perf_counter()
        result, diverged = {}, training.diverged
        if not diverged:
            try:
                with running_users_code(spec):
                    result = _test(spec, method.load(training.checkpoint, context), episodes, corpus)
            except Diverged as error:
                diverged = str(error)
        test_seconds = time.perf_counter() - start
    record = Record(
        key=spec.key(device_kind(device)),
        spec=spec,
        fingerprints=spec.fingerprints(),
        revision=method.revision,
        protocol=PROTOCOL,
        diverged=diverged,
        result=result,
        curve=training.checkpoint.curve,
        facts=training.checkpoint.facts,
        seconds={"train": round(training.seconds, 2), "test": round(test_seconds, 2)},
        trained=training.created,
        created=time.time(),
        device=device_kind(device),
        hardware=f"{processor()}, {describe_device(device)}, one thread",
        packages={"python": platform.python_version()} | {name: metadata.version(name) for name in _PACKAGES},
    )
    write_record(record)
    return record


def _test(spec: Spec, learner: Learner, episodes: Sequence[Episode], corpus: Corpus) -> dict[str, Any]:
    measure = MEASUREMENTS[spec.study]
    if not spec.source:  # Of ours, only those that see the queries together could use their order.
        return measure(ShuffledQueries(learner) if spec.track == "joint" else learner, episodes, corpus)
    guarded = GuardedLearner(learner, spec.method)
    with holding_to_track(guarded, spec.track, spec.method, episodes[0]):
        return measure(ShuffledQueries(guarded), episodes, corpus)
