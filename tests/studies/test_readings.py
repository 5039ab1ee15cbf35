"""A reading changes the rows that it should, and no verdict passes for more than was run."""

import pandas as pd
import pytest

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.figures.readings import draw_readings
from fewshot_lib.studies import robustness
from fewshot_lib.studies.readings import changes
from fewshot_lib.studies.replicates import replicate_specs
from fewshot_lib.studies.robustness import NOT_RUN, UNCHANGED
from fewshot_lib.studies.searches import DRAWN, PRINTED, SKIP
from fewshot_lib.studies.verdicts import verdicts


@pytest.fixture(scope="module")
def cells():
    return robustness.under_every_reading()


@pytest.mark.parametrize(
    ("method", "readings"),
    [
        ("maml-tcn", [PRINTED, SKIP]),
        ("ataml-lstm-att", [PRINTED]),
        ("random-emb-att", [PRINTED]),
        ("hybrid-protonet", [PRINTED]),
        ("protonet", []),
        ("knn", []),
    ],
)
def test_which_readings_change_a_row(method, readings):
    assert [each for each in (DRAWN, PRINTED, SKIP) if changes(each, method)] == readings


@pytest.mark.parametrize("reading", [PRINTED, SKIP])
def test_every_attentive_network_in_a_readings_comparisons_has_that_reading_and_32_bits(reading):
    runs = [spec for each in verdicts(reading=reading).comparison for side in each.specs() for spec in side]
    on_tcn = [spec.settings for spec in runs if spec.settings.get("encoder") == "tcn"]
    expected = (3, True, "float32") if reading == SKIP else (0, False, "float32")
    assert {(own["scale"], own["skip"], own["arithmetic"]) for own in on_tcn} == {expected}


@pytest.mark.parametrize(
    ("row", "method"), [("ataml-tcn-skip-att", "ataml-tcn-att"), ("taml-tcn-skip", "taml-tcn")]
)
def test_a_tables_row_with_a_skip_is_the_replicates_with_half_the_steps(row, method):
    settings = replicate_specs(method, reading=SKIP)[0].settings
    assert METHODS[row].method.model_dump() == settings | {"steps": settings["steps"] // 2}


@pytest.mark.parametrize(
    ("says", "reading", "verdict"),
    [
        ("KNN beats the SVM and naive Bayes", PRINTED, UNCHANGED),
        ("The non-linear classifier improves on prototypes", SKIP, UNCHANGED),
        ("Pretraining across tasks hurts", SKIP, NOT_RUN),
        ("A TCN beats an LSTM", PRINTED, NOT_RUN),
        ("ULMFiT does worse than a random start", SKIP, NOT_RUN),
    ],
)
def test_a_claim_without_runs_of_its_own_borrows_no_verdict(cells, says, reading, verdict):
    assert set(cells[(cells.says == says) & (cells.reading == reading)].verdict) == {verdict}


def test_a_verdict_from_some_of_a_claims_comparisons_is_marked(cells):
    with_skip = cells[(cells.reading == SKIP) & cells.partial]
    assert set(with_skip.says) == {
        "Attention always helps",
        "Meta-learning beats random and pretrained starts",
    }
    assert not cells[cells.reading == DRAWN].partial.any()


def test_a_claim_holds_only_in_part_while_some_of_its_comparisons_are_not_run(cells):
    which = "says == 'Attention always helps' and k_shot == 5"
    assert list(verdicts(reading=SKIP).query(which).direction_outcome) == ["holds"]
    own = cells[cells.reading == SKIP].query(f"{which} and question == 'direction'")
    assert list(own.verdict) == ["in part"]


def test_counting_and_wording_by_hand():
    given = {
        ("a", 1): ["holds", "holds", NOT_RUN],
        ("a", 5): ["falls short", "contradicted", NOT_RUN],
        ("b", 1): ["holds", UNCHANGED, NOT_RUN],
    }
    rows = [
        (*key, False, reading, "direction", verdict, False, reading == PRINTED)
        for key, own in given.items()
        for reading, verdict in zip((DRAWN, PRINTED, SKIP), own, strict=True)
    ]
    columns = "says k_shot like_with_like reading question verdict fragile partial".split()
    made_up = pd.DataFrame(rows, columns=columns)
    assert robustness.count_changed(made_up, "direction") == (1, 2)
    assert robustness.other_readings(made_up, "a") == [
        "As printed, by the comparisons that were run, it holds at 1 shot and is contradicted at 5 shots."
    ]
    assert robustness.other_readings(made_up, "b") == []


@pytest.mark.parametrize("narrow", [False, True])
def test_the_figure_has_a_mark_for_every_verdict(cells, narrow):
    assert sum(len(ax.lines) for ax in draw_readings(cells, narrow).axes) == len(cells)
