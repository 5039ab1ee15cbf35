"""The process in which a submission does one run. It reads its task from a folder, and answers there."""

import math
import os
import pickle
import random
import signal
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples, sample_episodes
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.guards import GuardedLearner
from fewshot_lib.experiments.tracks import refusing_memory
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.methods.protocol import Context, Learner
from fewshot_lib.methods.scoring import blind_order

METHOD_NAME = "method:Submission"
INPUT_FILE, ANSWERS_FILE, ERROR_FILE = "input.pickle", "answers.npz", "error.txt"
WORK_FOLDER = "work"  # It has the copy of the student's files.


@dataclass(frozen=True)
class RunInput:
    """All that a submission is given for one run. The queries' labels are not in it."""

    train: Split
    validation: Split
    background: Sequence[str]
    n_way: int
    k_shot: int
    seed: int
    tasks: list[tuple[Examples, list[str]]]  # The support set and the query texts of each episode.


def _answer(given: RunInput, folder: Path) -> np.ndarray:
    """Train, and score every query: [queries, N]."""
    context = Context(given.n_way, given.k_shot, given.seed, background=lambda: given.background)
    method = find_row(METHOD_NAME).method
    learner = GuardedLearner(method.meta_train(given.train, given.validation, context), METHOD_NAME)
    # A copy forgets its episode. The check finds what is learned from the warm-up, or kept in a file.
    with refusing_memory(lambda: _score_in_a_copy(learner, given.tasks[0], folder), METHOD_NAME):
        _warm_up(learner, given)
        return np.concatenate([_score_in_a_copy(learner, task, folder) for task in given.tasks])


def _warm_up(learner: Learner, given: RunInput) -> None:
    """Have each text scored once for a task of meta-train, so that all copies inherit what is cached."""
    texts = list({text for support, queries in given.tasks for text in (*support.texts, *queries)})
    [episode] = sample_episodes(given.train, given.n_way, given.k_shot, count=1)
    size = len(given.tasks[0][1])  # Every batch is as large as a real episode's queries.
    for part in np.resize(blind_order(texts), (math.ceil(len(texts) / size), size)):
        list(learner.score_tasks([(episode.support, [texts[i] for i in part])]))


def _score_in_a_copy(learner: Learner, task: tuple[Examples, list[str]], folder: Path) -> np.ndarray:
    """Score one episode in a fork of this process, so that no later episode can use its support set."""
    file = folder / "episode.npy"
    seconds_left, _ = signal.getitimer(signal.ITIMER_REAL)
    random_state = random.getstate()
    if (copy := os.fork()) == 0:
        with _ending_the_process(folder):
            signal.setitimer(signal.ITIMER_REAL, seconds_left)  # A fork inherits neither of these.
            random.setstate(random_state)
            [scores] = learner.score_tasks([task])
            np.save(file, scores)
    status = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])
    if status < 0:  # End as the copy did, so that the ranking can name the cause.
        signal.raise_signal(-status)
    if status or not file.exists():
        os._exit(status)
    scores = np.load(file)
    file.unlink()
    return scores


@contextmanager
def _ending_the_process(folder: Path) -> Iterator[None]:
    """End after the block, and leave any error in a file. Python would wait for the submission's threads."""
    try:
        yield
    except BaseException as error:
        (folder / ERROR_FILE).write_text(_describe(error, folder / WORK_FOLDER), "utf-8", "replace")
    finally:
        os._exit(0)


def _describe(error: BaseException, work: Path) -> str:
    """One line, with the place in the student's own files."""
    message = str(error)
    if not isinstance(error, UserError):
        message = f"{type(error).__name__}: {message}".removesuffix(": ")
        frames = traceback.extract_tb(error.__traceback__)
        if own := [frame for frame in frames if Path(frame.filename).is_relative_to(work)]:
            message = f"{own[-1].filename}, line {own[-1].lineno}: {message}"
    return " ".join(message.replace(f"{work}{os.sep}", "").split())


def main(folder: Path, time_limit: float) -> None:
    given = pickle.loads((folder / INPUT_FILE).read_bytes())
    (folder / INPUT_FILE).unlink()  # One episode's support set may hold another's queries.
    with _ending_the_process(folder):
        # The alarm ends this process even inside compiled code, and even if its parent is gone.
        signal.setitimer(signal.ITIMER_REAL, time_limit)
        start = time.perf_counter()
        scores = _answer(given, folder)
        signal.setitimer(signal.ITIMER_REAL, 0)
        np.savez(folder / ANSWERS_FILE, scores=scores, seconds=time.perf_counter() - start)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), float(sys.argv[2]))
