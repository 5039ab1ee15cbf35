"""Where files live, how they are named, and how they are written safely."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

CLASSIFIER_FILE = "classifier.safetensors"  # In the folder of a saved classifier.


def cache_dir(name: str) -> Path:
    """A folder of the cache, which `FEWSHOT_CACHE` moves."""
    folder = Path(os.environ.get("FEWSHOT_CACHE") or user_cache_path("fewshot")).expanduser() / name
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
    """Yield a draft to write. It becomes `path` in one step, so no reader sees half a file."""
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def making(path: Path) -> FileLock:
    """A lock to hold while making `path`, so that a second process waits for it and does not repeat it."""
    return FileLock(cache_dir("locks") / f"{path.name}.lock")
