"""The device and the threads that work is done on."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits
from torch.backends.cpu import get_cpu_capability

from fewshot_lib.errors import UserError


def choose_device(name: str) -> str:
    """The device asked for, or for `auto` the best one present."""
    present = [*["cuda"] * torch.cuda.is_available(), *["mps"] * torch.backends.mps.is_available(), "cpu"]
    choices = ["auto", *present, *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]
    if name not in choices:
        raise UserError(f"this machine has no device {name!r}; choose from {', '.join(choices)}")
    return present[0] if name == "auto" else name


def processor() -> str:
    """With its instruction set, which decides how sums are rounded."""
    return f"{platform.system()} {platform.machine()} {get_cpu_capability()}"


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums come out differently on more threads. One makes a run repeat exactly, whatever `--jobs` is."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before)
