import numpy as np
import pytest

from fewshot_lib.figures.leaderboard import as_csv, as_markdown
from fewshot_lib.studies.entries import Entry, on_first_split
from fewshot_lib.studies.leaderboard import ALL, CELLS, Standing, boards, from_elsewhere, standing
from fewshot_lib.studies.published import published

FIVE_SPLITS = Entry("knn")


def row(name, values, track="examples", entry=FIVE_SPLITS):
    return Standing(name, name, track, "ours", dict.fromkeys(CELLS, np.array(values, dtype=float)), entry)


def test_the_figures_from_elsewhere_are_whole():
    [laqda] = from_elsewhere()
    assert set(laqda.accuracies) == set(CELLS)
    assert (laqda.mean(ALL, 1), laqda.mean(ALL, 5)) == pytest.approx((83.7, 90.2), abs=0.05)


def test_tracks_stay_apart_and_one_split_is_compared_only_with_the_same_split():
    rows = [
        row("uneven", [[10, 10], [90, 90]]),
        row("steady", [[40, 40], [40, 40]]),
        row("slow", [[30, 30]], entry=on_first_split("svm")),
        row("named", [[99, 99], [99, 99]], track="names"),
    ]
    found = [(b.track, b.first_split_only, [(r.name, r.mean(ALL, 1)) for r in b.rows]) for b in boards(rows)]
    assert found == [
        ("examples", False, [("uneven", 50), ("steady", 40)]),
        ("names", False, [("named", 99)]),
        ("examples", True, [("steady", 40), ("slow", 30), ("uneven", 10)]),
    ]


def test_bold_is_by_a_paired_test_on_shared_episodes_and_never_against_figures_from_elsewhere():
    best = row("best", [[50, 90, 0], [60, 70, 80]], "joint")
    always_behind = row("behind", [[49, 89, -1], [59, 69, 79]], "joint")
    shorter = row("level", [[60, 70], [20, 60]], "joint")
    [board] = boards([best, always_behind, shorter, *from_elsewhere()])
    assert board.leaders(ALL, 1) == {"best", "level"}
    [board] = boards([best, *from_elsewhere()])
    assert board.leaders(ALL, 1) == set()


def test_a_diverged_split_is_shown_and_never_averaged_away():
    def read(spec):
        record = published(spec)
        if (spec.corpus, spec.k_shot) == ("liu-2", 5):
            return record.model_copy(update={"result": {}, "diverged": "the loss"})
        return record

    broken = standing(Entry("tfidf-ridge"), read)
    [diverged] = [line for line in as_csv([broken]).splitlines() if "diverged" in line]
    assert diverged.startswith("examples,tfidf-ridge,liu,5,diverged,,")
    lines = as_markdown([broken, row("poor", np.ones((5, 200)))]).splitlines()
    assert lines[4].startswith("| poor") and lines[5].count("/ diverged") == 2  # Liu, and the mean.
