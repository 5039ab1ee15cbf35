import os
from types import SimpleNamespace

import pytest
import torch

from fewshot_lib import hardware
from fewshot_lib.errors import UserError

GB = 10**9


@pytest.fixture
def large_machine(monkeypatch, tmp_path):
    """64 cores and 500 GB. Gives the files in which a container's memory limit would be."""
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=500 * GB))
    monkeypatch.setattr(hardware, "_MEMORY_LIMITS", (tmp_path / "version-2", tmp_path / "version-1"))
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    return tmp_path


@pytest.mark.parametrize(
    ("file", "limit", "jobs"),
    [
        ("version-2", "max", 64),
        ("version-1", 9223372036854771712, 64),  # How version 1 says that there is none.
        ("version-2", 2 * 2**30, 1),  # Binder's.
        ("version-1", 8 * GB, 5),
        ("version-2", GB // 2, 1),
    ],
)
def test_the_runs_fit_in_a_containers_memory(large_machine, file, limit, jobs):
    (large_machine / file).write_text(f"{limit}\n")
    assert hardware.default_jobs() == jobs


@pytest.mark.parametrize(
    ("job", "jobs"),
    [
        ({"CPUS_ON_NODE": 8}, 8),
        ({"CPUS_ON_NODE": 8, "CPUS_PER_TASK": 4}, 4),
        ({"CPUS_ON_NODE": 8, "MEM_PER_NODE": 4096}, 2),
        ({"CPUS_ON_NODE": 8, "MEM_PER_CPU": 1024}, 5),
        ({"CPUS_ON_NODE": 8, "MEM_PER_NODE": 0}, 8),  # `--mem 0` asks for all of it.
    ],
)
def test_the_runs_fit_in_what_slurm_allots(large_machine, monkeypatch, job, jobs):
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert hardware.default_jobs() == jobs


def test_the_runs_fit_in_a_quota_that_is_below_the_machines_cores(large_machine, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    assert hardware.default_jobs() == 3


def test_a_mac_uses_its_cpu_unless_mps_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert hardware.choose_device("auto") == "cpu"
    assert hardware.choose_device("mps") == "mps"
    with pytest.raises(UserError, match=r"choose from auto, cpu, mps$"):
        hardware.choose_device("cuda")


def test_cuda_is_used_where_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert [hardware.choose_device(name) for name in ("auto", "cuda:1")] == ["cuda", "cuda:1"]


def test_two_gpus_are_of_one_kind(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert [hardware.device_kind(name) for name in ("auto", "cuda:1", "cpu")] == ["cuda", "cuda", "cpu"]
