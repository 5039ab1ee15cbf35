import pytest

from fewshot_lib.experiments.records import find_record, published_dir
from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.studies import targets


def test_every_run_behind_the_targets_is_published_and_current(cache):
    """If this fails after a change to a method, run `make records PARTS=targets`."""
    specs = targets.specs_of(targets.design_pairs()) + targets.specs_of(targets.target_pairs())
    assert [str(spec) for spec in specs if not find_record(spec)] == []
    assert all(
        (published_dir() / f"sentence-meta-{race['key']}.json").exists() for race in targets.setfit_races()
    )


def test_independent_errors_add_in_squares():
    assert targets.average([Estimate(1, 3), Estimate(2, 4)]) == Estimate(1.5, 2.5)


@pytest.mark.parametrize(
    ("gap", "met"),
    [(Estimate(3.1, 0.1), [1, 1, 1]), (Estimate(2.9, 3), [0, 0, 1]), (Estimate(-1, 0.1), [0, 0, 0])],
)
def test_the_verdicts_follow_the_gaps(monkeypatch, gap, met):
    monkeypatch.setattr(
        targets, "gaps", lambda pairs: {name: dict.fromkeys(row, gap) for name, row in pairs.items()}
    )
    assert [verdict.met for verdict in targets.verdicts()][1:4] == met
