"""The device, threads and processes that work is done on. Importing this file does not import torch."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fewshot_lib.errors import UserError

DEVICE_KINDS = ("cpu", "cuda", "mps")
MEMORY_FOR_A_RUN = 1.5e9  # Bytes.
# A container's limit, under versions 2 and 1 of Linux's control groups.
_MEMORY_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def choose_device(name: str) -> str:
    """The device asked for. `auto` is CUDA where there is one, else the CPU; a Mac's MPS must be named."""
    if name == "cpu":
        return name
    import torch

    has_cuda = torch.cuda.is_available()
    if name == "auto":
        return "cuda" if has_cuda else "cpu"
    choices = ["auto", "cpu"]
    if has_cuda:
        choices += ["cuda", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]
    if torch.backends.mps.is_available():
        choices.append("mps")
    if name not in choices:
        raise UserError(f"this machine has no device {name!r}; choose from {', '.join(choices)}")
    return name


def device_kind(name: str) -> str:
    """One of `DEVICE_KINDS`, for the device that `choose_device` gives."""
    return choose_device(name).partition(":")[0]


def has_bfloat16() -> bool:
    """Whether the processor multiplies in bfloat16 itself. Where it does not, float32 is far faster."""
    import torch

    return torch.cpu._is_avx512_bf16_supported()


def processor() -> str:
    """With its instruction set, which decides how sums are rounded."""
    from torch.backends.cpu import get_cpu_capability

    return f"{platform.system()} {platform.machine()} {get_cpu_capability()}{'+BF16' * has_bfloat16()}"


def describe_device(device: str) -> str:
    """A GPU is given with its model."""
    import torch

    return f"cuda ({torch.cuda.get_device_name(device)})" if device.startswith("cuda") else device


@contextmanager
def whole_precision() -> Iterator[None]:
    """Left to itself, cuDNN would round an LSTM's float32 numbers to 19 bits."""
    import torch

    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums come out differently on more threads. One makes a run repeat exactly, whatever `--jobs` is."""
    import torch
    from threadpoolctl import threadpool_limits

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before)


def keep_freed_memory() -> None:
    """Let glibc reuse large blocks. Handing each one back costs up to a quarter of a step."""
    if platform.libc_ver()[0] == "glibc":
        libc, mmap_threshold, trim_threshold = ctypes.CDLL(None), -3, -1
        libc.mallopt(mmap_threshold, 2**25)
        libc.mallopt(trim_threshold, 2**28)


def default_jobs() -> int:
    """One run for each core that this process may use, or as many as fit in the memory that it may use."""
    fit_in_memory = int(_memory() // MEMORY_FOR_A_RUN)
    return max(1, min(_cores(), fit_in_memory))


def _cores() -> int:
    from joblib import cpu_count  # It knows of a container's quota, and of the cores that we are bound to.

    cores = cpu_count()
    allotted = _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE")  # Not every cluster binds a job to these.
    return min(cores, allotted or cores)


def _memory() -> int:
    """In bytes: the machine's, or less where a container or SLURM sets a limit."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for file in _MEMORY_LIMITS:
        if file.exists() and (limit := file.read_text().strip()) != "max":
            limits.append(int(limit))
    if megabytes := _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE"):
        limits.append(megabytes * 2**20)
    return min(limits)


def _slurm(name: str) -> int:
    """A number that SLURM tells its jobs, or 0 where it sets no such limit."""
    return int(os.environ.get(f"SLURM_{name}") or 0)
