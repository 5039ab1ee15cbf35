"""Finding and loading a pretrained sentence encoder. One that is on this machine needs no network."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from fewshot_lib.errors import UserError
from fewshot_lib.models.hub import ONE_AT_A_TIME, announce_download, folder_fingerprint

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LARGER_ENCODER = "sentence-transformers/all-mpnet-base-v2"
E5_ENCODER = "intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {  # The commits on the model hub that the published scores were measured with.
    DEFAULT_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    LARGER_ENCODER: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    E5_ENCODER: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
PROMPTS = {E5_ENCODER: "query: "}  # Its card asks for this, but its files do not say so.
_MEGABYTES = {DEFAULT_ENCODER: 90, LARGER_ENCODER: 440, E5_ENCODER: 130, MULTILINGUAL_ENCODER: 480}


@cache
def encoder_fingerprint(name: str) -> str:
    """What a record or a stored encoding calls an encoder. It changes when the weights do."""
    if Path(name).is_dir():
        return folder_fingerprint(Path(name))
    if name in REVISIONS:
        return name
    if not local_folder(name):
        load_encoder(name, "cpu")
    snapshot = local_folder(name)
    return f"{name}@{snapshot.name}" if snapshot else name  # A snapshot is named after its commit.


def local_folder(name: str) -> Path | None:
    """A folder as it is named, or a model's snapshot in the hub's cache. None if it must be downloaded."""
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_dir():
        return Path(name)
    place = os.environ.get("SENTENCE_TRANSFORMERS_HOME"), REVISIONS.get(name)
    for repository in [name] if "/" in name else [f"sentence-transformers/{name}", name]:
        with suppress(ValueError):  # It is no name on the hub.
            # The cache also notes that a model has no modules.json. If it knows nothing of that file, only
            # the transformer was ever downloaded, without the model's pooling.
            modules = try_to_load_from_cache(repository, "modules.json", *place)
            config = try_to_load_from_cache(repository, "config.json", *place)
            if modules is not None and isinstance(config, str):
                return Path(config).parent
    return None


def load_encoder(name: str, device: str) -> Any:
    """A frozen sentence-transformers model in float32, which every caller and every thread shares."""
    with ONE_AT_A_TIME:
        return _load_once(name, device)


@cache
def _load_once(name: str, device: str) -> Any:
    import torch

    with torch.inference_mode(False):  # Fine-tuning copies it, and takes gradients.
        model = _read_or_download(name, device).float().eval().requires_grad_(False)
    if not hasattr(model[0], "auto_model"):
        raise UserError(
            f"{name} has no transformer, and we read the states of a transformer's layers; "
            f"choose an encoder such as {DEFAULT_ENCODER}"
        )
    # The first call turns off the tokenizer's own cutting and padding. Threads can share it only after that.
    model.tokenizer("a")
    return model


def _read_or_download(name: str, device: str) -> Any:
    from sentence_transformers import SentenceTransformer

    try:
        if Path(name).is_dir():
            return SentenceTransformer(name, device=device, local_files_only=True)
        if snapshot := local_folder(name):
            with suppress(OSError, ValueError, TypeError):  # Its download was cut off, and goes on below.
                return SentenceTransformer(str(snapshot), device=device, local_files_only=True)
        announce_download("the sentence encoder", name, _MEGABYTES.get(name))
        return SentenceTransformer(name, device=device, revision=REVISIONS.get(name))
    except (OSError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise UserError(f"cannot load the sentence encoder {name!r}: {reason}") from error
