"""A record is the result of one run, as one JSON file."""

import json
import logging
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from fewshot_lib.experiments.spec import Spec
from fewshot_lib.hardware import DEVICE_KINDS
from fewshot_lib.storage import atomic, cache_dir, cache_root, digest, site_source

log = logging.getLogger(__name__)


class Record(BaseModel, frozen=True):
    format: Literal[1, 2] = 2
    key: str
    spec: Spec
    fingerprints: dict[str, str]
    revision: int
    protocol: int
    diverged: str | None  # Why the run has no result.
    result: dict[str, Any]  # For the study "scores": each metric's value in each episode, in percent.
    curve: list[dict[str, float]]
    facts: dict[str, float]
    seconds: dict[str, float]  # Of "train", which other runs may share, and of "test".
    trained: float  # Unix time, of the checkpoint
    created: float  # and of the record.
    device: str = "cpu"  # Its kind, which is part of the key.
    hardware: str
    packages: dict[str, str]

    @property
    def never_improved(self) -> bool:
        """Whether training had a check at step 0, and no later one scored higher."""
        scores = {check.get("step"): check["validation"] for check in self.curve if "validation" in check}
        return 0 in scores and scores[0] == max(scores.values())


def published_dir() -> Path:
    return site_source() / "book" / "results"


def published_files() -> list[Path]:
    """The records among the published results. The benchmarks' files have no key in their names."""
    return sorted(published_dir().glob("*-*.json"))


def record_name(spec: Spec, key: str) -> str:
    method = spec.method.replace(":", ".")  # Some file systems allow no colon.
    return f"{method}-{key}.json"


def write_record(record: Record, folder: Path | None = None) -> None:
    """Store a record with its checksum, in the cache unless another folder is given."""
    content = record.model_dump(mode="json")
    content["checksum"] = digest(content)
    folder = folder or cache_dir("records")
    with atomic(folder / record_name(record.spec, record.key)) as draft:
        draft.write_text(json.dumps(content, separators=(",", ":")), "utf-8")


def read_record(path: Path) -> Record:
    """The record in a file. Raises ValueError if the file is not as it was written.

    A record of any format opens, whole: its settings are read as plain data, and need not be the ones that
    its method has now.
    """
    content = json.loads(path.read_bytes())
    if not isinstance(content, dict) or content.pop("checksum", None) != digest(content):
        raise ValueError("its checksum does not match")
    return _as_it_ran(Record.model_validate(content))


def _as_it_ran(record: Record) -> Record:
    """Format 1 names the arithmetic that a network asked for, and format 2 the one that it had.

    In format 1 only a convolution had bfloat16, and only on a processor with instructions for it.
    """
    settings = record.spec.settings
    is_network = "language_model" not in settings  # A prompt always had what it asked for.
    asked = record.format == 1 and is_network and settings.get("arithmetic") == "bfloat16"
    had = "+BF16, cpu" in record.hardware and settings.get("encoder", "tcn") == "tcn"
    if had or not asked:
        return record
    spec = record.spec.model_copy(update={"settings": settings | {"arithmetic": "float32"}})
    return record.model_copy(update={"format": 2, "spec": spec})


def find_record(
    spec: Spec,
    since: float = 0,
    *,
    device: str | None = None,
    quiet: bool = False,
    folders: Sequence[Path] = (),
) -> Record | None:
    """The user's own record of a run, else the published one, if it was made after `since`.

    Given a kind of `device`, the user's own must be of that kind. The published one is read on any.
    A damaged file is passed over, with a warning unless `quiet`. `folders` replaces the two places to look.
    """
    for folder, kind in product(folders or (cache_root() / "records", published_dir()), DEVICE_KINDS):
        if device not in (None, kind) and folder != published_dir():
            continue
        key = spec.key(kind)
        path = folder / record_name(spec, key)
        if not path.exists():
            continue
        try:
            record = read_record(path)
            if record.key != key:
                raise ValueError("it is another run's")
        except ValueError as error:
            if not quiet:
                log.warning("Ignoring the damaged record %s: %s", path, str(error).splitlines()[0])
        else:
            if record.created >= since:
                return record
    return None
