import pytest

from fewshot_lib.experiments.records import find_record, published_dir
from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.studies import targets


def test_every_run_behind_the_targets_is_published_and_current(cache):
    """If this fails after a change to a method, run `make records PARTS=targets`."""
    assert [str(spec) for spec in targets.specs() if not find_record(spec)] == []
    assert all(
        (published_dir() / f"sentence-meta-{race['key']}.json").exists() for race in targets.setfit_races()
    )


@pytest.mark.parametrize(
    ("gap", "met"),
    [(Estimate(3.1, 0.1), [1, 1, 1]), (Estimate(2.9, 3), [0, 0, 1]), (Estimate(-1, 0.1), [0, 0, 0])],
)
def test_the_verdicts_follow_the_gaps(monkeypatch, gap, met):
    monkeypatch.setattr(targets, "published_gap", lambda first, second: gap)
    assert list(targets.targets().met[1:4]) == met
