"""The process in which one submission runs. It reads papers from a folder, and leaves answers or an error."""

import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewshot_lib.data.corpus import Split
from fewshot_lib.data.episodes import Examples
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.guards import GuardedLearner
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.methods.protocol import Context

METHOD_NAME = "method:Submission"
PAPERS_FILE, ANSWERS_FILE, ERROR_FILE = "papers.pickle", "answers.npz", "error.txt"


@dataclass(frozen=True)
class Paper:
    """As in an exam: all that a submission is given for one run. The queries' labels are not in it."""

    train: Split
    validation: Split
    background: Sequence[str]
    n_way: int
    k_shot: int
    seed: int
    tasks: list[tuple[Examples, list[str]]]  # The support set and the query texts of each episode.


def _answer(paper: Paper) -> np.ndarray:
    """Train, and score every query: [queries, N]."""
    context = Context(paper.n_way, paper.k_shot, paper.seed, background=lambda: paper.background)
    method = find_row(METHOD_NAME).method
    learner = GuardedLearner(method.meta_train(paper.train, paper.validation, context), METHOD_NAME)
    # One task at a time, because one episode's support set may hold another's queries.
    return np.concatenate([scores for task in paper.tasks for scores in learner.score_tasks([task])])


def _describe(error: BaseException, work: Path) -> str:
    """One line, with the place in the student's own files."""
    message = str(error)
    if not isinstance(error, UserError):
        message = f"{type(error).__name__}: {message}".removesuffix(": ")
        frames = traceback.extract_tb(error.__traceback__)
        if own := [frame for frame in frames if Path(frame.filename).is_relative_to(work)]:
            message = f"{own[-1].filename}, line {own[-1].lineno}: {message}"
    return " ".join(message.replace(f"{work}{os.sep}", "").split())


def main(desk: Path, time_limit: float) -> None:
    papers, work = pickle.loads((desk / PAPERS_FILE).read_bytes()), Path.cwd()
    scores, seconds = [], []
    try:
        for paper in papers:
            # The alarm ends this process even inside compiled code, and even if its parent is gone.
            signal.setitimer(signal.ITIMER_REAL, time_limit)
            start = time.perf_counter()
            scores.append(_answer(paper))
            seconds.append(time.perf_counter() - start)
        signal.setitimer(signal.ITIMER_REAL, 0)
        np.savez(desk / ANSWERS_FILE, scores=np.concatenate(scores), seconds=max(seconds))
    except BaseException as error:
        (desk / ERROR_FILE).write_text(_describe(error, work), "utf-8", "replace")
    os._exit(0)  # Python would wait for any thread that the submission has left running.


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
