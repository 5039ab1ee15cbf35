"""Encodings on disk: made once, and safe under a stop, a damaged file and a second process."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from fewshot_lib.models import sentence
from fewshot_lib.models.encodings import CachedEncoder, EncodingStore
from fewshot_lib.models.pretrained import DEFAULT_ENCODER, REVISIONS
from fewshot_lib.models.sentence import Encoded

TEXTS = [f"secret {number}" for number in range(40)]


class Numbers:
    """A stand-in encoder, which gives "secret 7" 8 states of sevens. It stops after `calls` calls."""

    def __init__(self, calls=100, pause=0):
        self.calls, self.pause, self.asked = calls, pause, []

    def __call__(self, texts):
        if not self.calls:
            raise KeyboardInterrupt
        self.calls -= 1
        self.asked += texts
        time.sleep(self.pause)
        numbers = [int(text.split()[1]) for text in texts]
        shapes = [((2,), (number + 1, 2), (3, 2)) for number in numbers]
        return [
            Encoded(*(torch.full(s, float(n)) for s in own)) for n, own in zip(numbers, shapes, strict=True)
        ]


def get(encode, texts=TEXTS):
    """Ask as a new process would, and check the answers."""
    found = EncodingStore("key").get(texts, encode)
    assert sorted(found) == sorted(texts)
    for text, each in found.items():
        number = int(text.split()[1])
        assert each.states.tolist() == [[number, number]] * (number + 1)
        assert each.vector.tolist() == each.layers[-1].tolist() == [number, number]
    return encode.asked


def test_a_text_is_encoded_once_and_its_words_are_not_stored(cache):
    assert len(get(Numbers(), TEXTS[:30])) == 30
    assert sorted(get(Numbers(), TEXTS[20:])) == TEXTS[30:]
    assert not any(b"secret" in path.read_bytes() for path in cache.glob("encodings-*/*"))


def test_it_resumes_after_a_stop(cache):
    stopped = Numbers(calls=2)
    with pytest.raises(KeyboardInterrupt):
        get(stopped)
    assert stopped.asked
    assert sorted(stopped.asked + get(Numbers())) == sorted(TEXTS)


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:20], lambda b: b[:-9], lambda b: b[:-9] + b"\xff" * 9]
)
def test_only_a_damaged_files_texts_are_encoded_again(cache, caplog, damage):
    get(Numbers())
    path = min(cache.glob("encodings-*/*"))
    path.write_bytes(damage(path.read_bytes()))
    assert 0 < len(get(Numbers())) < len(TEXTS) / 2
    assert path.name in caplog.text
    assert get(Numbers()) == []


def test_two_at_once_encode_no_text_twice(cache):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(get, [Numbers(pause=0.02), Numbers(pause=0.02)])
    assert sorted(first + second) == sorted(TEXTS)


def test_the_encoder_reads_back_only_what_the_same_revision_and_token_limit_made(cache, monkeypatch):
    texts = ["one two three four five six", "seven"]

    def prepared(max_tokens):
        encoder = CachedEncoder(DEFAULT_ENCODER, "cpu", max_tokens)
        encoder.prepare(texts)
        return encoder(texts)[0]

    assert len(prepared(4).states) == 4
    made = prepared(128)
    assert len(made.states) == 8
    monkeypatch.setattr(sentence, "load_encoder", None)  # So any encoding would now fail.
    assert torch.equal(prepared(128).states, made.states)
    monkeypatch.setitem(REVISIONS, DEFAULT_ENCODER, "another")
    with pytest.raises(TypeError):
        prepared(128)
