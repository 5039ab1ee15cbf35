"""What the README, the landing page and the chapters on the verdicts say in words is in the records."""

import re
from itertools import product
from pathlib import Path

import nbformat
import numpy as np
import pytest

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import published_files, read_record
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.studies import edition, hybrid, other_splits, ranks, scores, thresholds
from fewshot_lib.studies.claims import (
    ATAML,
    ATAML_START,
    MAML,
    MAML_START,
    MATERIAL,
    PRETRAINED,
    RANDOM,
    SKIP_ATAML,
    SUPERVISED,
    TAML,
    Comparison,
)
from fewshot_lib.studies.full_tables import STAND_INS, answers_changed, gaps_by_setting, hybrid_corpora
from fewshot_lib.studies.paper import TABLES, WORD_COUNTS, five_way_figure
from fewshot_lib.studies.provenance import count_unimproved
from fewshot_lib.studies.published import SHOTS, full_spec, measured, published, published_gap
from fewshot_lib.studies.replicates import (
    HEADLINE,
    REPLICATES,
    levels,
    over_replicates,
    replicate_specs,
    replicated_gap,
)
from fewshot_lib.studies.robustness import (
    FLOOR,
    ROWS,
    STOPPED_IN_A_DIP,
    curves,
    gain,
    gains_without_early_stop,
    maml_to_the_end,
)
from fewshot_lib.studies.searches import CORPORA, DRAWN, PRINTED, PRINTED_SEARCHES, READINGS, SKIP
from fewshot_lib.studies.starts import COLUMNS, Arm
from fewshot_lib.studies.verdicts import verdicts

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
_, LEAD, NUMBERED, *_ = README.split("\n\n")
FINDINGS = NUMBERED.splitlines()
LSTM = "ataml-lstm-att"


def full_table(number):
    layout, options = TABLES[number], Options(profile="full")
    return scores.scores(layout, options, [published(spec) for spec in scores.table_specs(layout, options)])


@pytest.fixture(scope="module")
def judged():
    return verdicts()


def test_the_readme_and_the_landing_page_lead_with_the_same_short_sentences():
    home = nbformat.read(ROOT / "book" / "index.ipynb", 4).cells[0].source
    assert home.split("\n\n")[1:3] == [LEAD, NUMBERED]
    assert len(FINDINGS) <= 5
    for sentence in LEAD.strip("*"), *(re.sub(r"^\d\. ", "", each) for each in FINDINGS):
        assert len(sentence.split()) <= 25 and sentence.count(".") == 1


@pytest.mark.parametrize("reading", READINGS)
def test_no_lead_of_atamls_has_the_papers_size(reading):
    judged = verdicts(reading=reading)
    assert "reaches its published score here, but not its published lead over simpler methods" in LEAD
    leads = [row for row in judged.itertuples() if row.comparison.first == ATAML and not row.comparison.alike]
    large = [row for row in leads if row.comparison.paper and row.comparison.paper.mean > MATERIAL]
    assert "reproduced" not in {row.size_outcome for row in large}
    assert {row.size_outcome for row in large if row.k_shot == 1} == {"not reproduced"}


def test_the_readmes_table():
    assert f"intervals over {len(REPLICATES)} splits" in README
    for method in HEADLINE:
        cells = [METHODS[method].label]
        for k_shot in SHOTS:
            cells += [estimate(levels(method, k_shot=k_shot)), five_way_figure(method, k_shot) or ""]
        assert f"| {' | '.join(map(str, cells))} |".replace("|  |", "| |") in README
    one, five = (estimate(levels(ATAML, k_shot, SKIP)) for k_shot in SHOTS)
    assert f"| ATAML TCN (A), with a skip | {one} | | {five} | |" in README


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


def test_a_meta_learned_start_helps_at_one_shot_and_not_at_five(judged):
    claim = judged.query("says == 'Meta-learning beats random and pretrained starts'")
    alike = claim[claim.like_with_like].groupby("k_shot").direction_verdict.first()
    assert list(alike) == ["holds", "falls short"]
    one, five = (rows for _, rows in claim[~claim.like_with_like].groupby("k_shot"))
    assert all(gap.mean > 0 for gap in one.gap) and one.direction_fragile.all()
    outcomes = {(row.comparison.first, row.direction_outcome) for row in one.itertuples()}
    assert outcomes == {(ATAML, "undecided"), (MAML, "holds")}
    assert all(gap.below_zero for gap in five.gap)


