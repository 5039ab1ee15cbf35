"""A submission gains nothing but from the texts, learns no secret, and does not outlive the ranking."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from own_methods import FUNCTION, GUESSING_THE_SHUFFLE, REMEMBERING, write_toy_table

from fewshot_lib.course import ranking
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.spec import make_spec

HANGING = """
import os, time
if not os.fork():
    os.setsid()
    open({!r}, "w")
time.sleep(300)
"""
RANKING = """
import signal
from fewshot_lib.cli import main
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
main()
"""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_toy_table(tmp_path_factory.mktemp("corpus") / "kept-back.csv")


@pytest.fixture(scope="module")
def runs(table):
    return [ranking.prepare(make_spec("constant", table, Options(episodes=20, seed=seed))) for seed in (1, 2)]


def result_of(source, runs, folder):
    (folder / "a.py").write_text(source.replace("Mine", "Submission"))
    return ranking.score("a", folder / "a.py", runs, 60)


def test_the_seed_does_not_undo_the_shuffle(runs, tmp_path):
    assert 10 < result_of(GUESSING_THE_SHUFFLE, runs[:1], tmp_path).scores.mean() < 30


def test_remembering_other_episodes_and_runs_earns_nothing(runs, tmp_path):
    assert set(runs[0].given.train.texts) & set(runs[1].given.tasks[0][1])  # There is something to gain.
    assert result_of(REMEMBERING.format(file=None), runs, tmp_path).scores == pytest.approx(20)


def test_remembering_them_in_a_file_costs_the_score(runs, tmp_path):
    result = result_of(REMEMBERING.format(file="pathlib.Path('seen.json')"), runs, tmp_path)
    assert result.scores is None and "depend on earlier episodes" in result.note


def test_learning_from_the_warm_up_costs_the_score(runs, tmp_path):
    source = "met = set()\n" + FUNCTION.format(
        "(met.update(texts), [[len(met) > 80, 0, 0, 0, 0.5]] * len(texts))[1]"
    )
    assert "depend on earlier episodes" in result_of(source, runs[:1], tmp_path).note


def test_a_seed_given_to_the_module_random_holds_in_each_episode(runs, tmp_path):
    drawing = "[[1, 0, 0, 0, 0]] * len(texts) if random.random() in draws else None"
    source = "import random\ndraws = [each.random() for each in [random.Random(0)] * 9]\nrandom.seed(0)\n"
    assert result_of(source + FUNCTION.format(drawing), runs[:1], tmp_path).note == ""


def test_a_text_is_still_worked_on_only_once(runs, tmp_path):
    log = tmp_path / "log"
    counting = (
        f"import functools\n@functools.cache\ndef vector(text):\n    open({str(log)!r}, 'a').write('x')\n"
    )
    source = counting + FUNCTION.format("[[vector(text) or 0] * 5 for text in texts]")
    assert result_of(source, runs[:1], tmp_path).scores is not None
    tasks = runs[0].given.tasks  # The first is also scored before the warm-up, as a check.
    assert len(log.read_text()) == len({text for _, queries in tasks for text in queries}) + len(tasks[0][1])


def test_a_submission_gets_only_the_variables_that_it_needs(runs, tmp_path, monkeypatch):
    monkeypatch.setenv("GRADEBOOK_PASSWORD", "secret")
    source = "import os\nraise ValueError([name in os.environ for name in ('GRADEBOOK_PASSWORD', 'PATH')])"
    assert "[False, True]" in result_of(source, runs, tmp_path).note


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_killed_ranking_leaves_no_process_and_no_text(table, tmp_path, number):
    for name in "submissions", "temporary":
        (tmp_path / name).mkdir()
    started = tmp_path / "started"
    (tmp_path / "submissions/a.py").write_text(HANGING.format(str(started)))
    flags = ["--corpus", table, "--seed", "1", "--k-shot", "1", "--episodes", "2"]
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    command = [sys.executable, "-c", RANKING, "rank", tmp_path / "submissions", *flags]
    with subprocess.Popen(command, env=environment) as process:
        while not started.exists() and process.poll() is None:
            time.sleep(0.05)
        descendants = psutil.Process(process.pid).children(recursive=True)
        assert len(descendants) == 2 and list(tmp_path.glob("temporary/fewshot-rank-*"))
        process.send_signal(number)
    assert process.returncode == 128 + number
    assert not list(tmp_path.glob("temporary/fewshot-rank-*"))
    for each in psutil.wait_procs(descendants, timeout=1)[1]:
        with suppress(psutil.NoSuchProcess):
            assert each.status() == psutil.STATUS_ZOMBIE  # Dead, and waiting for the system to notice.
