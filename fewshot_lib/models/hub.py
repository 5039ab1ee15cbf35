"""What all pretrained models share: they come from the model hub, or from a folder."""

import sys
import threading
from functools import cache
from pathlib import Path

from fewshot_lib.errors import UserError
from fewshot_lib.storage import digest, file_digest

ONE_AT_A_TIME = threading.Lock()  # While transformers builds a model, it changes torch for every thread.
_SECONDS_FOR_THE_HUB = 10


def folder_fingerprint(folder: Path) -> str:
    files = [path for path in folder.rglob("*") if path.is_file()]
    return digest(
        {path.relative_to(folder).as_posix(): _digest_once(path, path.stat().st_mtime_ns) for path in files}
    )


@cache
def _digest_once(path: Path, last_changed: int) -> str:
    return file_digest(path)


def check_hub(wanted: str) -> None:
    """Ask the hub once before a download. Without a network, its client would retry for minutes."""
    from huggingface_hub import constants, get_session

    try:
        get_session().head(constants.ENDPOINT, timeout=_SECONDS_FOR_THE_HUB)
    except Exception as error:  # Its kinds differ between the versions of the client.
        raise UserError(
            f"{wanted} is not on this machine, and the model hub cannot be reached; connect, and try again"
        ) from error


def announce_download(kind: str, name: str, megabytes: int | None) -> None:
    """Say how large it is, if that is known. The hub's client then shows a bar for each file."""
    check_hub(f"{kind} {name!r}")
    if megabytes:
        print(f"Downloading {name}, {megabytes} MB", file=sys.stderr)