def test_at_five_shots_the_inner_loops_cost_points():
    assert replicated_gap(ATAML_START, ATAML, k_shot=5).above_zero
    assert replicated_gap(MAML_START, MAML, k_shot=5).above_zero


def test_in_single_runs_atamls_start_leads_the_supervised_one_on_the_stand_ins_only():
    assert "on Reuters news; on Stack Exchange, ATAML's leads in most single runs" in FINDINGS[3]
    leads = []
    for column in COLUMNS:
        gap = published_gap(*(Arm(start, "all weights").spec(*column) for start in ("ATAML", "supervised")))
        if gap.above_zero:
            leads.append(column)
    assert [corpus in STAND_INS for corpus, *_ in leads] == [True] * 3  # Of their four columns.


def test_both_further_readings_more_than_double_the_lead_and_harm_the_rival():
    drawn, printed, skip = (replicated_gap(ATAML, RANDOM, reading=each).mean for each in READINGS)
    paper = Comparison(ATAML, RANDOM, 3).paper.mean
    assert f"by {drawn:.0f}, {printed:.0f} or {skip:.0f} points" in FINDINGS[0]
    assert f"more where that rival weakens; the paper has {paper:.0f}." in FINDINGS[0]
    assert min(printed, skip) > 2 * drawn and 0.4 < printed / paper < 0.6
    assert gain(RANDOM, PRINTED).below_zero and gain(RANDOM, SKIP).below_zero


def test_with_a_skip_ataml_passes_word_counts_and_attention_helps():
    attention = replicated_gap(ATAML, TAML, 5, SKIP)
    assert f"ATAML passes counting words and attention adds {attention.mean:.0f} points" in FINDINGS[2]
    assert attention.above_zero
    assert all(replicated_gap(ATAML, rival, 5, SKIP).above_zero for rival in (*WORD_COUNTS, RANDOM))
    assert not any(replicated_gap(ATAML, rival, 1, SKIP).below_zero for rival in (*WORD_COUNTS, LSTM))


@pytest.mark.parametrize("reading", READINGS)
def test_no_reading_puts_ataml_clearly_ahead_of_maml(reading):
    assert "no build clearly beats MAML" in FINDINGS[2]
    assert not any(replicated_gap(ATAML, MAML, k_shot, reading).above_zero for k_shot in SHOTS)


def test_with_a_skip_phrases_help_and_mamls_lead_has_the_papers_size_at_one_shot():
    judged = verdicts(reading=SKIP).query("k_shot == 1")
    assert set(judged[judged.says == "Phrases beat single words"].direction_verdict) == {"holds"}
    [own] = [
        row for row in judged.itertuples() if row.comparison == Comparison(MAML, RANDOM, 3, reading=SKIP)
    ]
    assert own.size_outcome == "reproduced"


def test_only_with_a_skip_is_ataml_above_mean_word_vectors_in_every_setting():
    with_skip = gaps_by_setting(SKIP_ATAML, "mean-vectors", ("minireuters", *STAND_INS)).values()
    assert [gap.above_zero for gap in with_skip] == [True] * 12
    assert sum(gap.below_zero for gap in gaps_by_setting(ATAML, "mean-vectors", STAND_INS).values()) > 4


@pytest.mark.parametrize("corpus", CORPORA)
def test_meta_training_halves_the_rank_unless_there_is_a_skip(corpus):
    words, untrained = (ranks.rank(each, corpus) for each in (ranks.WORD_VECTORS, "untrained TCN"))
    drawn, printed, skip = (ranks.rank(f"ATAML, {reading}", corpus) for reading in READINGS)
    assert max(drawn, printed) < 0.55 * untrained < 0.55 * words
    assert 0.75 < skip / words < 1.25


def test_on_the_single_label_stand_in_ataml_with_a_skip_gains_nothing_from_training():
    record = published(full_spec(SKIP_ATAML, STAND_INS[0], k_shot=5))
    assert record.never_improved and record.facts["best_step"] <= 80


