"""The two starts of the playground's ATAML, which the page and Python read from one committed file."""

import json
from collections.abc import Mapping
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor

from fewshot_lib.methods.ataml import Ataml
from fewshot_lib.methods.protocol import Checkpoint, Context, Learner
from fewshot_lib.storage import site_source

FORMAT = 1


def starts_file() -> Path:
    return site_source() / "book" / "_static" / "playground" / "starts.safetensors"


def write_starts(method: Ataml, starts: Mapping[str, Mapping[str, Tensor]], path: Path) -> None:
    """Each start is the tensors of a checkpoint. In the file their names follow the start's and a slash."""
    tensors = {
        f"{start}/{name}": tensor.detach().contiguous().clone()
        for start, checkpoint in starts.items()
        for name, tensor in checkpoint.items()
    }
    about = {"format": FORMAT, "settings": method.model_dump()}
    save_file(tensors, path, {"about": json.dumps(about)})  # One entry, since several are in no fixed order.
    path.chmod(0o644)


def read_start(start: str, vectors: str, path: Path) -> Learner:
    """The library's own ATAML at the start `meta` or `random`, reading those `vectors`."""
    with safe_open(path, "pt") as file:
        settings, names = json.loads(file.metadata()["about"])["settings"], file.keys()
        own = [name for name in names if name.startswith(f"{start}/")]
        tensors = {name.partition("/")[2]: file.get_tensor(name) for name in own}
    return Ataml(**settings | {"vectors": vectors}).load(Checkpoint(tensors), Context())
