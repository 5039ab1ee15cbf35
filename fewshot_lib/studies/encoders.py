"""Does the encoder that `fit` chooses suit any kind of label and any language? And does an export keep up?"""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from fewshot_lib.data.sources.fixed_labels import INTENTS, SETFIT, SIB_200
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.studies import own_labels
from fewshot_lib.studies.answers import answer
from fewshot_lib.studies.promises import AFRESH, CORPORA, draws

# With 8 examples a label, in the order of SETFIT: the mean of the runs in final_results/setfit of
# github.com/huggingface/setfit at 0f8e322.
_PUBLISHED = {"MiniLM": (29.8, 71.6, 39.1, 83.1, 19.7), "mpnet": (43.6, 88.5, 48.8, 82.9, 40.3)}
_COLUMNS = {
    ("8 a label", "names"): "case == 'even' and each == 8 and flags == ''",
    ("8 a label", "no names"): "case == 'even' and each == 8 and flags == '--no-label-names'",
    ("64 a label, frozen", "names"): "case == 'even' and each == 64 and flags == '--no-fine-tune'",
    ("64 a label, frozen", "no names"): "case == 'even' and each == 64 and flags.str.endswith('names')",
}
_INTENTS_BEFORE = (83.5, 90.4, 82.1)  # The classifier of format 2, on the fixed sets of 5 examples a label.


def _recorded(name: str) -> dict[str, Any]:
    return json.loads((published_dir() / f"{name}.json").read_bytes())


def _with_score(runs: pd.DataFrame) -> pd.DataFrame:
    """As in SetFit's paper, the score is accuracy, but for Counterfactual's Matthews correlation."""
    return runs.assign(score=runs.accuracy.where(runs.corpus != "counterfactual", runs.mcc))


def _scores(condition: str) -> pd.DataFrame:
    return _with_score(draws().query(condition)).groupby("corpus").score.agg(["mean", "std"])


def accuracy(corpora: Mapping[str, str], title: str) -> pd.DataFrame:
    rows = []
    for (group, column), condition in _COLUMNS.items():
        found = _scores(condition).loc[list(corpora)]
        rows += [(corpora[name], group, column, mean, sd) for name, mean, sd in found.itertuples()]
        rows.append(("mean", group, column, found["mean"].mean(), None))
    notes = "The mean of ten draws, and their standard deviation, with and without the labels' names."
    return answer(rows, "label group column value sd", title=title, notes=notes, afresh=AFRESH)


def fine_tuning() -> pd.DataFrame:
    tuned = _with_score(draws().query("case == 'tuned'"))
    frozen = _with_score(draws().query(_COLUMNS["64 a label, frozen", "names"]))
    both = (
        tuned.merge(frozen, on=["corpus", "draw"])
        .groupby("corpus", sort=False)[["score_y", "score_x"]]
        .mean()
    )
    rows = [
        (CORPORA[corpus], "64 a label", column, value)
        for corpus, values in both.iterrows()
        for column, value in zip(("frozen", "fine-tuned, the default"), values, strict=True)
    ]
    notes = f"Accuracy, as the mean of the first {tuned.draw.nunique()} draws."
    return answer(rows, "label group column value", title="What fine-tuning adds", notes=notes, afresh=AFRESH)


def beside_setfit() -> pd.DataFrame:
    ours = {
        column: _scores(_COLUMNS["8 a label", column])["mean"][list(SETFIT)]
        for column in ("names", "no names")
    }
    columns = {("ours", name): list(own) for name, own in ours.items()}
    columns |= {("SetFit, published", name): list(own) for name, own in _PUBLISHED.items()}
    rows = [
        (label, group, column, value)
        for (group, column), values in columns.items()
        for label, value in zip([*SETFIT.values(), "mean"], [*values, sum(values) / len(values)], strict=True)
    ]
    notes = "SetFit's figures are from its repository, for all-MiniLM-L6-v2 and paraphrase-mpnet-base-v2. "
    notes += "Its draws are not ours, nor are its test sets for CR and AG News, and it reads no names."
    return answer(rows, "label group column value", title="8 examples a label", notes=notes, afresh=AFRESH)