@pytest.mark.parametrize("k_shot", SHOTS)
def test_ataml_with_a_skip_has_levelled_off_and_maml_as_printed_has_not(k_shot):
    def last_gain(method, reading):
        checks = curves([method]).groupby(["k_shot", "reading"]).get_group((k_shot, reading))
        return checks.groupby("step").score.mean().diff().iloc[-1]

    assert last_gain(ATAML, SKIP) < 1 < last_gain(MAML, PRINTED)


def test_only_two_rows_as_printed_score_below_mean_word_vectors():
    gaps = {case: replicated_gap(case[0], FLOOR, *case[1:]) for case in product(ROWS, SHOTS, READINGS)}
    below = {case: gap.below_zero for case, gap in gaps.items() if gap.mean < 0}
    assert below == {(RANDOM, 1, PRINTED): True, (MAML, 5, PRINTED): False}
    assert five_way_figure(RANDOM, 1) < np.mean(levels(RANDOM, 1, PRINTED))


def test_the_hybrid_trails_plain_prototypes_and_depends_on_the_order_of_the_labels():
    gaps = gaps_by_setting("hybrid-protonet", "protonet", hybrid_corpora()).values()
    assert "With one label a text, a second paper's hybrid network trails plain prototypes" in FINDINGS[4]
    assert all(gap.below_zero for gap in gaps)
    changed = answers_changed("hybrid-protonet")
    assert f"changes {min(changed):.0f} to {max(changed):.0f}% of its answers" in FINDINGS[4]


@pytest.mark.parametrize("k_shot", SHOTS)
def test_our_ulmfit_is_well_above_chance_but_below_mean_word_vectors(judged, k_shot):
    runs = [full_spec(each, STAND_INS[0], k_shot=k_shot) for each in ("constant", "ulmfit", "mean-vectors")]
    chance, ulmfit, vectors = map(np.mean, measured(runs))
    assert ulmfit - chance > vectors - ulmfit > MATERIAL
    [row] = judged[judged.says.str.contains("ULMFiT") & (judged.k_shot == k_shot)].itertuples()
    assert row.direction_verdict == "holds" and len(row.gaps) == 5


def test_only_two_searches_one_pair_and_the_prompts_are_scored_in_16_bits():
    assert "The networks are tested in 32 bits" in README
    specs = [spec for part in edition.PARTS.values() for spec in part()]
    in_16_bits = [spec for spec in specs if spec.settings.get("arithmetic") == "bfloat16"]
    trials = [spec for spec in in_16_bits if spec.study == "validation" and spec.method != "prompt"]
    assert len({spec.method for spec in trials}) == 2
    others = [spec for spec in in_16_bits if spec.study == "scores" and spec.method != "prompt"]
    assert others == other_splits.starts_in_16_bits()


def test_many_corrected_p_values_lie_close_to_the_level(judged):
    assert judged.drop_duplicates("comparison").adjusted_p.between(0.04, 0.06).sum() >= 10


@pytest.mark.parametrize("k_shot", SHOTS)
def test_ordinary_training_and_word_counts_keep_up(k_shot):
    assert replicated_gap(SUPERVISED, ATAML_START, k_shot=k_shot).low > -MATERIAL
    assert replicated_gap("knn", ATAML, k_shot=k_shot).above_zero


@pytest.mark.parametrize("reading", READINGS)
def test_no_reading_puts_ataml_materially_ahead_of_the_supervised_start(reading):
    assert all(replicated_gap(ATAML, SUPERVISED, k_shot, reading).high < MATERIAL for k_shot in SHOTS)


def test_at_one_shot_a_supervised_start_is_ahead_of_atamls():
    assert replicated_gap(SUPERVISED, ATAML_START).above_zero


@pytest.mark.parametrize("k_shot", SHOTS)
def test_ataml_with_an_lstm_cannot_be_told_from_knn(k_shot):
    found = replicated_gap("ataml-lstm-att", "knn", k_shot=k_shot)
    assert found.low < 0 < found.high


def test_attention_helps_on_some_other_tasks():
    assert scores.gaps(full_table(4), (MAML, "maml-tcn")).set_index("task").gap["10-way 5-shot"].above_zero


