from dataclasses import replace

import numpy as np
import pytest
from fewshot_lib.evidence.confounds import differs_in_adapting, differs_in_reading
from scipy import stats

from fewshot_lib.evidence.claims import CLAIMS, COMPARISONS, Claim, Comparison
from fewshot_lib.evidence.verdicts import judge
from fewshot_lib.experiments.statistics import p_value
from fewshot_lib.report.verdict_tables import show_verdicts

NOISE = np.array([-1, -0.5, 0, 0.5, 1])  # A standard error of 0.354, and an interval of ± 0.98.


def verdict(*means, always=False, **margins):
    found = {Comparison("knn", str(i), None, **margins): mean + NOISE for i, mean in enumerate(means)}
    return judge([Claim("", "", "", tuple(found), always)], found)[0]


@pytest.mark.parametrize(
    ("means", "rules", "outcome"),
    [
        ([1.0], {}, "holds"),
        ([0.95], {}, "undecided"),
        ([-1.0], {}, "contradicted"),
        ([9, 0], {}, "in part"),
        ([9, -9], {}, "in part"),
        ([9, -9], {"always": True}, "contradicted"),
        ([9, 0], {"always": True}, "in part"),
        ([0, -9], {}, "contradicted"),
        ([5], {"margin": 10}, "contradicted"),
        ([12], {"margin": 10}, "holds"),
        ([-4], {"margin": 5, "alike": True}, "holds"),
        ([4.5], {"margin": 5, "alike": True}, "undecided"),
        ([-6], {"margin": 5, "alike": True}, "contradicted"),
        ([0], {"margin": 0.5, "alike": True}, "undecided"),  # Finding no difference is not finding a tie.
        ([1.0, 0, 0], {}, "undecided"),  # What would hold alone does not as the best of three.
    ],
)
def test_the_rules_by_hand(means, rules, outcome):
    assert verdict(*means, **rules).outcome == outcome


def test_the_statistics_agree_with_scipy():
    values = np.random.default_rng(0).normal(1, 2, 5)
    assert p_value(values) == pytest.approx(stats.ttest_1samp(values, 0).pvalue)
    assert verdict(2).evidence[0].effect_size == pytest.approx(2 / stats.tstd(NOISE))


def test_where_no_method_differs_about_one_book_in_twenty_finds_anything():
    rng, comparisons = np.random.default_rng(0), [c for claim in CLAIMS for c in claim.comparisons]
    books = [judge(CLAIMS, {c: rng.normal(c.margin, 3, 5) for c in comparisons}) for _ in range(300)]
    wrong = [any(e.outcome != "undecided" for v in book for e in v.evidence) for book in books]
    assert 0.01 < np.mean(wrong) < 0.09


def test_the_papers_differences_never_use_the_miscopied_row():
    assert Comparison("ataml-tcn-att", "knn", 9).paper == pytest.approx(66.3 - 46.7)
    assert Comparison("random-tcn-att", "random-tcn", 7).paper == pytest.approx(38.9 - 18.7)
    assert Comparison("random-tcn-att", "ulmfit", 1).paper == pytest.approx(41.52 - 28.46)


@pytest.mark.parametrize(("printed", "marked"), [(8, False), (0, True), (-8, True)])
def test_a_verdict_is_marked_when_the_equations_as_printed_disagree(printed, marked):
    twinned, alone = Comparison("knn", "a", None), Comparison("knn", "b", None)
    found = {twinned: 9 + NOISE, alone: 9 + NOISE, replace(twinned, printed=True): printed + NOISE}
    [judged] = judge([Claim("It works", "", "", (twinned, alone))], found)
    assert (judged.outcome, judged.depends_on_rescaling) == ("holds", marked)
    assert judged.evidence[0].as_printed.gap.mean == pytest.approx(printed)
    assert judged.evidence[1].as_printed is None


def test_a_marked_verdict_says_what_was_not_tested_without_the_rescaling():
    page = show_verdicts("minireuters").data
    assert "Without our rescaling, 2 hold and 2 were not tested." in page
    assert "Pretraining across tasks hurts (§4.4)</td>" in page


def test_no_comparison_sets_a_network_as_printed_against_a_rescaled_one():
    for comparison in COMPARISONS:
        scales = {spec.settings.get("scale") for side in comparison.specs() for spec in side} - {None}
        assert scales == {0} if comparison.printed else scales <= {3}


def test_a_verdict_says_where_its_rows_differ_in_a_second_thing():
    assert [claim.says for claim in CLAIMS if differs_in_reading(claim)] == [
        "ATAML beats the classic baselines",
        "ATAML beats Doc2Vec and Doc2VecC",
    ]
    assert [claim.says for claim in CLAIMS if differs_in_adapting(claim)] == [
        "Meta-learning beats random and pretrained starts",
        "TAML collapses without attention",
    ]
    assert show_verdicts("baselines").data.count("reads 64 words of a story") == 2
    assert show_verdicts("minireuters").data.count("fine-tuned in all its weights") == 1
