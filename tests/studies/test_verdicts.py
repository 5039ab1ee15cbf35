import numpy as np
import pytest
from scipy import stats

from fewshot_lib.experiments.statistics import p_value
from fewshot_lib.studies.claims import Claim, Comparison
from fewshot_lib.studies.verdicts import comparisons, judge, remarks, specs

NOISE = np.array([-1, -0.5, 0, 0.5, 1])  # A standard error of 0.354, and an interval of ± 0.98.


def verdict(*means, always=False, spread=1, **margins):
    found = {Comparison("knn", str(i), **margins): mean + spread * NOISE for i, mean in enumerate(means)}
    return judge(comparisons([Claim("", "", "", tuple(found), always=always)], [1]), found.get).iloc[0]


@pytest.mark.parametrize(
    ("means", "rules", "outcome"),
    [
        ([3.1], {}, "holds"),
        ([2.9], {}, "undecided"),  # Clear of zero, but neither beyond the margin nor wholly within it.
        ([2.0], {}, "no material difference"),
        ([-2.0], {}, "no material difference"),
        ([-2.9], {}, "undecided"),
        ([-3.1], {}, "contradicted"),
        ([-4], {"spread": 5}, "undecided"),
        ([0], {"spread": 4}, "undecided"),  # Finding no difference is not finding a tie.
        ([9, 0], {}, "in part"),
        ([9, -9], {}, "in part"),
        ([9, -9], {"always": True}, "contradicted"),
        ([9, 0], {"always": True}, "in part"),
        ([0, -9], {}, "contradicted"),
        ([0, 1], {}, "no material difference"),
        ([0, 2.9], {}, "undecided"),
        ([5], {"margin": 10}, "contradicted"),
        ([8], {"margin": 10}, "undecided"),
        ([12], {"margin": 10}, "holds"),
        ([-4], {"margin": 5, "alike": True}, "holds"),
        ([4.5], {"margin": 5, "alike": True}, "undecided"),
        ([-9], {"margin": 5, "alike": True}, "contradicted"),
        ([4], {"spread": 4}, "holds"),
        ([4, 0, 0], {"spread": 4}, "undecided"),  # What would hold alone does not as the best of three.
    ],
)
def test_the_rules_by_hand(means, rules, outcome):
    assert verdict(*means, **rules).verdict == outcome


def test_the_statistics_agree_with_scipy():
    values = np.random.default_rng(0).normal(1, 2, 5)
    assert p_value(values) == pytest.approx(stats.ttest_1samp(values, 0).pvalue)
    assert verdict(2).effect_size == pytest.approx(2 / stats.tstd(NOISE))


def test_where_no_method_differs_about_one_book_in_twenty_finds_anything():
    rng, planned = np.random.default_rng(0), comparisons(shots=[1])
    books = [judge(planned, lambda each: rng.normal(each.margin, 3, 5)) for _ in range(300)]
    wrong = [book.adjusted_p.min() <= 0.05 for book in books]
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
