"""Every family has the same search, and has the settings of its winner."""

import numpy as np
import pytest

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.studies import searches, tuning
from fewshot_lib.studies.published import measured
from fewshot_lib.studies.readings import settings_under


def winner_of(search):
    [place] = np.flatnonzero(tuning.trial_means([search]).best)
    return place


def each(some):
    return pytest.mark.parametrize("search", some, ids=lambda search: search.label)


@each((*searches.SEARCHES, searches.PRINTED_HYBRID_SEARCH))
def test_a_search_has_twenty_runs_on_meta_validation_that_read_the_same_words(search):
    specs = [spec for trial in search.trials for spec in search.specs(trial)]
    assert len({spec.key() for spec in specs}) == 20
    assert {(spec.study, spec.settings["max_tokens"]) for spec in specs} == {("validation", 256)}


@each((*searches.PRINTED_SEARCHES, *searches.SKIP_SEARCHES))
def test_a_further_reading_has_five_trials_and_takes_the_winner_with_one_stated_exception(search):
    means, taken = tuning.trial_means([search]), settings_under(search.reading, search.method)
    [place] = [i for i, trial in enumerate(search.trials) if trial.items() <= taken.items()]
    assert len(means) == 5 and search.fixed.items() <= taken.items()
    if search.label == "ATAML TCN (A), with a skip":
        assert 0 < means.score.max() - means.score[place] < 1
        assert search.trials[place].items() <= METHODS[search.method].method.model_dump().items()
    else:
        assert place == winner_of(search)


def test_the_hybrid_as_printed_has_none_of_our_additions():
    taken = settings_under(searches.PRINTED, "hybrid-protonet")
    assert (taken["standardise"], taken["plain_loss"], taken["head_rate"]) == (False, 0, taken["rate"])


def test_mamls_second_trial_comes_second_and_cannot_be_told_from_the_winner():
    means, shortfall = tuning.trial_means([searches.MAML_SEARCH]).score, tuning.mamls_shortfall()
    assert list(means.nlargest(2).index) == [0, 1]
    assert shortfall.mean == pytest.approx(means[0] - means[1]) and not shortfall.above_zero


@each((*searches.SEARCHES, searches.SIGNATURES_SEARCH))
def test_a_family_is_published_with_all_the_settings_of_its_winner_but_for_maml(search):
    """So its budget and its checks, too, are those that it was tuned with."""
    place = 1 if search is searches.MAML_SEARCH else winner_of(search)
    winner = search.specs(search.trials[place])[0]
    tested = make_spec(search.method, winner.corpus, Options(profile="full"))
    assert tested.settings | search.fixed == winner.settings
    assert search.fixed in ({}, searches.IN_16_BITS)


def test_the_best_mean_wins_a_tie_goes_to_the_earlier_and_a_divergence_loses(monkeypatch):
    means = np.ravel([[50] * 4, [99, 99, 99, 0], [60] * 4, [60.04] * 4, [80, 50, 50, 50]])
    scores = (Estimate(mean, 1) if mean else None for mean in means)
    monkeypatch.setattr(tuning, "score_and_record", lambda spec: (next(scores), None))
    assert winner_of(searches.ATAML_SEARCH) == 2


def test_the_larger_inner_step_is_taken_up_only_if_it_gains_a_point():
    usual, larger = (np.mean(measured(specs)) for specs in tuning.step_specs().values())
    assert (larger - usual > 1) == bool(METHODS["ataml-tcn-att"].method.per_label_step)
