"""Loading an encoder: from the hub's cache, with no network, and from several threads."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from made_up_examples import NEW
from tiny_encoder import write_encoder

from fewshot_lib.classifier import FewShotClassifier
from fewshot_lib.errors import UserError
from fewshot_lib.models import pretrained
from fewshot_lib.models.encodings import CachedEncoder
from fewshot_lib.models.pretrained import DEFAULT_ENCODER, encoder_fingerprint, load_encoder, local_folder

NAME = "made-up/tiny"


def forget():
    """As a new process would."""
    pretrained._load_once.cache_clear()
    encoder_fingerprint.cache_clear()


@pytest.fixture
def attempts(monkeypatch):
    """No host can be looked up from now on. This lists the attempts."""
    from huggingface_hub import get_session

    load_encoder(DEFAULT_ENCODER, "cpu")
    tried = []

    def refuse(*arguments, **options):
        tried.append(arguments)
        raise socket.gaierror("there is no network")

    def request(*arguments, **options):  # The client may hold a connection that needs no looking up.
        refuse(*arguments[1:])

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(type(get_session()), "send", request)
    return tried


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """A function that puts a new commit of a tiny model in an empty cache of the hub."""
    folders = [write_encoder(tmp_path / f"model-{seed}", seed=seed) for seed in range(2)]
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path / "hub"))
    repository = tmp_path / "hub/models--made-up--tiny"
    (repository / "refs").mkdir(parents=True)

    def add(seed):
        commit = str(seed) * 40
        (repository / "refs/main").write_text(commit)
        forget()
        return shutil.copytree(folders[seed], repository / "snapshots" / commit)

    return add


def test_a_cached_encoder_asks_no_host(attempts):
    forget()
    assert load_encoder(DEFAULT_ENCODER, "cpu").encode("rain").shape == (384,)
    assert not attempts


def test_one_that_is_not_cached_gets_one_line_after_one_attempt(attempts):
    with pytest.raises(UserError, match=f"^the sentence encoder '{NAME}' is not on this machine[^\n]*$"):
        load_encoder(NAME, "cpu")
    assert len(attempts) == 1


@pytest.mark.parametrize("lost", ["modules.json", "model.safetensors", "1_Pooling/config.json"])
def test_a_part_of_a_model_is_not_taken_for_the_whole(attempts, publish, lost):
    (publish(0) / lost).unlink()
    with pytest.raises(UserError, match="cannot be reached"):
        load_encoder(NAME, "cpu")


def test_stored_encodings_and_records_do_not_outlive_a_changed_model(attempts, publish, cache):
    vectors, fingerprints = [], set()
    for seed in range(2):
        assert publish(seed) == local_folder(NAME)
        encoder = CachedEncoder(NAME, "cpu", 128)
        encoder.prepare(["rain"])
        vectors.append(encoder(["rain"])[0].vector)
        fingerprints.add(encoder_fingerprint(NAME))
    assert not torch.allclose(*vectors, atol=0.01) and len(fingerprints) == 2


def test_an_encoder_in_half_precision_computes_in_single(tmp_path):
    model = load_encoder(write_encoder(tmp_path, dense=4, half=True), "cpu")
    assert {weight.dtype for weight in model.parameters()} == {torch.float32}


@pytest.mark.parametrize("sample", ["format-1", "format-2"])
def test_four_threads_load_a_classifier_and_predict_with_it(sample):
    folder = Path(__file__).parents[1] / "classifier" / sample
    forget()
    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(FewShotClassifier.load, [folder] * 4))
        answers = list(pool.map(lambda each: each.predict_proba(NEW), loaded * 15))
    np.testing.assert_allclose(answers, [loaded[0].predict_proba(NEW)] * 60, atol=1e-5)
