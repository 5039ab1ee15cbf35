import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fewshot_lib.figures.layouts import board_grid
from fewshot_lib.figures.tables import as_csv
from fewshot_lib.studies.leaderboard import (
    CELLS,
    Entry,
    boards,
    from_elsewhere,
    gap,
    joined,
    standing,
    targets,
)
from fewshot_lib.studies.published import published


def row(name, values, track="examples", slow=False, **by_corpus):
    cells = pd.DataFrame(CELLS, columns=["corpus", "k_shot"])
    cells["accuracies"] = [np.array(by_corpus.get(corpus, values), dtype=float) for corpus in cells.corpus]
    cells["records"] = [[] for _ in CELLS]
    sizes = dict(zip(["class_splits", "episodes"], np.shape(values), strict=True))
    about = {"source": "ours", "changes": "", "reference": False, "task_seconds": np.nan}
    return cells.assign(method=name, label=name, track=track, slow=slow, **sizes, **about)


def mean_at_one_shot(board):
    return board.query("group == 'mean' and shots == '1'")


def test_the_figures_from_elsewhere_are_whole():
    laqda = from_elsewhere()
    assert sorted(zip(laqda.corpus, laqda.k_shot, strict=True)) == sorted(CELLS)
    means = [np.mean(list(own)) for _, own in laqda.groupby("k_shot").accuracies]
    assert means == pytest.approx([83.7, 90.2], abs=0.05)


def test_tracks_stay_apart_and_one_split_is_compared_only_with_the_same_split():
    rows = [
        row("named", [[99, 99], [99, 99]], track="names"),
        row("uneven", [[10, 10], [90, 90]]),
        row("steady", [[40, 40], [40, 40]]),
        row("slow", [[30, 30]], slow=True),
    ]
    found = [
        (board.attrs["title"].partition(":")[0], [(r.label, round(r.score, 6)) for r in board.itertuples()])
        for board in map(mean_at_one_shot, boards(joined(rows)))
    ]
    assert found == [
        ("Track examples", [("uneven", 50), ("steady", 40)]),
        ("Track names", [("named", 99)]),
        ("Track examples, on the first class split alone", [("steady", 40), ("slow", 30), ("uneven", 10)]),
    ]


def test_bold_is_by_a_paired_test_on_shared_episodes_and_never_against_figures_from_elsewhere():
    def bold(*rows):
        [board] = boards(joined([*rows, from_elsewhere()]))
        return set(mean_at_one_shot(board).query("best").label)

    best = row("best", [[50, 90, 0], [60, 70, 80]], "joint")
    always_behind = row("behind", [[49, 89, -1], [59, 69, 79]], "joint")
    shorter = row("level", [[60, 70], [20, 60]], "joint")
    assert bold(best, always_behind, shorter) == {"best", "level"}
    assert bold(best) == set()


def diverging(is_broken):
    def read(spec):
        record = published(spec)
        return record.model_copy(update={"result": {}, "diverged": "the loss"}) if is_broken(spec) else record

    return standing(Entry("tfidf-ridge"), read)


def test_a_diverged_split_is_shown_and_never_averaged_away():
    broken = diverging(lambda spec: (spec.corpus, spec.k_shot) == ("liu-2", 5))
    [diverged] = [line for line in as_csv(joined([broken])).splitlines() if "diverged" in line]
    assert diverged.startswith("examples,tfidf-ridge,liu,5,diverged,,")
    [board] = boards(joined([broken, row("poor", np.ones((5, 200)))]))
    lines = board_grid(board, "md").text("md").splitlines()
    assert lines[4].startswith("| poor") and lines[5].count("/ diverged") == 2  # Liu, and the mean.


@pytest.mark.parametrize("form", ["md", "latex"])
def test_a_row_that_diverged_everywhere_is_still_shown(form):
    [board] = boards(joined([diverging(lambda spec: True)]))
    assert board_grid(board, form).text(form).count("diverged") == 16


def test_a_gap_pairs_only_the_splits_and_episodes_that_both_rows_met():
    whole, changed = row("whole", [[50, 70, 90, 0], [0, 0, 0, 0]]), row("changed", [[0]], liu=[[49, 68, 84]])
    found = gap(changed, whole, ["liu"], 1)
    expected = stats.ttest_rel([49, 68, 84], [50, 70, 90]).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_a_target_is_missed_by_one_cell_or_by_a_rounding():
    ours = [
        row("sentence-meta", [[90.29]]),
        row("sentence-meta-joint", [[99]]),
        row("sentence-meta-names", [[99]], liu=[[93]]),
    ]
    found = targets(joined([*ours, from_elsewhere()]))
    assert list(found.met) == [True, False, True, True, False, True]
    assert found.evidence[4] == "above in 13, and below on liu 5-shot by 0.5"
