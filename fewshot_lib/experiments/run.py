"""One run: Spec → Corpus → Learner → episodes → Record."""

import platform
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import metadata

import torch
from threadpoolctl import threadpool_limits
from torch.backends.cpu import get_cpu_capability

from fewshot_lib.data.episodes import sample_episodes
from fewshot_lib.errors import Diverged, UserError
from fewshot_lib.experiments.checkpoints import context_of, train_once
from fewshot_lib.experiments.records import Record, write_record
from fewshot_lib.experiments.spec import PROTOCOL, Spec
from fewshot_lib.experiments.studies import STUDIES

_PACKAGES = ("fewshot-book", "torch", "numpy", "scikit-learn", "gensim")
_ONE_AT_A_TIME = threading.Lock()  # torch's seed belongs to the whole process.


def choose_device(name: str) -> str:
    """The device asked for, or for `auto` the best one present."""
    present = [*["cuda"] * torch.cuda.is_available(), *["mps"] * torch.backends.mps.is_available(), "cpu"]
    choices = ["auto", *present, *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]
    if name not in choices:
        raise UserError(f"this machine has no device {name!r}; choose from {', '.join(choices)}")
    return present[0] if name == "auto" else name


def processor() -> str:
    """With its instruction set, which decides how sums are rounded."""
    return f"{platform.system()} {platform.machine()} {get_cpu_capability()}"


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums come out differently on more threads. One makes a run repeat exactly, whatever `--jobs` is."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before)


def run(
    spec: Spec, since: float = 0, device: str = "auto", progress: Callable[[float], None] = lambda _: None
) -> Record:
    """Test a method, training it first unless a checkpoint made after `since` is there; keep the record."""
    device, method = choose_device(device), spec.build()
    context = context_of(spec, device, progress)
    corpus = spec.load_corpus()
    episodes = sample_episodes(corpus.test, spec.n_way, spec.k_shot, spec.episodes, spec.seed)
    with _ONE_AT_A_TIME, one_thread():
        training = train_once(spec, context, since)
        start, result, diverged = time.perf_counter(), {}, training.diverged
        if not diverged:
            try:
                result = STUDIES[spec.study](method.load(training.checkpoint, context), episodes, corpus)
            except Diverged as error:
                diverged = str(error)
    record = Record(
        key=spec.key(),
        spec=spec,
        fingerprints=spec.fingerprints(),
        revision=method.revision,
        protocol=PROTOCOL,
        diverged=diverged,
        result=result,
        curve=training.checkpoint.curve,
        facts=training.checkpoint.facts,
        seconds={"train": round(training.seconds, 2), "test": round(time.perf_counter() - start, 2)},
        trained=training.created,
        created=time.time(),
        hardware=f"{processor()}, {device}, one thread",
        packages={"python": platform.python_version()} | {name: metadata.version(name) for name in _PACKAGES},
    )
    write_record(record)
    return record
