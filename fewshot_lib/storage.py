"""Where files live, how they are named, and how they are written safely."""

import errno
import hashlib
import json
import os
import platform
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from fewshot_lib.errors import UserError

CLASSIFIER_FILE = "classifier.safetensors"  # In the folder of a saved classifier.
_DRAFT_NAME = re.compile(r"\.draft_(?P<machine>[0-9a-f]{16})_(?P<process>\d+)_")
_DAY = 24 * 60 * 60


def cache_root() -> Path:
    """The cache, which `FEWSHOT_CACHE` moves. It need not exist yet."""
    return Path(os.environ.get("FEWSHOT_CACHE") or user_cache_path("fewshot")).expanduser()


def cache_dir(name: str) -> Path:
    """A folder of the cache, ready to be written in."""
    folder = cache_root() / name
    with _reporting_full_disk(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def site_source() -> Path:
    """The folder with `book/` and its two YAML files: inside an installed wheel, else the checkout."""
    package = Path(str(resources.files("fewshot_lib")))
    return package / "_site" if (package / "_site").is_dir() else package.parent


def digest(value: object) -> str:
    """A short hash of JSON data that is the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It becomes `path` in one step, so no reader sees half a file.

    A file that is replaced keeps its permissions, and a link stays a link.
    """
    path = path.resolve()
    clear_drafts(path.parent)
    draft = path.with_name(f"{draft_prefix()}{uuid.uuid4().hex}{path.suffix}")
    try:
        with _reporting_full_disk(path.parent):
            if path.exists():
                draft.touch(mode=0o600)  # The old file may be private, so its draft is too.
            yield draft
            if path.exists():
                with suppress(PermissionError):  # Only root may give a file away, or to another's group.
                    os.chown(draft, -1, path.stat().st_gid)
                    os.chown(draft, path.stat().st_uid, -1)
                shutil.copymode(path, draft)
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def draft_prefix() -> str:
    """How the name of a draft file or folder starts: with the machine and the process that write it."""
    return f".draft_{digest(platform.node())}_{os.getpid()}_"


def clear_drafts(folder: Path) -> None:
    """Remove the drafts that killed processes left. Another machine's are given a day to be finished."""
    for draft in folder.glob(".draft_*"):
        with suppress(OSError):  # Its writer may finish at this moment, or it may be another user's.
            if not _is_abandoned(draft):
                continue
            if draft.is_dir():
                shutil.rmtree(draft)
            else:
                draft.unlink()


def _is_abandoned(draft: Path) -> bool:
    from psutil import pid_exists

    writer = _DRAFT_NAME.match(draft.name)
    if writer is None:
        return False
    if writer["machine"] == digest(platform.node()):
        return not pid_exists(int(writer["process"]))
    return time.time() - draft.stat().st_mtime > _DAY


@contextmanager
def making(path: Path) -> Iterator[None]:
    """Hold a lock while making `path`, so that a second process waits for it and does not repeat it."""
    with _reporting_full_disk(cache_root()), FileLock(cache_dir("locks") / f"{path.name}.lock"):
        yield


@contextmanager
def _reporting_full_disk(folder: Path) -> Iterator[None]:
    """A failed write names no file, so say which folder has no room."""
    try:
        yield
    except OSError as error:
        # NumPy reports a short write in these words, and with no error number.
        if error.errno not in (errno.ENOSPC, errno.EDQUOT) and "requested and" not in str(error):
            raise
        advice = "free some space, and try again"
        if folder.resolve().is_relative_to(cache_root().resolve()):
            advice = "finished runs are kept, so free some space or move FEWSHOT_CACHE, and run it again"
        raise UserError(f"there is no space left for {folder}; {advice}") from error
