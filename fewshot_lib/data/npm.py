"""Other people's scripts, from npm. They are pinned by version and hash, and never committed."""

import hashlib
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from fewshot_lib.errors import UserError
from fewshot_lib.storage import cache_dir, making


@dataclass(frozen=True)
class Package:
    name: str  # As in "reveal.js" or "@huggingface/tokenizers".
    version: str
    sha256: str  # Of the whole tarball.

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


def unpack(package: Package, files: Mapping[str, Path]) -> None:
    """Write some files of a package, each to its target. The package is downloaded once, into the cache."""
    with tarfile.open(_tarball(package)) as tarball:
        for name, target in files.items():
            content = tarball.extractfile(f"package/{name}")
            assert content is not None, f"{name} is a folder"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content.read())


def _tarball(package: Package) -> Path:
    path = cache_dir("downloads/npm") / f"{package.name.replace('/', '-')}-{package.version}.tgz"
    with making(path):
        if not (path.exists() and _sha256(path) == package.sha256):
            _download(package, path)
    return path


def _download(package: Package, target: Path) -> None:
    """With npm, which knows the reader's own registry and proxy. It runs none of the package's code."""
    if not shutil.which("npm"):
        raise UserError(f"cannot download {package} without npm; install Node.js")
    command = ["npm", "pack", str(package), "--ignore-scripts", "--fetch-retries=0", "--loglevel=error"]
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            cause = done.stderr.strip().partition("\n")[0]
            raise UserError(f"cannot download {package} ({cause})")
        (tarball,) = Path(folder).glob("*.tgz")
        if _sha256(tarball) != package.sha256:
            raise UserError(f"{package} came with the wrong hash, so it is cut off or changed")
        tarball.replace(target)


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
