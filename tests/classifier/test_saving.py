import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_examples import ANSWERS, LABELS, NEW, TEXTS
from sentence_transformers import SentenceTransformer, models

from fewshot_lib.classifier import FewShotClassifier, saving
from fewshot_lib.classifier.limits import Caution
from fewshot_lib.errors import UserError
from fewshot_lib.models import pretrained
from fewshot_lib.models.pretrained import DEFAULT_ENCODER

HERE = Path(__file__).parent
FILE = "classifier.safetensors"


@pytest.fixture(scope="module")
def fitted():
    return FewShotClassifier(DEFAULT_ENCODER).fit(TEXTS, LABELS)


@pytest.mark.parametrize("fine_tune", [False, True])
def test_a_saved_classifier_gives_the_same_scores(fitted, tmp_path, fine_tune):
    before = fitted.predict_proba(NEW)
    classifier = FewShotClassifier(DEFAULT_ENCODER, fine_tune=fine_tune).fit(TEXTS, LABELS)
    classifier.save(tmp_path / "new" / "folder")
    loaded = FewShotClassifier.load(tmp_path / "new" / "folder")
    np.testing.assert_array_equal(loaded.predict_proba(NEW), classifier.predict_proba(NEW))
    assert loaded.get_params() == classifier.get_params() | {"encoder": classifier.encoder_}
    assert loaded.explain(NEW[0]) == classifier.explain(NEW[0])
    assert loaded.route(NEW, 0.6) == classifier.route(NEW, 0.6)
    assert np.allclose(loaded.predict_proba(NEW), before, rtol=1e-3, atol=0) != fine_tune
    np.testing.assert_array_equal(fitted.predict_proba(NEW), before)  # The shared encoder is as it was.
    assert TEXTS[0].encode() not in (tmp_path / "new" / "folder" / FILE).read_bytes()


def test_a_classifier_of_format_1_opens_whole_and_is_saved_again(tmp_path):
    expected = json.loads((HERE / "format-1/scores.json").read_text())
    FewShotClassifier.load(HERE / "format-1").save(tmp_path)
    for folder in (HERE / "format-1", tmp_path):
        loaded = FewShotClassifier.load(folder)
        assert loaded.predict(NEW).tolist() == ANSWERS
        np.testing.assert_allclose(loaded.predict_proba(NEW), expected, atol=1e-3)
    assert max(loaded.explain("Then came the snow"), key=lambda pair: pair[1])[0] == "snow"
    with pytest.raises(UserError, match="fit it again"):
        loaded.route(NEW)


def test_format_1_with_several_labels_reads_long_and_hindi_texts_as_it_did():
    expected = json.loads((HERE / "format-1-several/expected.json").read_text("utf-8"))
    loaded = FewShotClassifier.load(HERE / "format-1-several")
    with pytest.warns(Caution, match="1 of 4 texts were cut"):
        probabilities = loaded.predict_proba(expected["texts"])
    np.testing.assert_allclose(probabilities, expected["scores"], atol=1e-3)
    assert loaded.decide(probabilities) == expected["labels"]


@pytest.mark.parametrize("sample", ["format-2", "format-2-several", "format-3", "format-3-several"])
def test_a_classifier_of_a_later_format_opens_whole_and_is_saved_again(sample, tmp_path):
    expected = json.loads((HERE / sample / "expected.json").read_text())
    FewShotClassifier.load(HERE / sample).save(tmp_path)
    for loaded in map(FewShotClassifier.load, (HERE / sample, tmp_path)):
        np.testing.assert_allclose(loaded.predict_proba(expected["texts"]), expected["scores"], atol=1e-3)
        if sample == "format-2-several":  # Its evidence mixes labels with "none", so it vouches for neither.
            with pytest.warns(Caution, match="evaluate --calibrate"):
                assert not any(loaded.route(expected["texts"], 0.6))
        else:
            assert loaded.route(expected["texts"], 0.6) == expected["routed"]


