import pytest

from fewshot_lib.cli import main
from fewshot_lib.experiments import records
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.studies import verify
from fewshot_lib.studies.verify import compare

VERIFY = ["verify", "--jobs", "1"]


@pytest.fixture
def record(cache, published):
    options = Options(profile="smoke")
    [record] = run_all([make_spec("knn", "minireuters", options)], options)
    records.write_record(record, published)
    return record


def raised(record, points):
    return record.model_copy(
        update={"result": record.result | {"macro_f1": [x + points for x in record.result["macro_f1"]]}}
    )


def test_the_published_records_verify(cache, capsys, monkeypatch):
    """All are checked, but only those that repeat on any processor are trained again."""
    cheap = verify._cheap
    monkeypatch.setattr(
        verify,
        "_cheap",
        lambda all_: cheap([r for r in all_ if not r.spec.build().traits.amplifies_rounding]),
    )
    assert main(VERIFY) == 0
    assert capsys.readouterr().out.count("ok ") >= 3


def test_a_changed_score_fails_even_under_a_good_checksum(record, published, capsys):
    assert main([*VERIFY, "--sample", "1"]) == 0
    records.write_record(raised(record, 0.5), published)
    assert main(VERIFY) == 1
    assert "MISMATCH knn on minireuters" in capsys.readouterr().out


def test_an_edited_file_and_an_outdated_record_are_named(record, published, capsys):
    [path] = records.published_files()
    path.write_text(path.read_text().replace('"micro_f1":[', '"micro_f1":[1'))
    records.write_record(record.model_copy(update={"key": "0"}), published)
    assert main(VERIFY) == 1
    out = capsys.readouterr().out
    assert f"{path.name} is damaged" in out
    assert "knn-0.json was made by another revision" in out


def test_the_default_sample_has_no_run_in_bfloat16(record):
    asked = make_spec("taml-tcn", "minireuters", Options(), settings={"arithmetic": "bfloat16"})
    assert verify._cheap([record.model_copy(update={"spec": asked}), record]) == [record]


def test_too_large_a_sample_is_refused(record, capsys):
    assert main([*VERIFY, "--sample", "2"]) == 2
    assert "choose from 1 to 1" in capsys.readouterr().err


def test_a_network_has_more_room_and_divergence_must_repeat(record):
    network = record.model_copy(update={"spec": make_spec("taml-tcn", "minireuters", Options())})
    assert [compare(network, raised(network, points)).ok for points in (1.9, -2.1)] == [True, False]
    diverged = network.model_copy(update={"diverged": "at step 1", "result": {}})
    assert [compare(diverged, again).ok for again in (diverged, network)] == [True, False]
