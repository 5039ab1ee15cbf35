"""What the README, the landing page and the chapters on the verdicts say in words is in the records."""

import re
from pathlib import Path

import nbformat
import numpy as np
import pytest

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.studies import scores, thresholds
from fewshot_lib.studies.claims import (
    ATAML,
    ATAML_START,
    MAML,
    MAML_START,
    MATERIAL,
    PRETRAINED,
    RANDOM,
    TAML,
    Comparison,
)
from fewshot_lib.studies.paper import TABLES, five_way_figure
from fewshot_lib.studies.published import SHOTS, measured, published, published_gap
from fewshot_lib.studies.replicates import HEADLINE, levels, replicate_specs
from fewshot_lib.studies.rescaling import gain, replicated_gap
from fewshot_lib.studies.starts import Arm
from fewshot_lib.studies.tuning import PRINTED_SEARCHES
from fewshot_lib.studies.verdicts import verdicts

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
FINDINGS = re.findall(r"^\d\. .+$", README, re.MULTILINE)
SUPERVISED = "supervised-tcn-att"


def full_table(number):
    layout, options = TABLES[number], Options(profile="full")
    return scores.scores(layout, options, [published(spec) for spec in scores.table_specs(layout, options)])


def test_the_readme_and_the_landing_page_have_the_same_five_findings():
    assert len(FINDINGS) == 5
    assert "\n".join(FINDINGS) in nbformat.read(ROOT / "book" / "index.ipynb", 4).cells[0].source


def test_the_readmes_table():
    for method in HEADLINE:
        cells = [METHODS[method].label]
        for k_shot in SHOTS:
            cells += [estimate(levels(method, k_shot=k_shot)), five_way_figure(method, k_shot) or ""]
        assert f"| {' | '.join(map(str, cells))} |".replace("|  |", "| |") in README


def test_ataml_is_at_or_above_every_cell_of_table_3():
    cells = [cell for cell in full_table(3).itertuples() if cell.method == ATAML]
    assert [cell.score.mean >= cell.paper for cell in cells] == [True] * 8


@pytest.mark.parametrize("k_shot", SHOTS)
def test_ataml_scores_about_what_the_papers_does_and_its_rivals_score_more(k_shot):
    def over_the_paper(method):
        return np.mean(levels(method, k_shot=k_shot)) - five_way_figure(method, k_shot)

    assert abs(over_the_paper(ATAML)) < 1
    assert over_the_paper(MAML) > 5
    assert all(over_the_paper(rival) > 15 for rival in (RANDOM, PRETRAINED, "knn"))


def test_a_meta_learned_start_helps_at_one_shot_and_not_at_five():
    assert f"beat random ones by {replicated_gap(ATAML_START, RANDOM).mean:.0f} points" in FINDINGS[1]
    claim = verdicts().query("says == 'Meta-learning beats random and pretrained starts'")
    alike = claim[claim.like_with_like].groupby("k_shot").verdict.first()
    assert list(alike) == ["holds", "no material difference"]
    one, five = (rows for _, rows in claim[~claim.like_with_like].groupby("k_shot"))
    assert all(each.gap.mean > 0 and each.outcome == "undecided" for each in one.itertuples())
    assert all(gap.below_zero for gap in five.gap)


def test_at_five_shots_the_inner_loops_cost_points():
    cost = replicated_gap(ATAML_START, ATAML, k_shot=5)
    assert f"would score about {cost.mean:.0f} points more" in FINDINGS[2]
    assert cost.above_zero and replicated_gap(MAML_START, MAML, k_shot=5).above_zero


@pytest.mark.parametrize("k_shot", SHOTS)
def test_ordinary_training_and_word_counts_keep_up(k_shot):
    assert replicated_gap(SUPERVISED, ATAML_START, k_shot=k_shot).low > -MATERIAL
    assert replicated_gap("knn", ATAML, k_shot=k_shot).above_zero


def test_at_one_shot_a_supervised_start_is_ahead_of_atamls():
    assert replicated_gap(SUPERVISED, ATAML_START).above_zero


@pytest.mark.parametrize("k_shot", SHOTS)
def test_ataml_with_an_lstm_cannot_be_told_from_knn(k_shot):
    found = replicated_gap("ataml-lstm-att", "knn", k_shot=k_shot)
    assert found.low < 0 < found.high


def test_attention_helps_on_some_other_tasks():
    assert scores.gaps(full_table(4), (MAML, "maml-tcn")).set_index("task").gap["10-way 5-shot"].low > 1


def test_a_run_that_was_made_twice_moved_only_if_its_processor_was_another():
    assert "A run repeats exactly on one machine." in README
    runs = thresholds.repeats()
    assert list(runs.other_processor | np.isclose(runs.moved, 0)) == [True] * 6


def test_a_table_names_the_cells_that_kept_their_first_weights():
    assert "MAML TCN (A) at 5-way 5-shot and 10-way 5-shot" in full_table(1).attrs["notes"]
    assert "ATAML" not in full_table(3).attrs["notes"].partition("first weights")[2].partition(".")[0]


def test_neither_attention_nor_the_hybrids_classifier_gains_a_point():
    for claim in "Attention always helps", "The non-linear classifier improves on prototypes":
        assert max(row.gap.mean for row in verdicts().itertuples() if row.says == claim) < 1


def test_the_two_prototypical_networks_differ_only_in_the_classifier():
    plain, hybrid = (METHODS[name].method.model_dump() for name in ("protonet", "hybrid-protonet"))
    assert plain.items() < hybrid.items()


def test_the_pretrained_start_often_stops_early():
    specs = [spec for k_shot in SHOTS for spec in replicate_specs(PRETRAINED, k_shot=k_shot)]
    steps = [published(spec).facts["best_step"] for spec in specs]
    assert min(steps) == 0
    assert np.median(steps) <= 40


def test_at_five_shots_maml_is_left_untrained_in_three_splits():
    records = [published(spec) for spec in replicate_specs(MAML, k_shot=5)]
    untrained = [record for record in records if record.facts["best_step"] == 0]
    assert [record.curve[-1]["step"] < record.spec.settings["steps"] for record in untrained] == [True] * 3


def test_at_five_shots_ataml_with_an_lstm_is_level_with_the_fine_tuned_tcn():
    found = replicated_gap("ataml-lstm-att", RANDOM, k_shot=5)
    assert found.low > -MATERIAL and found.high < MATERIAL


def test_with_ten_labels_the_random_start_falls_far_behind():
    runs = (Arm(start, "all weights").spec("minireuters", 10, 5) for start in ("ATAML", "random"))
    assert published_gap(*runs).low > 10


def test_the_rescaling_helps_the_random_start_about_twice_as_much():
    for method in ATAML, TAML:
        assert gain(method).above_zero
        assert 1.5 < gain(RANDOM).mean / gain(method).mean < 2.5
    as_printed = replicated_gap(ATAML, RANDOM, rescaled=False).mean
    assert 1.5 < as_printed / replicated_gap(ATAML, RANDOM).mean < 2.5
    assert 0.4 < as_printed / Comparison(ATAML, RANDOM, 3).paper.mean < 0.6


def test_taml_does_not_collapse_without_the_rescaling():
    assert abs(replicated_gap(ATAML, TAML, rescaled=False).mean) < MATERIAL
    [search] = [each for each in PRINTED_SEARCHES if each.method == TAML]
    assert np.ptp([np.mean(measured(search.specs(trial))) for trial in search.trials]) < MATERIAL