def test_format_2_still_ignores_the_pooling_and_the_prompt_of_its_encoder(tmp_path):
    model = SentenceTransformer(
        DEFAULT_ENCODER, device="cpu", prompts={"q": "query: "}, default_prompt_name="q"
    )
    model[1] = models.Pooling(384, pooling_mode="cls")
    model.save(str(tmp_path), create_model_card=False)
    expected = json.loads((HERE / "format-2/expected.json").read_text())
    loaded = FewShotClassifier.load(HERE / "format-2", encoder=tmp_path)
    np.testing.assert_allclose(loaded.predict_proba(expected["texts"]), expected["scores"], atol=1e-3)
    with pytest.raises(UserError, match="is not the one"):
        FewShotClassifier.load(HERE / "format-3-several", encoder=tmp_path)


@settings(derandomize=True, deadline=None, max_examples=4)
@given(
    st.lists(
        st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1, max_size=8).filter(str.strip),
        min_size=3,
        max_size=3,
        unique=True,
    ),
    st.booleans(),
)
@pytest.mark.filterwarnings("ignore::fewshot_lib.classifier.limits.Caution")
def test_any_labels_come_back_from_the_file_with_their_scores(tmp_path_factory, names, as_lists):
    labels = [[names[i // 3]] if as_lists else names[i // 3] for i in range(len(TEXTS))]
    fitted, folder = FewShotClassifier(DEFAULT_ENCODER).fit(TEXTS, labels), tmp_path_factory.mktemp("saved")
    fitted.save(folder)
    loaded = FewShotClassifier.load(folder)
    assert loaded.classes_.tolist() == sorted(names)
    np.testing.assert_array_equal(loaded.predict_proba(NEW), fitted.predict_proba(NEW))


def test_the_checksum_is_that_of_the_file_with_zeros_in_its_place(fitted, tmp_path):
    fitted.save(tmp_path)
    content = (tmp_path / FILE).read_bytes()
    checksum = content.split(b'"checksum":"')[1][:64]
    assert hashlib.sha256(content.replace(checksum, b"0" * 64)).hexdigest().encode() == checksum


def test_any_changed_byte_is_noticed(fitted, tmp_path):
    fitted.save(tmp_path)
    content = (tmp_path / FILE).read_bytes()
    header_end = 8 + int.from_bytes(content[:8], "little")
    rng = np.random.default_rng(0)
    places = [*rng.integers(header_end, size=150), *rng.integers(len(content), size=30), header_end - 1]
    places += [content.index(b"checksum"), content.index(b'format\\": 3') + 10]
    for place in places:
        for flip in (1, 2):  # These turn the format's 3 into 2 and into 1.
            changed = bytearray(content)
            changed[place] ^= flip
            (tmp_path / FILE).write_bytes(changed)
            with pytest.raises(UserError, match=r"checksum|whole saved classifier"):
                FewShotClassifier.load(tmp_path)


def test_a_missing_cut_off_or_newer_file_is_named(fitted, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="whole saved classifier"):
        FewShotClassifier.load(tmp_path)
    with monkeypatch.context() as later:
        later.setattr(saving, "FORMAT", 4)
        fitted.save(tmp_path)
    with pytest.raises(UserError, match="format 4; upgrade"):
        FewShotClassifier.load(tmp_path)
    (tmp_path / FILE).write_bytes((tmp_path / FILE).read_bytes()[:-50])
    with pytest.raises(UserError, match="whole saved classifier"):
        FewShotClassifier.load(tmp_path)


def test_an_encoder_may_move_but_may_not_be_swapped(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "_load_once", pretrained._load_once.__wrapped__)  # No cache.
    encoder = SentenceTransformer(DEFAULT_ENCODER, device="cpu")
    encoder.save(str(tmp_path / "first"), create_model_card=False)
    FewShotClassifier(str(tmp_path / "first")).fit(TEXTS, LABELS).save(tmp_path / "saved")

    shutil.move(tmp_path / "first", tmp_path / "second")
    with pytest.raises(UserError, match="has moved, give its place as --encoder"):
        FewShotClassifier.load(tmp_path / "saved")
    moved = FewShotClassifier.load(tmp_path / "saved", encoder=tmp_path / "second")
    np.testing.assert_allclose(moved.predict_proba(NEW), fitted.predict_proba(NEW), atol=1e-4)

    with torch.no_grad():
        next(encoder.parameters())[5, 5] += 0.01
    encoder.save(str(tmp_path / "first"), create_model_card=False)
    with pytest.raises(UserError, match="is not the one"):
        FewShotClassifier.load(tmp_path / "saved")
