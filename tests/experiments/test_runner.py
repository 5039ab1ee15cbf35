import json

import pytest

from fewshot_lib.experiments import single_run as run
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import read_record
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.methods.ataml import Ataml

OPTIONS = Options(profile="smoke", jobs=1)


@pytest.fixture
def spec(cache, vectors):
    def make(method="ataml-tcn-att", corpus="minireuters", settings=None, **options):
        return make_spec(
            method, corpus, OPTIONS.model_copy(update={"vectors": vectors} | options), settings=settings
        )

    return make


@pytest.fixture
def trainings(monkeypatch):
    calls, train = [], Ataml.train
    monkeypatch.setattr(Ataml, "train", lambda *arguments: calls.append(1) or train(*arguments))
    return calls


def test_settings_share_one_training_and_a_second_call_reads_the_records(spec, trainings):
    specs = [spec(), spec(k_shot=5), spec()]
    records = run_all(specs, OPTIONS)
    assert [record.spec for record in records] == specs
    assert run_all(specs, OPTIONS) == records
    assert len(trainings) == 1


def test_fresh_trains_once_more_to_the_same_result(spec, trainings):
    specs = [spec(), spec(k_shot=5)]
    old, new = run_all(specs, OPTIONS), run_all(specs, OPTIONS.model_copy(update={"fresh": True}))
    assert len(trainings) == 2
    assert all(
        a.created < b.created and (a.result, a.curve) == (b.result, b.curve)
        for a, b in zip(old, new, strict=True)
    )


def test_an_interruption_loses_only_the_run_in_progress(spec, trainings, monkeypatch, cache):
    specs, scores = [spec(), spec(k_shot=2)], run.MEASUREMENTS["scores"]

    def interrupted(learner, episodes, corpus):
        if len(episodes[0].support.ids) == 10:
            raise KeyboardInterrupt
        return scores(learner, episodes, corpus)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setitem(run.MEASUREMENTS, "scores", interrupted)
        run_all(specs, OPTIONS)
    [kept] = map(read_record, (cache / "records").iterdir())
    assert run_all(specs, OPTIONS)[0] == kept
    assert len(trainings) == 1


def better_scores(text):
    content = json.loads(text)
    content["result"]["micro_f1"][0] = 99.0
    return json.dumps(content)


@pytest.mark.parametrize("damage", [lambda text: text[:200], lambda text: "[]", better_scores])
def test_a_damaged_record_is_named_and_made_again(spec, cache, caplog, damage):
    [good] = run_all([spec("constant")], OPTIONS)
    [path] = (cache / "records").iterdir()
    path.write_text(damage(path.read_text()))
    assert run_all([spec("constant")], OPTIONS)[0].result == good.result == read_record(path).result
    assert caplog.text.count(str(path)) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-4] + b"\x01\x02\x03\x04"])
def test_a_damaged_checkpoint_is_named_and_made_again(spec, cache, caplog, trainings, damage):
    run_all([spec()], OPTIONS)
    [path] = (cache / "checkpoints").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    run_all([spec(k_shot=2)], OPTIONS)
    assert len(trainings) == 2
    assert str(path) in caplog.text


@pytest.mark.parametrize(
    ("method", "settings"), [("ataml-tcn-att", {"head_rate": 1e30}), ("random-tcn-att", {"tune_rate": 1e30})]
)
def test_a_run_that_diverges_has_a_reason_and_no_score(spec, method, settings):
    [record] = run_all([spec(method, settings=settings, scale=0)], OPTIONS)
    assert "not a finite number" in record.diverged
    assert record.result == {}


def test_a_model_too_wide_for_validation_takes_the_step_count_chosen_at_5_way(spec):
    ten, five = run_all([spec("hybrid-protonet", "reuters-single", n_way=n) for n in (10, 5)], OPTIONS)
    assert ten.facts["best_step"] == five.facts["best_step"]
    assert five.curve and not ten.curve
    assert len(ten.result["accuracy"]) == 4
