import numpy as np
import pytest
from scipy import stats

from fewshot_lib.studies.leaderboard import CELLS, Standing, from_elsewhere
from fewshot_lib.studies.leaderboard_studies import LAQDA, gap, verdicts


def test_a_gap_pairs_only_the_splits_and_episodes_that_both_rows_met():
    whole = {("liu", 1): np.array([[50.0, 70, 90, 0], [0, 0, 0, 0]])}
    changed = {("liu", 1): np.array([[49.0, 68, 84]])}
    found = gap(changed, whole, ["liu"], 1)
    expected = stats.ttest_rel([49, 68, 84], [50, 70, 90]).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_a_target_is_missed_by_one_cell_or_by_a_rounding():
    def row(name, level, **cells):
        accuracies = {cell: np.array([[cells.get(cell[0], level)]]) for cell in CELLS}
        return Standing(name, name, "joint", "ours", accuracies)

    ours = [
        row("sentence-meta", 90.29),
        row("sentence-meta-joint", 99),
        row("sentence-meta-names", 99, liu=93),
    ]
    found = verdicts({each.name: each for each in ours} | {LAQDA: from_elsewhere()[0]})
    assert [verdict.met for verdict in found] == [True, False, True, True, False, True]
    assert found[4].evidence == "above in 13, and below on liu 5-shot by 0.5"
