"""What a sentence encoder made of some texts, kept on disk for later runs and for other processes.

A folder holds files of a few hundred texts. Each is written in one step and never changed, so a stop loses
only the file that was being made. A text is known by its hash: the files hold none of its words.
"""

import hashlib
import logging
import os
import uuid
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import batched
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor
from tqdm import tqdm

from fewshot_lib.models.pretrained import REVISIONS, encoder_fingerprint
from fewshot_lib.models.sentence import Encoded, SentenceEncoder
from fewshot_lib.storage import atomic, cache_dir, digest, making

log = logging.getLogger(__name__)

_FORMAT = 2  # Raise it when the same text comes to be encoded otherwise.
_MOST_TOKENS_HELD = 200_000  # In memory, about 0.25 GB. Past this, `prepare` first forgets the other texts.
_TEXTS_A_FILE = 512  # At most.
_SHARES = 4  # The work is cut into this many shares, each with a lock, so that processes can divide it.
_DAMAGE = (SafetensorError, OSError, KeyError, ValueError, TypeError)


type Encode = Callable[[Sequence[str]], list[Encoded]]


class CachedEncoder(SentenceEncoder):
    """It encodes a text once. A run that finds all its texts on disk never loads the model."""

    def __init__(self, name: str, device: str, max_tokens: int) -> None:
        super().__init__(name, device, max_tokens)
        self._seen: dict[str, Encoded] = {}

    def __call__(self, texts: Sequence[str]) -> list[Encoded]:
        if new := sorted({text for text in texts if text not in self._seen}):
            self._seen.update(zip(new, self._compact(new), strict=True))
        return [self._seen[text] for text in texts]

    def prepare(self, texts: Sequence[str]) -> None:
        """Bring many texts into memory: from the disk if they are there, and else by way of it."""
        wanted = set(texts)
        if wanted <= self._seen.keys():
            return
        if sum(len(each.states) for each in self._seen.values()) > _MOST_TOKENS_HELD:
            self._seen = {text: each for text, each in self._seen.items() if text in wanted}
        self._seen |= self._store.get(wanted - self._seen.keys(), self._compact)

    @cached_property
    def _store(self) -> "EncodingStore":
        weights = encoder_fingerprint(self.name), REVISIONS.get(self.name)
        return EncodingStore(digest([_FORMAT, weights, self.max_tokens]))

    def _compact(self, texts: Sequence[str]) -> list[Encoded]:
        return [replace(each, layers=each.layers.half()) for each in super().__call__(texts)]


@cache
def shared_encoder(name: str, device: str, max_tokens: int) -> CachedEncoder:
    """The encoder that the experiments of one process share, with all that it has encoded."""
    return CachedEncoder(name, device, max_tokens)


class EncodingStore:
    """The encodings of one encoder. `key` must stand for all that they depend on, besides the text."""

    def __init__(self, key: str) -> None:
        self.key = key
        self._hashes_in: dict[Path, set[str]] = {}  # For each file met so far.

    @property
    def folder(self) -> Path:
        return cache_dir(f"encodings-{self.key}")

    def get(self, texts: Collection[str], encode: Encode) -> dict[str, Encoded]:
        """Each text's encoding. Those that no file holds are made with `encode`, and stored."""
        found = self._read(texts)
        shares = defaultdict(list)
        for text in sorted(set(texts) - found.keys(), key=lambda text: (len(text), text)):
            shares[int(_hash(text), 16) % _SHARES].append(text)

        missing = sum(map(len, shares.values()))
        with tqdm(desc="Encoding", total=missing, unit=" texts", delay=2, mininterval=1, leave=False) as bar:
            # Each process starts at a share of its own, and later finds the others' done.
            for share in sorted(shares, key=lambda share: (share + os.getpid()) % _SHARES):
                with making(Path(f"encodings-{self.key}-{share}")):
                    made_meanwhile = self._read(shares[share])
                    found |= made_meanwhile
                    bar.update(len(made_meanwhile))
                    for part in batched((text for text in shares[share] if text not in found), _TEXTS_A_FILE):
                        made = dict(zip(part, encode(part), strict=True))
                        self._write(made)
                        found |= made
                        bar.update(len(part))
        return found

    def _read(self, texts: Collection[str]) -> dict[str, Encoded]:
        """Those of the texts that some file holds. A damaged file is removed."""
        wanted = {_hash(text): text for text in texts}
        found: dict[str, Encoded] = {}
        for path in sorted(self.folder.glob("[!.]*.safetensors")):
            try:
                if path not in self._hashes_in:
                    self._hashes_in[path] = set(_hashes(path))
                if self._hashes_in[path].isdisjoint(wanted):
                    continue
                found |= {wanted.pop(hash_): each for hash_, each in _read_file(path, wanted).items()}
            except _DAMAGE as error:
                log.warning("Encoding again the texts of the damaged file %s: %s", path, error)
                path.unlink(missing_ok=True)
        return found

    def _write(self, made: Mapping[str, Encoded]) -> None:
        tensors = {
            "vectors": torch.stack([each.vector for each in made.values()]),
            "layers": torch.stack([each.layers for each in made.values()]),
            "states": torch.cat([each.states for each in made.values()]),
            "lengths": torch.tensor([len(each.states) for each in made.values()]),
        }
        hashes = " ".join(map(_hash, made))
        content = save(tensors, {"hashes": hashes, "checksum": _checksum(hashes, tensors)})
        with atomic(self.folder / f"{uuid.uuid4().hex}.safetensors") as draft:
            draft.write_bytes(content)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def _checksum(hashes: str, tensors: Mapping[str, Tensor]) -> str:
    total = zlib.crc32(hashes.encode())
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].numpy().data, total)
    return str(total)


def _hashes(path: Path) -> list[str]:
    with safe_open(path, "pt") as file:
        return file.metadata()["hashes"].split()


def _read_file(path: Path, wanted: Collection[str]) -> dict[str, Encoded]:
    """By hash, the encodings that are `wanted`. They are copies, which leave the rest of the file unheld."""
    with safe_open(path, "pt") as file:
        metadata, names = file.metadata(), file.keys()
        tensors = {name: file.get_tensor(name) for name in names}
    if _checksum(metadata["hashes"], tensors) != metadata["checksum"]:
        raise ValueError("its checksum does not match")
    vectors, layers = tensors["vectors"], tensors["layers"]
    states = tensors["states"].split(tensors["lengths"].tolist())
    return {
        hash_: Encoded(vectors[i].clone(), states[i].clone(), layers[i].clone())
        for i, hash_ in enumerate(metadata["hashes"].split())
        if hash_ in wanted
    }