def setfit_on_our_draws() -> pd.DataFrame:
    record = _recorded("setfit_draws")
    theirs = _with_score(pd.DataFrame(record["runs"])).groupby("corpus", sort=False).mean()
    ours = _scores(_COLUMNS["8 a label", "no names"])["mean"]
    rows = [
        (SETFIT[corpus], *cell)
        for corpus, own in theirs.iterrows()
        for cell in (
            ("score", "ours", ours[corpus]),
            ("score", "SetFit", own.score),
            ("seconds to fit", "ours", own.our_seconds),
            ("seconds to fit", "SetFit", own.seconds),
        )
    ]
    notes = (
        f"SetFit {record['setfit']}, with all-MiniLM-L6-v2 and its default training, on our ten draws of 8 "
    )
    notes += "examples a label. Neither reads names. Times are of the processor, on one thread."
    afresh = "make bench-setfit-draws RECORD=1"
    return answer(rows, "label group column value", title="The same draws", notes=notes, afresh=afresh)


def _exports() -> list[dict[str, Any]]:
    return _recorded("export")["tasks"]


def exports() -> pd.DataFrame:
    rows = [
        (f"{CORPORA[task['corpus']]} ({task['default_bits']} bits)", *cell)
        for task in _exports()
        for bits in ("8", "32")
        for cell in (
            (f"{bits} bits", "same label", float(task[bits]["same"])),
            (f"{bits} bits", "speed", task[bits]["rate"] / task["sentence_transformers"]),
        )
    ]
    notes = (
        "Each task has another of the three encoders, and the brackets give what `export` chooses for it. "
    )
    notes += "Labels are the saved classifier's, in percent. Speed is rows a second, as a multiple of "
    notes += (
        f"sentence-transformers' with the same encoder, on one thread of {_recorded('export')['machine']}."
    )
    afresh = "make bench-export RECORD=1"
    return answer(rows, "label group column value", title="The export", notes=notes, afresh=afresh)


def targets() -> pd.DataFrame:
    scores, record = _scores(_COLUMNS["8 a label", "names"])["mean"], own_labels.benchmark()
    five, languages = scores[list(SETFIT)].mean(), scores[list(SIB_200)]
    intents = [round(record["default"][corpus]["accuracy"], 1) for corpus in INTENTS]
    fit = record["costs"]["banking77"]["fit"]
    chosen = [task | task[str(task["default_bits"])] for task in _exports()]
    same = [task["same"] for task in chosen]
    speeds = [task["rate"] / task["sentence_transformers"] for task in chosen]
    starts = [task["cold_library"] / task["cold_export"] for task in chosen]
    megabytes = chosen[0]["megabytes"]

    def each(values: list[float]) -> str:
        return ", ".join(f"{value:.1f}" for value in values)

    rows = [
        ("SetFit's five, with 8 examples, average more than its mpnet's 60.8", f"{five:.1f}", five > 60.8),
        ("CR, with 8 examples, reaches 87", f"{scores['cr']:.1f}", scores["cr"] >= 87),
        (
            "SIB-200, with 8 examples, averages 74, with no language below 65",
            f"{languages.mean():.1f}, and {languages.min():.1f} in {SIB_200[languages.idxmin()]}",
            languages.mean() >= 74 and languages.min() >= 65,
        ),
        (
            f"The intent sets keep {each(list(_INTENTS_BEFORE))}",
            each(intents),
            all(now >= before for now, before in zip(intents, _INTENTS_BEFORE, strict=True)),
        ),
        (
            "`fit` on 77 labels takes 90 s and 2,500 MB at most",
            f"{fit['seconds']:.0f} s and {fit['megabytes']:,} MB",
            fit["seconds"] <= 90 and fit["megabytes"] <= 2500,
        ),
        ("An export gives 98% of the saved classifier's labels", each(same), min(same) >= 98),
        ("It is 3 times as fast as sentence-transformers", f"{each(speeds)} times", min(speeds) >= 3),
        (
            "Its first answer comes 5 times as fast as `fewshot predict`'s, from under 250 MB of packages",
            f"{each(starts)} times, from {megabytes} MB",
            min(starts) >= 5 and megabytes < 250,
        ),
    ]
    return answer(rows, "target evidence met")
