"""A saved classifier: one safetensors file, with JSON in its header. See book/reference/records.md."""

import hashlib
import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from fewshot_lib.classifier import embedder
from fewshot_lib.classifier.embedder import Embedder
from fewshot_lib.classifier.model import Model
from fewshot_lib.classifier.model_parts import assemble, take_apart
from fewshot_lib.classifier.old_formats import Format1Model, from_format_2
from fewshot_lib.classifier.reader import MAX_TOKENS
from fewshot_lib.errors import UserError
from fewshot_lib.models.pretrained import load_encoder
from fewshot_lib.models.sentence import SentenceEncoder
from fewshot_lib.storage import CLASSIFIER_FILE, atomic

FORMAT = 3
_BLANK_CHECKSUM = "0" * 64


def save_model(model: Model | Format1Model, settings: dict[str, Any], folder: Path) -> None:
    """`settings` has the classes and the estimator's parameters. A model of format 1 stays in format 1."""
    if isinstance(model, Format1Model):
        description = {**model.saved, "encoder": settings["encoder"]}
        content = save(model.tensors, {"description": json.dumps(description)})
    else:
        description, tensors = _parts(model)
        description = {"format": FORMAT} | settings | description
        content = save(tensors, {"description": json.dumps(description), "checksum": _BLANK_CHECKSUM})
        content = _swap_checksum(content, _BLANK_CHECKSUM, hashlib.sha256(content).hexdigest())
    folder.mkdir(parents=True, exist_ok=True)
    with atomic(folder / CLASSIFIER_FILE) as draft:
        draft.write_bytes(content)


def _parts(model: Model) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Those that an export has too, and those of the encoder."""
    (description, arrays), embed = take_apart(model), model.scorer.embed
    assert isinstance(embed, Embedder)
    description |= {"fingerprint": embed.encoder.fingerprint, "bare": embed.encoder.bare}
    tensors = {name: torch.as_tensor(values) for name, values in arrays.items()}
    tensors |= {f"scorer.{name}": weight for name, weight in embed.weights.items()}
    tensors |= {f"encoder.{name}": weight for name, weight in embed.encoder.tuned.items()}
    return description | {"known": sorted(model.known)}, {n: t.contiguous() for n, t in tensors.items()}


def _swap_checksum(content: bytes, old: str, new: str) -> bytes:
    """The checksum is that of the whole file, with zeros in its own place. So it covers every other byte."""
    return content.replace(f'"checksum":"{old}"'.encode(), f'"checksum":"{new}"'.encode(), 1)


def load_model(folder: Path, encoder: str | None, device: str) -> tuple[Model | Format1Model, dict[str, Any]]:
    """The model and its description. `encoder` says where the encoder is now, if it has moved."""
    try:
        saved, tensors = _read(folder / CLASSIFIER_FILE)
        name = encoder or saved["encoder"]
        _check_encoder(name, device, folder)
        if saved["format"] == 1:
            return Format1Model(saved, tensors, name, device), saved
        if saved["format"] == 2:
            from_format_2(saved, tensors)
        pretrained = SentenceEncoder(name, device, MAX_TOKENS, saved["bare"], saved["prompt"])
        if pretrained.fingerprint != saved["fingerprint"]:
            raise UserError(
                f"the encoder {name} is not the one that {folder} was fitted with; "
                "point --encoder at that one, or fit again"
            )
        return _model(saved, tensors, pretrained), saved
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{folder} does not hold a whole saved classifier: {error}") from error


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    with safe_open(path, "pt") as file:
        metadata, names = file.metadata(), file.keys()
        saved = json.loads(metadata["description"])
        if saved["format"] != 1 or "checksum" in metadata:
            _check_unchanged(path, metadata["checksum"])
        if saved["format"] not in range(1, FORMAT + 1):
            raise UserError(f"{path} has format {saved['format']}; upgrade fewshot-book to open it")
        return saved, {name: file.get_tensor(name) for name in names}


def _check_unchanged(path: Path, checksum: str) -> None:
    as_hashed = _swap_checksum(path.read_bytes(), checksum, _BLANK_CHECKSUM)
    if hashlib.sha256(as_hashed).hexdigest() != checksum:
        raise UserError(f"{path} fails its checksum, so it is damaged or edited; restore it, or fit again")


def _check_encoder(name: str, device: str, folder: Path) -> None:
    try:
        load_encoder(name, device)
    except UserError as error:
        raise UserError(
            f"{error}; if the encoder of {folder} has moved, give its place as --encoder"
        ) from error


def _model(saved: dict[str, Any], tensors: dict[str, Tensor], encoder: SentenceEncoder) -> Model:
    names = [name for name in tensors if name.startswith("encoder.")]
    if tuned := {name.removeprefix("encoder."): tensors.pop(name) for name in names}:
        encoder = encoder.with_weights(tuned)
    weights = {
        name: tensors.pop(f"scorer.{name}") for name in embedder.WEIGHTS if f"scorer.{name}" in tensors
    }
    arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
    return assemble(saved, arrays, encoder.tokenizer, Embedder(encoder, weights))
