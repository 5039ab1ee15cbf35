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
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from fewshot_lib.course import contestant
from fewshot_lib.course.contestant import ANSWERS_FILE, ERROR_FILE, INPUT_FILE, WORK_FOLDER, RunInput
from fewshot_lib.errors import UserError

METHOD_FILE = "method.py"
_START_UP_SECONDS = 60
# What it takes to find Python's packages, the word vectors and the encoder. Any other may be a secret.
_INHERITED_VARIABLES = """
    PATH HOME LANG LC_ALL LC_CTYPE LD_LIBRARY_PATH PYTHONPATH PYTHONNOUSERSITE XDG_CACHE_HOME FEWSHOT_CACHE
    FEWSHOT_DATA NLTK_DATA HF_HOME HF_HUB_CACHE SENTENCE_TRANSFORMERS_HOME
""".split()
_ONE_CPU_THREAD = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "CUDA_VISIBLE_DEVICES": "",
}


class Failed(Exception):
    """A submission has no score. The message says why."""


@dataclass(frozen=True, eq=False)
class Answers:
    scores: np.ndarray  # [queries, N], for each episode in turn
    seconds: float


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


def run_submission(path: Path, given: RunInput, time_limit: float) -> Answers:
    """A submission's scores for one run. Each has a new process, since one's meta-train is another's test."""
    with (
        _exiting_on_signals(),
        tempfile.TemporaryDirectory(prefix="fewshot-rank-", ignore_cleanup_errors=True) as name,
    ):
        folder = Path(name)
        try:
            _copy(path, folder / WORK_FOLDER)
        except OSError as error:
            raise Failed(f"cannot be read: {error}") from None
        (folder / INPUT_FILE).write_bytes(pickle.dumps(given))
        status = _run_process(folder, time_limit)

        too_slow = Failed(f"went over the time limit of {time_limit:g} s")
        if status in (None, -signal.SIGALRM):
            raise too_slow
        if (folder / ERROR_FILE).exists():
            raise Failed((folder / ERROR_FILE).read_text("utf-8"))
        if status and status < 0:
            raise Failed(f"was stopped by the system: {signal.strsignal(-status)}")
        if status or not (folder / ANSWERS_FILE).exists():
            raise Failed(f"ended before it had answered, with exit status {status}")
        with np.load(folder / ANSWERS_FILE) as file:
            answers = Answers(file["scores"], float(file["seconds"]))
        if answers.seconds > time_limit:  # It had turned the alarm off.
            raise too_slow
        return answers


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """By default a kill, or a closed terminal, would end Python with no cleaning up."""

    def exit_once(number: int, frame: object) -> None:
        for each in before:
            signal.signal(each, signal.SIG_IGN)
        sys.exit(128 + number)

    # Under `nohup` a closed terminal is ignored, and stays so.
    fatal = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) != signal.SIG_IGN]
    before = {each: signal.signal(each, exit_once) for each in fatal}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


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


def _run_process(folder: Path, time_limit: float) -> int | None:
    """The exit status of the contestant's process, or None if it had to be ended."""
    inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    process = subprocess.Popen(
        # With -P, a student's `random.py` hides no module of Python's.
        [sys.executable, "-P", "-m", contestant.__name__, str(folder), str(time_limit)],
        cwd=folder / WORK_FOLDER,
        env=inherited | _ONE_CPU_THREAD | {"TMPDIR": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,  # A loop that prints for ever must not fill the disk.
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        return process.wait(time_limit + _START_UP_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    finally:
        _kill_with_descendants(process)


def _kill_with_descendants(process: subprocess.Popen) -> None:
    """Its group holds the orphans, and its tree holds those that left the group."""
    descendants = psutil.Process(process.pid).children(recursive=True) if process.returncode is None else []
    with suppress(ProcessLookupError, PermissionError):  # Nothing is left of it.
        os.killpg(process.pid, signal.SIGKILL)
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()
    process.wait()