def test_the_study_of_thresholds_gives_the_first_replicates_scores_again():
    assert "A run repeats exactly on one machine." in README
    for spec in (run for label, run in thresholds.runs().items() if "untuned" not in label):
        [first], [again] = (measured([run], "micro_f1") for run in (full_spec(spec.method), spec))
        assert np.mean(again) == pytest.approx(np.mean(first), abs=0.001), spec


def test_a_table_names_the_cells_that_never_beat_their_first_weights():
    assert "MAML TCN (A) at 5-way 5-shot and 10-way 5-shot" in full_table(1).attrs["notes"]
    assert "ATAML" not in full_table(3).attrs["notes"].partition("the untrained weights")[2].partition(".")[0]


def test_attention_brings_no_gain_that_matters(judged):
    assert "counting words outscores ATAML, and attention brings no gain that matters" in FINDINGS[1]
    assert max(gap.high for gap in judged[judged.says == "Attention always helps"].gap) < MATERIAL


def test_the_two_prototypical_networks_differ_only_in_the_classifier():
    plain, hybrid = (METHODS[name].method.model_dump() for name in ("protonet", "hybrid-protonet"))
    assert plain.items() < hybrid.items()


@pytest.mark.parametrize("k_shot", SHOTS)
def test_the_hybrid_comes_close_with_our_additions_and_stays_far_below_without(k_shot):
    assert hybrid.over_plain(DRAWN, k_shot).low > -MATERIAL
    assert hybrid.over_plain(PRINTED, k_shot).high < -2 * MATERIAL


def test_with_several_labels_the_hybrid_is_ahead_at_five_shots():
    assert published_gap(full_spec("hybrid-protonet", k_shot=5), full_spec("protonet", k_shot=5)).above_zero


def test_plain_prototypes_are_above_mean_word_vectors_and_one_length_helps_them():
    assert all(
        gap.low > MATERIAL for gap in gaps_by_setting("protonet", "mean-vectors", hybrid_corpora()).values()
    )
    assert all(gain.above_zero for gain in hybrid.gains_from_one_length())


def test_the_pretrained_start_often_stops_early():
    specs = [spec for k_shot in SHOTS for spec in replicate_specs(PRETRAINED, k_shot=k_shot)]
    steps = [published(spec).facts["best_step"] for spec in specs]
    assert np.mean(np.array(steps) <= 40) >= 0.5


def test_at_five_shots_maml_never_beats_its_first_weights_in_two_splits():
    assert count_unimproved(replicate_specs(MAML, k_shot=5)) == 2
    assert count_unimproved(replicate_specs(MAML, STOPPED_IN_A_DIP, k_shot=5)) == 2


def test_with_no_early_stop_in_those_splits_maml_is_still_behind_the_random_start():
    assert all(published(spec).curve[-1]["step"] == spec.settings["steps"] for spec in maml_to_the_end())
    assert gains_without_early_stop()[0].mean == 0
    others = tuple(each for each in REPLICATES if each not in STOPPED_IN_A_DIP)
    maml = maml_to_the_end() + replicate_specs(MAML, others, k_shot=5)
    assert over_replicates(maml, replicate_specs(RANDOM, STOPPED_IN_A_DIP + others, k_shot=5)).below_zero


def test_no_published_run_has_the_weights_of_step_zero():
    assert min(read_record(path).facts.get("best_step", 1) for path in published_files()) > 0


def test_at_five_shots_ataml_with_an_lstm_is_level_with_the_fine_tuned_tcn():
    found = replicated_gap("ataml-lstm-att", RANDOM, k_shot=5)
    assert found.low > -MATERIAL and found.high < MATERIAL


def test_with_ten_labels_the_random_start_falls_far_behind():
    runs = (Arm(start, "all weights").spec("minireuters", 10, 5) for start in ("ATAML", "random"))
    assert published_gap(*runs).low > 10


def test_without_the_rescaling_the_random_start_loses_more_than_ataml_and_taml():
    for method in ATAML, TAML:
        assert gain(RANDOM, PRINTED).mean < gain(method, PRINTED).mean < 0


def test_taml_does_not_collapse_without_the_rescaling():
    assert abs(replicated_gap(ATAML, TAML, reading=PRINTED).mean) < MATERIAL
    [search] = [each for each in PRINTED_SEARCHES if each.method == TAML]
    assert np.ptp([np.mean(measured(search.specs(trial))) for trial in search.trials]) < MATERIAL
