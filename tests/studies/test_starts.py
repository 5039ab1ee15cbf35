"""The crossed design differs in one thing at a time, and what the book says of it is in the records."""

import pytest

from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.studies.published import published
from fewshot_lib.studies.starts import (
    ARMS,
    COLUMNS,
    FINE_TUNED,
    META_STARTS,
    STARTS,
    Arm,
    contrasts,
    is_material,
    plotted_gap,
    reading,
    scores_by_words,
    tally,
)

TUNED = {arm.start: arm for arm in FINE_TUNED}


def gaps(first, second):
    return contrasts({"": (first, second)})


@pytest.mark.parametrize("column", COLUMNS, ids=str)
def test_all_starts_have_one_recipe_and_all_ways_have_one_start(column):
    shared = "max_tokens", "hidden", "dropout", "scale", "tune_steps", "tune_rate", "tune_head_rate"
    assert len({tuple(arm.spec(*column).settings[name] for name in shared) for arm in FINE_TUNED}) == 1
    for start in ("supervised", *META_STARTS):
        assert len({arm.spec(*column).training_key() for arm in ARMS if arm.start == start}) == 1


def test_a_material_gap_is_both_large_and_clear_of_zero():
    found = [is_material(Estimate(*gap)) for gap in [(3.1, 3), (-3.1, 3), (2.9, 0.1), (8, 9)]]
    assert found == [True, True, False, False]


def test_only_mamls_start_is_ever_behind_a_random_one():
    assert tally(TUNED["ATAML"], TUNED["random"]) == "ahead in 3 of the 6 columns, and behind in none"
    behind = [
        (start, row.corpus, row.task)
        for start in META_STARTS
        for row in gaps(TUNED[start], TUNED["random"]).itertuples()
        if row.gap.below_zero
    ]
    assert behind == [("MAML", "ministack-single", "10 × 5")]


def test_training_gains_much_on_minireuters_and_little_on_the_single_label_stand_in():
    def means(first, second, corpus):
        found = gaps(TUNED[first], TUNED[second])
        return [gap.mean for gap in found.gap[found.corpus == corpus]]

    for start in ("supervised", *META_STARTS):
        assert min(means(start, "random", "minireuters")) > 6
        assert max(means(start, "random", "ministack-single")) < 3.5
    assert min(means("supervised", "ATAML", "minireuters")) > -1


def test_freezing_costs_eight_points_or_more_on_the_larger_tasks():
    least_costs = {Arm(start, "attention and head"): 8 for start in STARTS}
    for arm, cost in (least_costs | {Arm("ATAML", "its inner loop"): 15}).items():
        found = gaps(arm, TUNED[arm.start])
        assert max(gap.mean for gap in found.gap[found.task == "10 × 5"]) < -cost, arm


def test_at_one_shot_on_minireuters_two_starts_were_best_at_their_last_check():
    for start in ("supervised", "ATAML"):
        record = published(TUNED[start].spec())
        assert record.facts["best_step"] == record.spec.settings["steps"]


def test_a_gap_under_the_figure_of_words_is_the_distance_between_its_points():
    means = {(row.method, row.words): row.score.mean for row in scores_by_words().itertuples()}
    first, second = ("ataml-tcn-att", 64), ("knn", 256)  # Both were tested on more episodes than are drawn.
    assert plotted_gap(reading(*first), reading(*second)).mean == pytest.approx(means[first] - means[second])
