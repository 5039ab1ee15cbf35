"""The new splits are new, they change no setting, and what the book says of them is in the records."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewshot_lib.data.corpora import load_manifest
from fewshot_lib.figures.intervals import draw_forest
from fewshot_lib.studies import other_splits
from fewshot_lib.studies.answers import Difference
from fewshot_lib.studies.claims import ATAML, ATAML_START, MAML, RANDOM, SUPERVISED, TAML, Comparison
from fewshot_lib.studies.other_splits import ALL, FIRST, NEW, NEW_SPLITS, STAND_IN, gap_on
from fewshot_lib.studies.provenance import count_unimproved
from fewshot_lib.studies.published import SHOTS, full_spec, published
from fewshot_lib.studies.replicates import REPLICATES, replicate_specs, replicated_gap
from fewshot_lib.studies.searches import DRAWN, SKIP

ROOT = Path(__file__).parents[2]
README, CHAPTER = ((ROOT / name).read_text("utf-8") for name in ("README.md", "book/splits.ipynb"))


@pytest.fixture(scope="module")
def judged():
    return other_splits.judge_sets()


def test_each_split_has_its_own_test_topics_and_none_that_was_tuned_on():
    labels = [load_manifest(corpus).labels for corpus, _ in REPLICATES + NEW_SPLITS]
    assert len({frozenset(each["test"]) for each in labels}) == 10
    assert all(set(labels[0]["validation"]).isdisjoint(each["test"]) for each in labels)
    seen, new = ({topic for each in own for topic in each["test"]} for own in (labels[:5], labels[5:]))
    assert f"Of their {len(new)} test topics, {len(new & seen)} were tested on before" in CHAPTER


def test_a_run_on_a_new_split_has_the_settings_of_the_first_five():
    new = [spec for spec in other_splits.specs() if (spec.corpus, spec.seed) in NEW_SPLITS]
    assert len({spec.key() for spec in new}) == 100  # Ten rows, at two numbers of shots, on five splits.
    for spec in new:
        first = replicate_specs(spec.method, reading=SKIP if spec.settings.get("skip") else DRAWN)[0]
        assert spec.settings == first.settings


def test_the_first_five_are_the_verdicts_gaps_and_all_ten_are_the_mean_of_both_sets(judged):
    for each in other_splits.MAIN:
        which = each.first, each.second, each.k_shot, each.reading
        first, new, both = (gap_on(judged, splits, *which) for splits in (FIRST, NEW, ALL))
        assert first == replicated_gap(*which)
        assert both.mean == pytest.approx((first.mean + new.mean) / 2)


def test_counting_by_hand():
    given = {
        "kept": [(5, "reproduced", "holds"), (6, "reproduced", "holds")],
        "blurred": [(4, "no figure", "holds"), (2, "no figure", "undecided")],
        "reversed": [(-4, "not reproduced", "contradicted"), (4, "undecided", "holds")],
    }
    rows = [
        (says, 1, splits, Difference(gap), *answers)
        for says, both in given.items()
        for splits, (gap, *answers) in zip((FIRST, NEW), both, strict=True)
    ]
    made_up = pd.DataFrame(rows, columns="says k_shot splits gap size_outcome direction_outcome".split())
    assert sorted(other_splits.moves(made_up)) == [1, 2, 8]
    assert other_splits.count_same(made_up, "size") == (1, 2)
    assert other_splits.count_same(made_up, "direction") == (1, 3)
    assert other_splits.count_reversed(made_up) == 1
    assert set(other_splits.changed_directions(made_up).pair) == {"blurred, 1 shot", "reversed, 1 shot"}


@pytest.mark.parametrize("narrow", [False, True])
def test_the_figure_has_an_interval_for_every_gap(judged, narrow):
    figure = draw_forest(judged, narrow, judged.splits)
    assert sum(len(ax.containers) for ax in figure.axes) == 2 * len(judged)  # Each has its shading too.


def test_the_gaps_come_back_and_no_outcome_changes_sides(judged):
    moves = other_splits.moves(judged)
    assert len(moves) == 20 and f"twenty main gaps move by {np.mean(moves):.1f} points on average" in README
    assert other_splits.count_reversed(judged) == 0
    assert "reproduced" not in set(judged.size_outcome)


def test_what_ten_splits_decide(judged):
    directions = other_splits.side_by_side(judged, "direction_outcome")
    over_random = directions.loc[f"{Comparison(ATAML, RANDOM).label}, {DRAWN}", 1]
    assert (over_random[FIRST], over_random[ALL]) == ("undecided", "holds")
    assert all(gap_on(judged, ALL, ATAML, MAML, k_shot).mean < 0 for k_shot in SHOTS)
    assert all(gap_on(judged, ALL, ATAML, rival, 5, SKIP).low > 3 for rival in (TAML, "knn"))
    assert round(gap_on(judged, ALL, ATAML, TAML, 1, SKIP).mean) == 3
    assert all(gap_on(judged, splits, ATAML_START, SUPERVISED).below_zero for splits in (NEW, ALL))


def test_at_five_shots_the_supervised_start_gains_nothing_in_two_new_splits():
    assert count_unimproved(replicate_specs(SUPERVISED, NEW_SPLITS, k_shot=5)) == 2


def test_on_the_stand_in_atamls_start_beats_a_random_one_but_not_clearly_the_supervised_one(judged):
    assert "in most single runs, but not clearly over five splits" in README
    assert gap_on(judged, STAND_IN, ATAML_START, RANDOM).above_zero
    lead = gap_on(judged, STAND_IN, ATAML_START, SUPERVISED)
    assert lead.low < 0 < lead.mean
    assert gap_on(judged, ALL, ATAML, "knn").mean < 0 < gap_on(judged, STAND_IN, ATAML, "knn").mean


@pytest.mark.parametrize("spec", other_splits.starts_in_16_bits(), ids=str)
def test_in_16_bits_on_another_processor_both_starts_keep_another_step(spec):
    in_16_bits, in_32_bits = published(spec), published(full_spec(spec.method, spec.corpus))
    assert in_16_bits.hardware != in_32_bits.hardware
    assert in_16_bits.facts["best_step"] != in_32_bits.facts["best_step"]
