"""Training that is done once: its checkpoint is kept in the cache, for every run that needs it."""

import hashlib
import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from fewshot_lib.errors import Diverged
from fewshot_lib.experiments.guards import check_checkpoint, running_users_code
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.hardware import device_kind
from fewshot_lib.methods.protocol import Checkpoint, Context
from fewshot_lib.storage import atomic, cache_dir, making

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Training:
    """What one training left, and when."""

    checkpoint: Checkpoint
    diverged: str | None  # Why the checkpoint is empty.
    seconds: float
    created: float  # Unix time.


def context_of(spec: Spec, device: str, progress: Callable[[float], None]) -> Context:
    """What the method of a run is told."""
    background = spec.load_corpus().background
    return Context(spec.train_n_way, spec.train_k_shot, spec.seed, device, background, progress)


def train_once(spec: Spec, context: Context, since: float = 0) -> Training:
    """The training behind a run: from the cache if it was made after `since`, else done now."""
    path = cache_dir("checkpoints") / f"{spec.training_key(device_kind(context.device))}.safetensors"
    with making(path):
        training = _read(path) if path.exists() else None
        if training is None or training.created < since:
            training = _train(spec, context, since)
            _write(training, path)
            if spec.source:  # JSON turns tuples into lists: `load` must get now what it will get later.
                training = _read(path) or training
    return training


def _train(spec: Spec, context: Context, since: float) -> Training:
    corpus, method = spec.load_corpus(), spec.build()
    validation_labels = len(corpus.validation.labels)
    if method.traits.fixed_n_way and context.n_way > validation_labels:
        # Meta-validation has too few labels for this model, so it trains as long as a smaller one did.
        n_way = min(validation_labels, 5)
        smaller_spec = spec.model_copy(update={"train_n_way": n_way})
        smaller = train_once(smaller_spec, replace(context, n_way=n_way), since)
        if smaller.diverged:
            return smaller
        if "best_step" in smaller.checkpoint.facts:  # A user's method may not report one.
            context = replace(context, stop_at=int(smaller.checkpoint.facts["best_step"]))
    start = time.perf_counter()
    try:
        with running_users_code(spec):
            checkpoint, diverged = method.train(corpus.train, corpus.validation, context), None
    except Diverged as error:
        checkpoint, diverged = Checkpoint(), str(error)
    check_checkpoint(checkpoint, spec.method)
    return Training(checkpoint, diverged, time.perf_counter() - start, time.time())


def _checksum(checkpoint: Checkpoint, notes: str) -> str:
    total = hashlib.sha256(notes.encode())
    for name in sorted(checkpoint.tensors):
        total.update(checkpoint.tensors[name].flatten().view(torch.uint8).numpy().tobytes())
    return total.hexdigest()


def _write(training: Training, path: Path) -> None:
    # A user's tensors may be on a GPU, have gradients or share memory, and safetensors takes none of those.
    tensors = {name: t.detach().cpu().contiguous().clone() for name, t in training.checkpoint.tensors.items()}
    checkpoint = replace(training.checkpoint, tensors=tensors)
    parts = [
        checkpoint.data,
        checkpoint.curve,
        checkpoint.facts,
        training.diverged,
        training.seconds,
        training.created,
    ]
    notes = json.dumps(parts)
    content = save(tensors, {"notes": notes, "checksum": _checksum(checkpoint, notes)})
    with atomic(path) as draft:
        draft.write_bytes(content)


def _read(path: Path) -> Training | None:
    try:
        with safe_open(path, "pt") as file:
            metadata, names = file.metadata(), file.keys()
            data, curve, facts, diverged, seconds, created = json.loads(metadata["notes"])
            checkpoint = Checkpoint({name: file.get_tensor(name) for name in names}, data, curve, facts)
        if _checksum(checkpoint, metadata["notes"]) != metadata["checksum"]:
            raise ValueError("its checksum does not match")
    except (SafetensorError, ValueError, KeyError) as error:
        log.warning("Ignoring the damaged checkpoint %s: %s", path, error)
        return None
    return Training(checkpoint, diverged, seconds, created)
