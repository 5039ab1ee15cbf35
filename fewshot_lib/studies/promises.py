"""Does `--precision` keep its promise, and are the scores calibrated? From ten draws of each case."""

import json
from functools import cache

import pandas as pd

from fewshot_lib.data.sources.fixed_labels import HINT3, INTENTS, SETFIT, SIB_200
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.studies.answers import answer

AFRESH = "make bench-draws RECORD=1"
CORPORA = INTENTS | SETFIT | SIB_200 | HINT3 | {"reuters": "Reuters"}
_ENOUGH_ROWS = 100  # With fewer routed rows, their share right says little.
_SLACK = 0.02


@cache
def draws() -> pd.DataFrame:
    """A row for each fit of the benchmark."""
    return pd.DataFrame(json.loads((published_dir() / "classifier_draws.json").read_bytes())["runs"])


def routes() -> pd.DataFrame:
    """A row for each fit that had the labels' names, and each precision."""
    rows = draws()[~draws()["flags"].str.contains("names")].explode("routes", ignore_index=True)
    figures = pd.DataFrame(
        rows.pop("routes").tolist(), columns=["precision", "routed", "right", "worst_label"]
    )
    return rows.join(figures)


def _setting(run: pd.Series) -> str:
    if run.case == "even":
        family = (
            "intents" if run.corpus in INTENTS else "SetFit's five" if run.corpus in SETFIT else "SIB-200"
        )
        return f"{family}, {run.each:.0f} a label"
    return {
        "tuned": "64 a label, fine-tuned",
        "random_rows": "uneven labels, random rows",
        "readme_loop": f"this chapter's loop, {CORPORA[run.corpus]}",
        "uncalibrated": "HINT3, not calibrated",
        "calibrated": "HINT3, calibrated",
    }[run.case]


def routing() -> pd.DataFrame:
    rows, found = [], routes()
    for (setting, precision), runs in found.groupby([found.apply(_setting, axis=1), "precision"]):
        group, routed = f"asked for {precision:g}", runs.routed.sum()
        rows += [
            (setting, group, "labelled", 100 * (runs.routed / runs.rows).mean()),
            (setting, group, "right", 100 * runs.right.sum() / routed if routed else "–"),
        ]
    notes = "In percent: the mean share of rows that got a label, and how many of those were right. "
    notes += "With 64 examples a label the encoder is frozen, except in the row that says otherwise. "
    notes += "That row has two draws, and HINT3 without calibration has one."
    return answer(
        rows, "label group column value", title="What a precision delivers", notes=notes, afresh=AFRESH
    )


def calibration_errors() -> pd.Series:
    """At 8 examples a label, with no flag: the mean over the draws, for each corpus."""
    runs = draws().query("case == 'even' and each == 8 and flags == ''")
    return runs.groupby("corpus").calibration_error.mean()


def timid_draws() -> tuple[int, int]:
    """In how many of how many pairs of runs 64 examples a label routed fewer rows than 8."""
    even = routes().query("case == 'even' and each > 5")
    routed = even.pivot(index=["corpus", "draw", "precision"], columns="each", values="routed")
    return int((routed[64] < routed[8]).sum()), len(routed)


def targets() -> pd.DataFrame:
    found = routes()
    large = found[found.routed >= _ENOUGH_ROWS]
    kept = large.right / large.routed >= large.precision - _SLACK
    strict = found[found.precision == 0.95]
    worst = strict.worst_label.dropna().astype(float)
    intents = strict[strict.corpus.isin(INTENTS)]
    shares = (100 * intents.routed / intents.rows).groupby(intents.corpus).mean()
    errors = calibration_errors()
    hint3 = found.query("case == 'calibrated' and precision == 0.9")
    hint3_right = 100 * hint3.right.sum() / hint3.routed.sum()
    rows = [
        (
            f"Of runs that label {_ENOUGH_ROWS} rows or more, 9 in 10 deliver the precision less 2 points",
            f"{kept.sum()} of {len(kept)} do",
            kept.mean() >= 0.9,
        ),
        (
            "At 0.95, a label that is given to 50 rows or more is right for 88% of them",
            f"the worst has {worst.min():.1f}%, and {(worst < 88).sum()} of {len(worst)} runs fall short",
            worst.min() >= 88,
        ),
        (
            "At 0.95, half of the rows of each intent set get a label",
            ", ".join(f"{INTENTS[corpus]} {share:.0f}%" for corpus, share in shares.items()),
            shares.min() >= 50,
        ),
        (
            "With 8 examples a label, the calibration error is 6 points at most",
            f"the mean of {len(errors)} corpora is {errors.mean():.1f}: {errors[list(SETFIT)].mean():.1f} on "
            f"SetFit's five, and {errors[list(SIB_200)].mean():.1f} on SIB-200",
            errors.mean() <= 6,
        ),
        (
            "On HINT3, calibrated on 200 rows and at 0.9, 88% of the labels are right",
            f"{hint3_right:.1f}% are, and {(hint3.routed / hint3.rows).mean():.1%} of the rows get one",
            hint3_right >= 88,
        ),
    ]
    return answer(rows, "target evidence met")
