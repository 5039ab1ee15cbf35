import numpy as np
import pytest
from scipy import stats

from fewshot_lib.experiments.statistics import p_value
from fewshot_lib.studies.claims import Claim, Comparison
from fewshot_lib.studies.verdict_rule import count_misses, outcomes, verdict
from fewshot_lib.studies.verdicts import comparisons, judge, marked, remarks, specs, summary

NOISE = np.array([-1, -0.5, 0, 0.5, 1])  # A standard error of 0.354, and an interval of ± 0.98.
OVER_MAML = Comparison("ataml-tcn-att", "maml-tcn-att", 3)  # The paper has +13.9, so 10.9 is enough.
LIKE_FIXED = Comparison("ataml-tcn-att", "ataml-tcn-fixed-att", 4, margin=5, alike=True)  # It has +3.6.


def judged(gaps, always=False):
    """One claim at 1 shot, with these comparisons."""
    return judge(comparisons([Claim("", "", "", tuple(gaps), always=always)], [1]), gaps.get)


def made_up(*gaps, **margins):
    return {Comparison("knn", str(i), **margins): own for i, own in enumerate(gaps)}


@pytest.mark.parametrize(
    ("mean", "spread", "margins", "direction"),
    [
        (3.1, 1, {}, "holds"),
        (2.9, 1, {}, "undecided"),  # Clear of zero, but its interval has the margin in it.
        (2.1, 1, {}, "undecided"),  # Up to 3.08.
        (2.0, 1, {}, "falls short"),  # Up to 2.98.
        (-2.9, 1, {}, "falls short"),
        (-3.1, 1, {}, "contradicted"),
        (-4, 5, {}, "falls short"),  # From -8.9 to 0.9. Its sign is in doubt, but it is no gain of 3.
        (0, 4, {}, "undecided"),  # Finding no difference is not finding a tie.
        (4, 4, {}, "holds"),  # t = 2.83, and 2.78 is enough.
        (12, 1, {"margin": 10}, "holds"),
        (10.5, 1, {"margin": 10}, "undecided"),
        (9.5, 1, {"margin": 10}, "undecided"),
        (8, 1, {"margin": 10}, "falls short"),
        (5, 1, {"margin": 10}, "contradicted"),
        (-4, 1, {"margin": 5, "alike": True}, "holds"),
        (4.5, 1, {"margin": 5, "alike": True}, "undecided"),
        (6.5, 1, {"margin": 5, "alike": True}, "falls short"),
        (-9, 1, {"margin": 5, "alike": True}, "contradicted"),
    ],
)
def test_a_direction_by_hand(mean, spread, margins, direction):
    [found] = outcomes(made_up(mean + spread * NOISE, **margins)).values()
    assert found.direction == direction


@pytest.mark.parametrize(
    ("comparison", "mean", "spread", "size"),
    [
        (OVER_MAML, 30, 1, "reproduced"),
        (OVER_MAML, 11.9, 1, "reproduced"),  # From 10.92.
        (OVER_MAML, 11.8, 1, "undecided"),
        (OVER_MAML, 13.9, 10, "undecided"),  # A wide interval reproduces nothing.
        (OVER_MAML, 10, 1, "undecided"),
        (OVER_MAML, 9.9, 1, "not reproduced"),  # Up to 10.88, though its direction holds.
        (LIKE_FIXED, -5.6, 1, "reproduced"),  # Within ±6.6.
        (LIKE_FIXED, 6, 1, "undecided"),
        (LIKE_FIXED, 7.6, 1, "not reproduced"),
        (Comparison("knn", "svm"), 30, 1, "no figure"),
        (Comparison("random-tcn-att", "random-tcn", 7), 30, 1, "no figure"),  # The paper's is on RCV1.
    ],
)
def test_a_size_by_hand(comparison, mean, spread, size):
    assert outcomes({comparison: mean + spread * NOISE})[comparison].size == size


@pytest.mark.parametrize(
    ("found", "always", "expected"),
    [
        (["holds", "holds"], True, "holds"),
        (["holds", "undecided"], True, "in part"),
        (["holds", "contradicted"], False, "in part"),
        (["holds", "contradicted"], True, "contradicted"),
        (["holds", "falls short"], True, "falls short"),
        (["undecided", "falls short"], False, "falls short"),
        (["falls short", "contradicted"], False, "contradicted"),
        (["reproduced", "not reproduced"], False, "in part"),
        (["reproduced", "no figure"], False, "reproduced"),
        (["undecided", "not reproduced"], False, "not reproduced"),
        (["undecided", "not tested"], False, "undecided"),
        (["no figure", "no figure"], False, "no figure"),
    ],
)
def test_a_claims_verdict_from_its_outcomes(found, always, expected):
    assert verdict(Claim("", "", "", (), always=always), found) == expected


def test_what_holds_alone_does_not_as_the_best_of_three():
    found = judged(made_up(4 + 4 * NOISE, 4 * NOISE, 4 * NOISE))
    assert set(found.direction_outcome) == {"undecided"}


