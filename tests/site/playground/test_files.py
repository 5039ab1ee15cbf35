"""The playground's vectors, records and step in the build."""

import hashlib
import json

import numpy as np
import pytest

from fewshot_lib.data.vectors import load_vectors
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.site.playground import build, encoder_files, vectors
from fewshot_lib.site.playground.starts import read_start, starts_file
from fewshot_lib.site.playground.tables import TIMINGS, scores_table, speed_table
from fewshot_lib.site.playground.vectors import PackedVectors
from fewshot_lib.storage import file_digest
from fewshot_lib.studies.playground import training_spec
from fewshot_lib.studies.published import published

TWO_WORDS = PackedVectors.of(["up", "down"], np.array([[7.0, -7, 0.4, 2.6], [0.15, 0, -1.4, 0.75]]))


def test_packing_by_hand(tmp_path):
    assert TWO_WORDS.codes[0].tolist() == [0x1F, 0xB8]
    read = load_vectors(TWO_WORDS.write_for_python(tmp_path / "two.bin"))
    np.testing.assert_allclose(
        read.table[read.rows("up down")], [[7, -7, 0, 3], [0.2, 0, -1.4, 0.8]], atol=1e-6
    )


def test_the_scores_on_the_page_are_of_the_committed_weights_and_a_published_run():
    """If this fails after a change to ATAML or the vectors, run `make playground-weights`."""
    record, spec = json.loads((published_dir() / "playground.json").read_bytes()), training_spec()
    assert (record["starts"], record["vectors"]) == (file_digest(starts_file()), vectors.SHA256)
    assert record["run"] == published(spec).key
    assert read_start("meta", "spacy", starts_file()).method.model_dump() == spec.settings


def test_the_table_of_scores_by_hand(tmp_path):
    scores = {"meta": [80, 90], "random": [50, 60], "mean-vectors": [0, 100]}
    scores |= {"meta-all-vectors": [82, 90], "meta-learned-rates": [70, 90]}
    (tmp_path / "record").write_text(
        json.dumps({"tests": [{"corpus": "c", "k_shot": 5, "accuracy": scores}]})
    )
    table = " ".join(scores_table(tmp_path / "record").split())
    assert "| `c`, 5-shot | 85.0 | 55.0 | +30.0 ± 0.0 | 50.0 |" in table
    assert "one in 1 of these 1 rows, and behind it in 0. Mean word vectors are ahead of it in 0." in table
    assert "by +1.0 to +1.0 points" in table and table.endswith("they change by -5.0 to -5.0.")


def test_a_missed_target_is_called_missed(tmp_path):
    assert "No run of it is recorded" in speed_table(tmp_path / "record")
    figures = dict.fromkeys(TIMINGS, 9) | {"opening": 2001}
    content = {"format": 1, "repeats": 5, "chromium": "156", "hardware": "a laptop", "figures": figures}
    (tmp_path / "record").write_text(json.dumps(content))
    (missed,) = [line for line in speed_table(tmp_path / "record").splitlines() if "missed" in line]
    assert "2001 ms" in missed


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A folder in place of the model hub, with a model of one file. Each file from npm has two bytes."""

    def unpack(package, files):
        for target in files.values():
            target.parent.mkdir(exist_ok=True)
            target.write_text("js")

    def download(model, name, revision):
        return (tmp_path / name).resolve(strict=True)

    (tmp_path / "model.onnx").write_text("weights")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(encoder_files, "check_hub", lambda wanted: None)
    monkeypatch.setattr(encoder_files, "unpack", unpack)
    monkeypatch.setattr(encoder_files, "MODEL_FILES", {"model.onnx": hashlib.sha256(b"weights").hexdigest()})
    monkeypatch.setattr(build, "page_vectors", lambda: TWO_WORDS)
    return tmp_path


def built(folder):
    """What the page is told after a build, and the names of what was fetched."""
    fetched = folder / "book/_static/playground/fetched"
    fetched.parent.mkdir(parents=True)
    (folder / "book/playground").mkdir()
    build.write_playground(folder / "book")
    return json.loads((fetched / "contents.json").read_bytes()), {path.stem for path in fetched.iterdir()}


def test_the_page_is_told_the_size_of_its_download(hub):
    assert built(hub) == ({"ataml": True, "sentence_bytes": 4 * 2 + 7}, {"contents", "vectors", "sentence"})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "cannot download model.onnx"),
        (lambda path: path.write_text("w"), "wrong hash"),
    ],
)
def test_a_bad_download_turns_off_the_sentence_method_alone(hub, caplog, spoil, cause):
    spoil(hub / "model.onnx")
    assert built(hub) == ({"ataml": True, "sentence_bytes": None}, {"contents", "vectors"})
    assert cause in caplog.text


def test_other_vectors_than_the_pinned_ones_turn_off_ataml_alone(hub, caplog, monkeypatch):
    other = load_vectors(TWO_WORDS.write_for_python(hub / "two.bin"))
    monkeypatch.setattr(vectors, "load_vectors", lambda name: other)
    monkeypatch.setattr(vectors, "_spellings_by_frequency", lambda: ["Up", ".", "up", "sideways", "down"])
    monkeypatch.setattr(build, "page_vectors", vectors.page_vectors)
    assert built(hub) == ({"ataml": False, "sentence_bytes": 15}, {"contents", "sentence"})
    assert "not those of en_core_web_lg" in caplog.text
