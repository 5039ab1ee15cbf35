import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import find_record, read_record, write_record
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import make_spec

FORMAT_1 = Path(__file__).with_name("record-format-1.json")  # Its method had fewer settings than it has now.
FELL_BACK = FORMAT_1.with_name("record-format-1-without-bfloat16.json")
FORMAT_2 = FORMAT_1.with_name("record-format-2.json")  # In bfloat16, on a processor that had to emulate it.

numbers = st.floats(allow_nan=False, allow_infinity=False)
named_numbers = st.dictionaries(st.text(), numbers, max_size=3)
json_data = st.recursive(
    st.none() | st.booleans() | st.integers() | numbers | st.text(),
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(st.text(), parts, max_size=3),
    max_leaves=6,
)
quickly = settings(derandomize=True, deadline=None, max_examples=30, database=None)


@st.composite
def records(draw):
    options = Options(seed=draw(st.integers(0, 2**32 - 1)))
    words = draw(st.none() | st.integers(1, 10_000))
    spec = make_spec("knn", "minireuters", options, settings={"max_tokens": words})
    content = {
        "result": draw(st.dictionaries(st.text(), json_data, max_size=3)),
        "diverged": draw(st.none() | st.text()),
        "curve": draw(st.lists(named_numbers, max_size=3)),
        "facts": draw(named_numbers),
    }
    return read_record(FORMAT_1).model_copy(update={"spec": spec, "key": spec.key()} | content)


@quickly
@given(records())
def test_a_stored_record_is_found_by_its_spec_as_it_was_written(record):
    with tempfile.TemporaryDirectory() as name:
        write_record(record, Path(name))
        found = find_record(record.spec, folders=[Path(name)])
    assert found == record
    assert found.spec.key() == record.key


@quickly
@given(records(), st.data())
def test_a_file_with_a_changed_byte_is_refused_or_still_says_the_same(record, data):
    with tempfile.TemporaryDirectory() as name:
        write_record(record, Path(name))
        [path] = Path(name).iterdir()
        content = bytearray(path.read_bytes())
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
        path.write_bytes(content)
        assert find_record(record.spec, quiet=True, folders=[Path(name)]) in (None, record)


def as_stored(path):
    return {field: value for field, value in json.loads(path.read_text()).items() if field != "checksum"}


@pytest.mark.parametrize("sample", [FORMAT_1, FORMAT_2])
def test_a_record_of_each_format_opens_whole(sample):
    assert read_record(sample).model_dump(mode="json", exclude_unset=True) == as_stored(sample)


def test_a_record_that_fell_back_opens_as_float32_and_otherwise_whole():
    expected = as_stored(FELL_BACK)
    assert (expected["format"], expected["spec"]["settings"]["arithmetic"]) == (1, "bfloat16")
    expected["format"], expected["spec"]["settings"]["arithmetic"] = 2, "float32"
    assert read_record(FELL_BACK).model_dump(mode="json", exclude_unset=True) == expected


@pytest.mark.parametrize(
    ("hardware", "own_settings", "had"),
    [
        ("AVX512+BF16, cpu", {"encoder": "tcn"}, "bfloat16"),
        ("AVX512+BF16, cpu", {}, "bfloat16"),  # A prototypical network.
        ("AVX512+BF16, cpu", {"encoder": "lstm"}, "float32"),
        ("AVX512+BF16, cuda", {"encoder": "tcn"}, "float32"),
        ("AVX512, cpu", {}, "float32"),
        ("AVX2, cpu", {"language_model": "any"}, "bfloat16"),
    ],
)
def test_format_1_opens_with_the_arithmetic_that_its_run_had(tmp_path, hardware, own_settings, had):
    sample = read_record(FORMAT_1)
    spec = sample.spec.model_copy(update={"settings": own_settings | {"arithmetic": "bfloat16"}})
    write_record(sample.model_copy(update={"spec": spec, "hardware": f"{hardware}, one thread"}), tmp_path)
    [path] = tmp_path.iterdir()
    assert read_record(path).spec.settings["arithmetic"] == had


def test_bfloat16_is_only_on_request_and_has_keys_of_its_own():
    usual, asked = (
        make_spec("ataml-tcn-att", "minireuters", Options(), settings=own)
        for own in ({}, {"arithmetic": "bfloat16"})
    )
    assert {getattr(row.method, "arithmetic", "float32") for row in METHODS.values()} == {"float32"}
    assert usual.key() != asked.key() and usual.training_key() != asked.training_key()


def test_bfloat16_is_refused_where_it_would_have_no_effect():
    with pytest.raises(UserError, match="arithmetic has no effect"):
        make_spec("ataml-lstm-att", "minireuters", Options(), settings={"arithmetic": "bfloat16"})


def test_a_run_that_lacks_a_setting_is_refused_and_not_given_the_default(cache):
    with pytest.raises(UserError, match="other settings than this run names"):
        run_all([read_record(FORMAT_1).spec], Options(jobs=1))


def test_a_stored_run_knows_its_track_whatever_settings_it_lacks():
    assert read_record(FORMAT_1).spec.track == "examples"


def test_a_users_own_record_serves_one_kind_of_device_and_a_published_one_any(cache, published):
    spec = make_spec("knn", "minireuters", Options())
    made = read_record(FORMAT_1).model_copy(update={"spec": spec, "key": spec.key("cuda"), "device": "cuda"})
    assert spec.training_key("cuda") != spec.training_key()
    write_record(made)
    assert [find_record(spec, device=kind) for kind in ("cuda", "cpu")] == [made, None]
    write_record(made, published)
    assert find_record(spec, device="cpu") == made


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({0: 50, 20: 49, 40: 50}, True),
        ({0: 50, 20: 49, 40: 51}, False),
        ({20: 50, 40: 49}, False),
        ({}, False),
    ],
)
def test_training_never_improved_if_no_check_beat_one_at_step_zero(scores, expected):
    curve = [{"step": step, "validation": score} for step, score in scores.items()]
    assert read_record(FORMAT_2).model_copy(update={"curve": curve}).never_improved is expected