def test_a_single_run_is_not_tested_and_stays_out_of_the_correction():
    found = judged(made_up(4 + 4 * NOISE, [40]))
    assert list(found.direction_outcome) == ["holds", "not tested"]
    assert found.adjusted_p[0] == pytest.approx(p_value(4 + 4 * NOISE))
    assert marked(judged(made_up([40])), "direction") == "not tested"


@pytest.mark.parametrize(
    ("gaps", "size", "direction"),
    [
        (30 + NOISE, "reproduced", "holds"),
        (12 + NOISE, "reproduced†", "holds"),  # Without 13 it is 11.75 ± 1.03, which has 10.9 in it.
        (4 + 4 * NOISE, "not reproduced", "holds†"),  # Without 8 it is 3 ± 4.1.
        ([*np.tile([2, 3], 4), 2.5, 9], "not reproduced", "holds†"),  # Only the tenth lifts it over 3.
    ],
)
def test_a_verdict_that_one_replicate_can_change_is_marked(gaps, size, direction):
    found = judged({OVER_MAML: gaps})
    assert (marked(found, "size"), marked(found, "direction")) == (size, direction)


def test_some_of_the_planned_comparisons_can_be_judged_alone():
    planned = comparisons().query("k_shot == 5")
    found = judge(planned, lambda each: NOISE + (0 if each.alike else 99))
    assert set(found.direction_verdict) == {"holds"}


def test_the_summary_counts_a_verdict_once_and_leaves_out_what_cannot_be_answered():
    gaps = made_up(9 + NOISE, 9 + NOISE, 4 + 4 * NOISE, [9])
    a, b, c, d = gaps
    claims = [Claim(str(own), "", "", own) for own in ((a, b), (c,), (d,))]
    assert summary(judge(comparisons(claims, [1]), gaps.get), "direction") == (
        "The 2 verdicts on direction are 2 “holds”. Dropping one replicate can change 1 of them."
    )


def test_an_interval_that_only_just_misses_the_margin_is_not_confirmed_among_many():
    assert count_misses(made_up(2 + NOISE), "direction") == (1, 1)
    assert count_misses(made_up(2 + NOISE, NOISE, 3 + NOISE), "direction") == (2, 1)


def test_the_statistics_agree_with_scipy():
    values = np.random.default_rng(0).normal(1, 2, 5)
    assert p_value(values) == pytest.approx(stats.ttest_1samp(values, 0).pvalue)
    assert judged(made_up(2 + NOISE)).effect_size[0] == pytest.approx(2 / stats.tstd(NOISE))


def test_where_no_method_differs_about_one_book_in_twenty_finds_anything():
    rng, planned = np.random.default_rng(0), comparisons(shots=[1]).comparison.unique()
    books = [outcomes({each: rng.normal(each.margin, 3, 5) for each in planned}) for _ in range(300)]
    wrong = [min(each.adjusted_p for each in book.values()) <= 0.05 for book in books]
    assert 0.01 < np.mean(wrong) < 0.09


def test_the_papers_differences_never_use_the_miscopied_row():
    assert Comparison("ataml-tcn-att", "knn", 9).paper.mean == pytest.approx(66.3 - 46.7)
    assert Comparison("random-tcn-att", "random-tcn", 7).paper.mean == pytest.approx(38.9 - 18.7)
    assert Comparison("random-tcn-att", "ulmfit", 1).paper.mean == pytest.approx(41.52 - 28.46)


def test_the_papers_difference_is_that_of_the_same_number_of_shots():
    assert Comparison("ataml-tcn-att", "maml-tcn-att", 3, k_shot=5).paper.mean == pytest.approx(76.5 - 74.1)


@pytest.mark.parametrize(
    ("alike_gap", "said"),
    [
        (-9, []),
        (9, ["At 1 shot it is contradicted as the paper compared it, but like with like it holds."]),
    ],
)
def test_a_sentence_says_when_like_with_like_comes_out_otherwise(alike_gap, said):
    as_in_paper, alike = Comparison("knn", "a"), Comparison("knn", "b")
    found = {as_in_paper: NOISE - 9, alike: NOISE + alike_gap}
    assert remarks(judge(comparisons([Claim("", "", "", (as_in_paper,), (alike,))], [1]), found.get)) == said


def test_the_rows_of_every_comparison_read_the_same_words():
    assert {spec.settings["max_tokens"] for spec in specs()} == {256}


def test_with_one_recipe_the_rows_are_fine_tuned_alike():
    names = "tune_steps", "tune_rate", "tune_head_rate", "hidden", "dropout", "scale"
    alike = [comparison for comparison in comparisons().comparison if comparison.same_recipe]
    runs = [spec for comparison in alike for side in comparison.specs() for spec in side]
    assert len({tuple(spec.settings[name] for name in names) for spec in runs}) == 1
