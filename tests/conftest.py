import os
import sys
import tempfile

import pytest
import torch
from toy import write_vectors


def pytest_configure(config):
    """Tests never touch the user's cache. The workers of one test run share this one."""
    torch.set_num_threads(1)
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="fewshot-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["FEWSHOT_CACHE"] = folder.name


@pytest.fixture(scope="session")
def vectors(tmp_path_factory):
    """A GloVe file for the toy corpus, with enough words of Reuters for a model to train on it too."""
    return write_vectors(tmp_path_factory.mktemp("vectors") / "toy.txt")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache of this test's own."""
    monkeypatch.setenv("FEWSHOT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def published(tmp_path, monkeypatch):
    """An empty folder in place of `book/results/`."""
    monkeypatch.setattr("fewshot_lib.experiments.records.site_source", lambda: tmp_path)
    (tmp_path / "book/results").mkdir(parents=True)
    return tmp_path / "book/results"


@pytest.fixture
def own_folder(cache, tmp_path, monkeypatch):
    """Work in a user's folder, outside the checkout. What is imported from it is forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
