"""Where runs are done: in this process, in one process a core, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, MutableSequence, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial

from fewshot_lib.errors import UserError
from fewshot_lib.experiments import single_run
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import Record, find_record
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.user_methods import is_in_memory
from fewshot_lib.hardware import choose_device, default_jobs, device_kind

type Progress = Callable[[int, float], None]  # A group's number, and the share of it that is done.
type Finished = Iterator[tuple[int, list[Record]]]  # Each group's number and records, as it ends.


@dataclass(frozen=True)
class RunGroup:
    """Runs that share one training, and so belong on one worker."""

    specs: tuple[Spec, ...]
    since: float
    device: str

    @property
    def expected_seconds(self) -> float:
        return self.specs[0].row.method.traits.quick_seconds

    def __call__(self, progress: Callable[[float], None] = lambda _: None) -> list[Record]:
        records: list[Record] = []
        training_share = self.specs[0].row.method.traits.training_share

        def method_progress(share: float) -> None:
            progress(training_share * share if training_share else (len(records) + share) / len(self.specs))

        for spec in self.specs:
            # Another command that shares the cache may have made the record meanwhile.
            made = find_record(spec, self.since, device=device_kind(self.device), quiet=True)
            records.append(made or single_run.run(spec, self.since, self.device, method_progress))
            share_tested = len(records) / len(self.specs)
            progress(training_share + (1 - training_share) * share_tested)
        return records


def dispatch(groups: Sequence[RunGroup], options: Options, progress: Progress) -> Finished:
    """Run the groups, and yield each one's number and records as it ends."""
    portable = {}
    for number, group in enumerate(groups):
        if is_in_memory(group.specs[0].method):  # No other process can import a notebook's class.
            yield from _here({number: group}, progress)
        else:
            portable[number] = group
    if not portable:
        return
    if options.scheduler:
        yield from _on_cluster(portable, options.scheduler)
        return
    on_cpu = choose_device(options.device) == "cpu"
    default = default_jobs() if on_cpu else 1  # Runs would only queue for a GPU.
    processes = min(options.jobs or default, len(portable))
    if processes > 1:
        yield from _in_processes(portable, processes, progress)
    else:
        yield from _here(portable, progress)


def _here(groups: Mapping[int, RunGroup], progress: Progress) -> Finished:
    for number, group in groups.items():
        yield number, group(partial(progress, number))


_shares: MutableSequence[float] = []  # In a worker process: each group's progress, in shared memory.


def _start_worker(shares: MutableSequence[float]) -> None:
    global _shares
    _shares = shares
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.

    def end_with_parent() -> None:
        """A parent that is killed cannot stop its workers."""
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _work(number: int, group: RunGroup) -> list[Record]:
    return group(partial(_shares.__setitem__, number))


def _in_processes(groups: Mapping[int, RunGroup], processes: int, progress: Progress) -> Finished:
    spawn = multiprocessing.get_context("spawn")  # torch's threads do not survive a fork.
    shares = spawn.RawArray("d", max(groups) + 1)
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(processes, spawn, _start_worker, (shares,)) as pool:
        waiting = {pool.submit(_work, number, group): number for number, group in groups.items()}
        try:
            while waiting:
                for future in wait(waiting, timeout=1, return_when=FIRST_COMPLETED).done:
                    yield waiting.pop(future), future.result()
                for number in waiting.values():
                    if shares[number]:
                        progress(number, shares[number])
        except BrokenProcessPool:
            raise UserError(
                "a worker was killed, perhaps for want of memory; resume with fewer --jobs"
            ) from None
        finally:
            if waiting:  # Else the pool would wait for the groups that have begun.
                for worker in set(multiprocessing.active_children()) - others:
                    worker.terminate()


def _on_cluster(groups: Mapping[int, RunGroup], address: str) -> Finished:
    try:
        from distributed import Client, as_completed

        client = Client(address, timeout=10, set_as_default=False)
    except ImportError:
        raise UserError("--scheduler needs Dask; run `pip install distributed`") from None
    except (OSError, ValueError) as error:
        raise UserError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        # Dask gives a lost worker's group to another, and reports each group once.
        numbers = {client.submit(own, pure=False, priority=-number): number for number, own in groups.items()}
        for future in as_completed(numbers, loop=client.loop):
            # A worker's clock may lag, and `--fresh` would then take its records for old ones.
            now = {"created": time.time()}
            yield numbers[future], [record.model_copy(update=now) for record in future.result()]
