"""Finding the submissions of the final project, and running each in a process of its own.

That process keeps a crash or a hang from the other submissions. It is no sandbox: the code in it can do
whatever the user can.
"""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fewshot_lib.course import contestant
from fewshot_lib.course.contestant import ANSWERS_FILE, ERROR_FILE, PAPERS_FILE, Paper
from fewshot_lib.errors import UserError

METHOD_FILE = "method.py"
_START_UP_SECONDS = 60
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


class Failed(Exception):
    """A submission has no score. The message says why."""


@dataclass(frozen=True, eq=False)
class Answers:
    scores: np.ndarray  # [queries, N], for every query of every paper in turn
    seconds: float  # Of the slowest paper.


def find_submissions(folder: Path, note: Callable[[str], None]) -> dict[str, Path]:
    """Each student's file `NAME.py` or folder `NAME/`, by name."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder; give the folder that holds the submissions")
    found: dict[str, Path] = {}
    left_out = []
    for path in sorted(path for path in folder.iterdir() if not _is_litter(path.name)):
        if path.is_dir():
            found[path.name] = path
        elif path.suffix.lower() == ".py":
            found[path.name if path.stem in found else path.stem] = path
        else:
            left_out.append(repr(path.name))
    if not found:
        raise UserError(
            f"{folder} holds no submission; give each student a file NAME.py or NAME/{METHOD_FILE}, "
            "and unpack any archive"
        )
    if left_out:
        note(f"left out, as neither folders nor .py files: {', '.join(left_out)}")
    return found


def _is_litter(name: str) -> bool:
    """What editors, archivers and Python leave beside a user's files."""
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def run_submission(path: Path, papers: Sequence[Paper], time_limit: float) -> Answers:
    """A submission's scores for the queries of some papers, with `time_limit` seconds for each paper."""
    with tempfile.TemporaryDirectory(prefix="fewshot-rank-", ignore_cleanup_errors=True) as name:
        desk = Path(name)
        try:
            _copy(path, desk / "work")
        except OSError as error:
            raise Failed(f"cannot be read: {error}") from None
        (desk / PAPERS_FILE).write_bytes(pickle.dumps(list(papers)))
        status = _run_process(desk, time_limit, len(papers) * time_limit + _START_UP_SECONDS)

        too_slow = Failed(f"went over the time limit of {time_limit:g} s")
        if status in (None, -signal.SIGALRM):
            raise too_slow
        if (desk / ERROR_FILE).exists():
            raise Failed((desk / ERROR_FILE).read_text("utf-8"))
        if status and status < 0:
            raise Failed(f"was stopped by the system: {signal.strsignal(-status)}")
        if status or not (desk / ANSWERS_FILE).exists():
            raise Failed(f"ended before it had answered, with exit status {status}")
        with np.load(desk / ANSWERS_FILE) as file:
            answers = Answers(file["scores"], float(file["seconds"]))
        if answers.seconds > time_limit:  # It had turned the alarm off.
            raise too_slow
        return answers


def _copy(path: Path, work: Path) -> None:
    """A submission runs in a copy, so that the files which it writes leave the original as it was."""
    if not path.is_dir():
        work.mkdir()
        shutil.copyfile(path, work / METHOD_FILE)
        return
    # An unpacked archive often has a folder inside the folder.
    files = [f for f in path.rglob(METHOD_FILE) if not any(map(_is_litter, f.relative_to(path).parts))]
    if not files:
        raise Failed(f"has no file {METHOD_FILE}")
    depth = min(len(file.parts) for file in files)
    nearest = [file for file in files if len(file.parts) == depth]
    if len(nearest) > 1:
        raise Failed(f"has {len(nearest)} files called {METHOD_FILE}; keep one")
    shutil.copytree(nearest[0].parent, work, symlinks=True, ignore=shutil.ignore_patterns(".*"))


def _run_process(desk: Path, time_limit: float, patience: float) -> int | None:
    """The exit status of the contestant's process, or None if it had not ended after `patience` seconds."""
    process = subprocess.Popen(
        # With -P, a student's `random.py` hides no module of Python's.
        [sys.executable, "-P", "-m", contestant.__name__, str(desk), str(time_limit)],
        cwd=desk / "work",
        env=os.environ | _ONE_THREAD,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,  # A loop that prints for ever must not fill the disk.
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        return process.wait(patience)
    except subprocess.TimeoutExpired:
        return None
    finally:
        with suppress(ProcessLookupError, PermissionError):  # Nothing is left of it.
            os.killpg(process.pid, signal.SIGKILL)  # With the processes that it started.
        process.wait()
