"""What the chapter on tuning says of its last two suspects is in the records."""

from itertools import pairwise

import pytest

from fewshot_lib.studies import suspects
from fewshot_lib.studies.published import published
from fewshot_lib.studies.suspects import AS_PUBLISHED, MAMLS_RATES, TRAINED_AS_TESTED


def curve(suspect, change):
    return published(suspect.run(change)).curve


def test_no_trial_sees_meta_test():
    assert {spec.study for spec in suspects.specs()} == {"validation"}


def test_trained_as_tested_has_the_steps_and_the_words_of_the_test():
    settings = TRAINED_AS_TESTED.run("both").settings
    assert settings["inner_steps"] == settings["test_steps"] and settings["train_tokens"] is None


def test_reading_all_words_lowers_both_the_loss_and_the_score():
    usual, whole = (curve(TRAINED_AS_TESTED, change)[-1] for change in (AS_PUBLISHED, "all words"))
    assert whole["loss"] < usual["loss"] and TRAINED_AS_TESTED.gain("all words").below_zero


@pytest.mark.parametrize("change", ["all steps", "both"])
def test_with_all_the_steps_meta_training_fails(change):
    first, *later = (check["validation"] for check in curve(TRAINED_AS_TESTED, change))
    assert max(later) < first + 3 and TRAINED_AS_TESTED.gain(change).high < -20


@pytest.mark.parametrize("change", MAMLS_RATES.changes)
def test_at_any_of_the_rates_mamls_loss_falls_and_its_score_does_not_rise(change):
    first, *later = curve(MAMLS_RATES, change)
    assert all(after["loss"] < before["loss"] for before, after in pairwise(later))
    assert later[-1]["validation"] < first["validation"]


def test_both_of_mamls_other_rates_together_gain_a_little():
    gain = MAMLS_RATES.gain("both")
    assert gain.above_zero and gain.mean < 3
