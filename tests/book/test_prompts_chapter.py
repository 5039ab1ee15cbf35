"""The records support the fixed words of the chapter on prompts."""

import pytest

from fewshot_lib.figures.run_page import run_page
from fewshot_lib.methods.prompt import Prompt
from fewshot_lib.studies import prompts
from fewshot_lib.studies.leaderboard import ALL, ROWS
from fewshot_lib.studies.prompts import LARGE, SMALL, effect, gap, score
from fewshot_lib.studies.published import SHOTS, published_gap
from fewshot_lib.studies.tuning import trial_means

PROTOTYPES = "prototypes + names"


def test_the_default_prompt_won_the_search_and_instructions_did_worst():
    trials = trial_means([prompts.SEARCH]).sort_values("score")
    assert trials.trial[trials.best].item() == Prompt().model_dump(include={"wording", "calibrate"})
    assert {trial["wording"] for trial in trials.trial[:2]} == {"listed", "question"}


def test_it_learns_from_the_requests_and_leans_on_the_reviews_names():
    accuracy = prompts.variations().query("measure == 'accuracy'").set_index(["variation", "corpus"]).value
    assert accuracy["meaningless labels", "HWU64"].low > 60 and effect("shuffled labels", "HWU64").high < -20
    assert effect("meaningless labels", "CR").below_zero and not effect("shuffled labels", "CR").below_zero
    assert accuracy["no examples", "CR"].mean < 60


@pytest.mark.parametrize("corpus", prompts.PROBED)
def test_grouping_hurts_and_another_random_order_does_not(corpus):
    assert effect("grouped by label", corpus).below_zero
    assert effect("another order", corpus).low < 0 < effect("another order", corpus).high


@pytest.mark.parametrize("k_shot", SHOTS)
def test_an_encoder_wins_on_subjects_and_the_right_one_is_level_on_sentiment(k_shot):
    for kind in "topics", "intents":
        for rival in "classifier", PROTOTYPES:
            assert all(gap(rival, other, kind, k_shot).above_zero for other in (LARGE, "ATAML"))
    for kind, guessing in ("CR", 50), ("SST-5", 20):
        level = gap(LARGE, "classifier", kind, k_shot)
        assert gap(LARGE, PROTOTYPES, kind, k_shot).above_zero and level.low < 0 < level.high
        assert score("ATAML", kind, k_shot).mean < guessing + 6


def test_more_shots_help_it_on_intents_and_not_on_topics():
    assert score(LARGE, "intents", 5).mean > score(LARGE, "intents", 1).mean
    assert score(LARGE, "topics", 5).mean < score(LARGE, "topics", 1).mean


def test_on_the_newsgroups_calibration_brings_it_up_to_mean_word_vectors():
    means = prompts.newsgroups().set_index("label").score.map(lambda each: each.mean)
    assert means["prompt, as chosen"] < means["mean word vectors"] - 5
    assert means["prompt, calibrated"] == pytest.approx(means["mean word vectors"], abs=3)


def test_the_smaller_model_is_below_mean_word_vectors_on_two_benchmarks():
    [floor] = (entry for entry in ROWS if entry.method == "mean-vectors")
    rivals = prompts.RIVALS[SMALL], floor
    gaps = {corpus: published_gap(*(prompts._run(each, corpus, 1) for each in rivals)) for corpus in ALL}
    assert {corpus for corpus, found in gaps.items() if found.mean < 0} == {"hwu64", "20news"}


def test_the_larger_model_is_better_and_the_slowest():
    assert all(gap(LARGE, SMALL, kind, 1).above_zero for kind in prompts.KINDS)
    costs = prompts.costs()
    assert set(costs.label[costs.groupby("group").seconds.idxmax()]) == {LARGE}


def test_each_rivals_run_has_a_page_that_names_its_settings():
    records = prompts.side_by_side().groupby("label").records.first()
    pages = {label: run_page(own[0]) for label, own in records.items()}
    assert "SmolLM2-135M" in pages[SMALL] and "sentence_encoder" in pages["classifier"]
