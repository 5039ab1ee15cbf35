"""The numbers that a deck can name, against the records and the book's verdicts."""

import numpy as np
import pytest
from scipy import stats

from fewshot_lib.course.slides.values import Gap, check, gap, record, replicated_gap, score
from fewshot_lib.errors import UserError
from fewshot_lib.studies.claims import Comparison
from fewshot_lib.studies.verdicts import verdicts


def test_a_score_is_that_of_the_run_that_it_names():
    found = record("protonet", corpus="banking77", n_way=10, k_shot=5)
    spec = found.spec
    assert (spec.corpus, spec.n_way, spec.k_shot, spec.profile) == ("banking77", 10, 5, "full")
    mean = score("protonet", corpus="banking77", n_way=10, k_shot=5).mean
    assert mean == pytest.approx(np.mean(found.result["accuracy"]))


def test_a_gap_is_paired_on_the_episodes_that_both_met():
    slow, fast = (record(method).result["micro_f1"] for method in ("maml-tcn-att", "knn"))
    assert len(slow) < len(fast)
    interval = stats.ttest_rel(slow, fast[: len(slow)]).confidence_interval()
    found = gap("maml-tcn-att", "knn")
    assert (found.mean - found.ci95, found.mean + found.ci95) == pytest.approx(tuple(interval))


def test_a_replicated_gap_is_the_one_behind_the_books_verdict():
    pair = ("maml-tcn-att", "random-tcn-att")
    [found] = [row.gap for row in verdicts().itertuples() if row.comparison == Comparison(*pair, table=3)]
    assert str(replicated_gap(*pair)) == found.signed()


def test_a_gap_is_ahead_or_behind_only_if_its_whole_interval_is():
    gaps = [Gap(2, 1), Gap(1, 2), Gap(-1, 2), Gap(-2, 1)]
    assert [each.ahead for each in gaps] == [True, False, False, False]
    assert [each.behind for each in gaps] == [False, False, False, True]


def test_a_check_shows_nothing_or_stops_the_build():
    assert check(True, True) == ""
    with pytest.raises(UserError, match="do not bear this out"):
        check(True, False)
