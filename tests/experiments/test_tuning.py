import pytest

from fewshot_lib.experiments import tuning
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.report.trials import best_trial


@pytest.mark.parametrize("method", tuning.SEARCHES)
def test_every_family_has_as_many_distinct_trials_and_none_on_meta_test(method, monkeypatch):
    trials = tuning.trials(method)
    assert len({spec.key() for spec in trials}) == tuning.TRIALS
    assert {spec.study for spec in trials} == {"validation"}
    monkeypatch.setattr(tuning, "TRIALS", 3)
    assert tuning.trials(method) == trials[:3]


@pytest.mark.parametrize("method", tuning.SEARCHES)
def test_a_family_has_the_settings_of_its_best_trial(method):
    best, ours = tuning.trials(method)[best_trial(method)].settings, METHODS[method].method.model_dump()
    searched = tuning.SEARCHES[method].space
    assert {name: ours[name] for name in searched} == {name: best[name] for name in searched}
