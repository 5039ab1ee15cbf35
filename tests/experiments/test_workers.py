"""Real processes: a pool, two commands on one cache, and a Dask cluster on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import read_record
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import make_spec

# A job that a script starts in the background ignores Ctrl-C, and so would its children. This one must not.
AS_IN_A_TERMINAL = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
MAIN = "import sys; from fewshot_lib.cli import main; sys.exit(main())"
FEWSHOT = [sys.executable, "-c", f"{AS_IN_A_TERMINAL}; {MAIN}"]
MINE = """
import os
from fewshot_lib import from_function

@from_function
def Mine(support, texts):
    open(f"ran-in-{os.getpid()}", "w").close()
    return [[len(set(t.split()) & set(e.split())) for e in support.texts] for t in texts] @ support.targets
"""


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def specs_with(vectors, steps=10):
    options = [Options(profile="smoke", vectors=vectors, seed=seed) for seed in range(3)]
    settings = {"steps": steps, "patience": steps}
    return [make_spec("ataml-tcn-att", "minireuters", each, settings=settings) for each in options]


def results(records):
    return [(record.result, record.curve) for record in records]


def users_spec(folder):
    (folder / "mine.py").write_text(MINE)
    return make_spec("mine:Mine", "reuters-single", Options(profile="smoke"))


def ran_elsewhere(folder):
    [mark] = folder.glob("ran-in-*")
    return mark.name != f"ran-in-{os.getpid()}"


def test_a_pool_of_processes_gives_the_scores_of_one(own_folder, vectors):
    doc2vec = make_spec("doc2vec-svm", "minireuters", Options(profile="smoke"))
    specs = [*specs_with(vectors), doc2vec, users_spec(own_folder)]
    pooled = run_all(specs, Options(jobs=2))
    assert ran_elsewhere(own_folder)
    assert results(pooled) == results(run_all(specs, Options(jobs=1, fresh=True)))
    assert pooled[0].result != pooled[1].result


@pytest.mark.slow
def test_two_commands_on_one_cache_agree_and_leave_it_whole(cache, vectors):
    command = [*FEWSHOT, "run", "ataml-tcn-att", "--corpus", "minireuters", "--profile", "smoke", "--json"]
    with ThreadPoolExecutor(2) as pool:
        outputs = list(pool.map(subprocess.check_output, [[*command, "-p", "vectors", vectors]] * 2))
    assert json.loads(outputs[0])["scores"] == json.loads(outputs[1])["scores"]
    assert len([read_record(path) for path in (cache / "records").iterdir()]) == 1
    assert len(list((cache / "checkpoints").iterdir())) == 1


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_command_leaves_whole_records_and_no_workers(cache, vectors, stop, status):
    command = [*FEWSHOT, "table", "4", "--profile", "smoke", "--jobs", "2", "-p", "vectors", vectors]
    with subprocess.Popen([*command, "-p", "episodes", "20"], stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: list(cache.glob("records/[!.]*")))
        workers = psutil.Process(process.pid).children()
        process.send_signal(stop)
    assert process.returncode == status
    assert workers
    wait_until(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))
    assert 0 < len([read_record(path) for path in cache.glob("records/[!.]*")]) < 36


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_scores_of_a_local_run(cache, own_folder, tmp_path, vectors):
    from distributed import LocalCluster

    specs = specs_with(vectors, steps=100)
    with ExitStack() as stack:
        cluster = stack.enter_context(
            LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
        )
        workers = []
        for name in ("first", "second"):  # Each has a cache of its own, as on machines with no shared disk.
            command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
            command += ["--nthreads", "1", "--host", "127.0.0.1", "--no-nanny", "--no-dashboard"]
            environment = os.environ | {"FEWSHOT_CACHE": str(tmp_path / name)}
            workers.append(
                stack.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
            )
            stack.callback(workers[-1].kill)
        wait_until(lambda: len(cluster.scheduler.workers) == 2)
        running = stack.enter_context(ThreadPoolExecutor(1)).submit(
            run_all, specs, Options(scheduler=cluster.scheduler_address)
        )
        wait_until(lambda: running.done() or list(tmp_path.glob("first/locks/*.safetensors.lock")))
        workers[0].kill()
        remote = running.result()
        specs.append(users_spec(own_folder))
        remote += run_all(specs[-1:], Options(scheduler=cluster.scheduler_address))
    assert ran_elsewhere(own_folder)
    assert not list(tmp_path.glob("first/records/*"))
    assert sorted(read_record(path).key for path in (cache / "records").iterdir()) == sorted(
        s.key() for s in specs
    )
    assert results(remote) == results(run_all(specs, Options(jobs=1, fresh=True)))


def test_a_malformed_scheduler_address_is_one_line(cache):
    with pytest.raises(UserError, match="no Dask scheduler answers"):
        run_all([make_spec("constant", "minireuters", Options())], Options(scheduler="tpc://127.0.0.1:1"))
