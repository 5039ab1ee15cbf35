"""Does our own method meet the targets that were set for it beforehand, and what does each part add?"""

import json
from collections.abc import Iterable
from itertools import product
from typing import Any

import pandas as pd

from fewshot_lib.experiments.records import published_dir
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.studies.answers import PAIRED, Difference, answer, average, difference
from fewshot_lib.studies.commands import records_command
from fewshot_lib.studies.paper import paper_figures
from fewshot_lib.studies.published import SHOTS, full_spec, measured, published_gap

type Pairs = dict[tuple[str, str], list[Spec]]  # By row and column: two runs to compare.

CORPORA = ("minireuters", "reuters-single", "ministack-single", "banking77", "clinc150")
_TASKS = {f"{n}-way {k}-shot": (n, k) for n, k in product((5, 10), SHOTS)}
# Each part of the method that a setting turns off, with a corpus on which it can matter.
_PARTS = [
    *product(("layers", "neighbours", "attention", "words", "metric", "meta_learn"), CORPORA),
    ("second_labels", "minireuters"),
]
_RIVALS = [("tfidf-ridge", "minireuters"), *product(["sentence-prototypes"], CORPORA)]
_METRICS = "Points of accuracy or micro-F1"


def _on_validation(method: str, corpus: str, settings: dict[str, bool]) -> Spec:
    return full_spec(method, corpus, "validation", settings, episodes=300)


def _part_pairs() -> Pairs:
    return {
        (part.replace("_", " "), corpus): [
            _on_validation("sentence-meta", corpus, settings) for settings in ({}, {part: False})
        ]
        for part, corpus in _PARTS
    }


def _corpus_free_pairs() -> Pairs:
    methods, name = ("sentence-meta-names", "sentence-prototypes-names"), "sentence-meta − prototypes"
    return {(name, c): [_on_validation(m, c, {"corpus_free": True}) for m in methods] for c in CORPORA}


def _rival_pairs() -> Pairs:
    return {
        (f"{rival.replace('-', ' ')}, {corpus}", task): [
            full_spec(method, corpus, n_way=n, k_shot=k) for method in ("sentence-meta", rival)
        ]
        for (rival, corpus), (task, (n, k)) in product(_RIVALS, _TASKS.items())
    }


def specs() -> list[Spec]:
    return [
        spec for pair in (_part_pairs() | _corpus_free_pairs() | _rival_pairs()).values() for spec in pair
    ]


def _gaps(pairs: Pairs, title: str, units: str, part: str = "targets", mean: bool = False) -> pd.DataFrame:
    """With `mean`, each row ends in the mean of its gaps."""
    rows = [(row, PAIRED, column, published_gap(*pair)) for (row, column), pair in pairs.items()]
    for name in dict.fromkeys(row for row, _ in pairs if mean):
        rows.append((name, PAIRED, "mean", average(gap for row, _, _, gap in rows if row == name)))
    notes = f"{units}. Read from the published records of profile full."
    return answer(rows, "row group column gap", title=title, notes=notes, afresh=records_command(part))


def gains_of_parts() -> pd.DataFrame:
    title = "What each part adds, on meta-validation"
    return _gaps(_part_pairs(), title, f"{_METRICS}, at 5-way 1-shot", mean=True)


def corpus_free_gains() -> pd.DataFrame:
    title = "With nothing learned from the corpus, on meta-validation"
    return _gaps(_corpus_free_pairs(), title, "Points at 5-way 1-shot, both with label names", mean=True)


def leads() -> pd.DataFrame:
    return _gaps(_rival_pairs(), "sentence-meta minus each rival, on meta-test", _METRICS)


def setfit_races() -> list[dict[str, Any]]:
    """What `make bench-setfit RECORD=1` stored."""
    return json.loads((published_dir() / "setfit.json").read_bytes())["races"]


def targets() -> pd.DataFrame:
    """Each target, the evidence on it, and whether it is met."""
    over_paper = []
    for n, k in _TASKS.values():
        ours = estimate(*measured([full_spec("sentence-meta", n_way=n, k_shot=k)]))
        paper = paper_figures(3)["ataml-tcn-att", n, k, "micro_f1"]
        over_paper.append(Difference(ours.mean - paper, ours.ci95))
    gaps = leads()
    over_ridge, over_prototypes = (gaps[gaps.row.str.startswith(name)] for name in ("tfidf", "sentence"))
    at_one_shot = average(over_prototypes.gap[over_prototypes.column.str.endswith("1-shot")])
    below = [
        f"{each.row.partition(', ')[2]}, {each.column}: {each.gap}"
        for each in over_prototypes.itertuples()
        if each.gap.below_zero
    ]
    races = setfit_races()
    over_setfit = [difference(race["ours"]["accuracy"], race["setfit"]["accuracy"]) for race in races]
    ratios = [sum(race["setfit"]["seconds"]) / sum(race["ours"]["seconds"]) for race in races]
    rows = {
        "On minireuters, 10 points of micro-F1 above the paper's ATAML, in all four settings": (
            _each(over_paper),
            all(gap.mean >= 10 for gap in over_paper),
        ),
        "On minireuters, above the TF-IDF ridge in all four settings": (
            _each(over_ridge.gap),
            all(gap.above_zero for gap in over_ridge.gap),
        ),
        "At 1 shot, 3 points above sentence prototypes, on average over the five corpora and both N": (
            str(at_one_shot),
            at_one_shot.mean >= 3,
        ),
        "Nowhere significantly below sentence prototypes": (
            "; ".join(below) or f"none of {len(over_prototypes)} intervals is below zero",
            not below,
        ),
        "Not significantly below SetFit": (_each(over_setfit), not any(g.below_zero for g in over_setfit)),
        "A twentieth of SetFit's fitting time, or less": (
            _each(f"1/{ratio:.0f}" for ratio in ratios),
            min(ratios) >= 20,
        ),
    }
    return answer([(target, *found) for target, found in rows.items()], "target evidence met")


def _each(figures: Iterable[object]) -> str:
    return ", ".join(map(str, figures))


def gains_from_names() -> pd.DataFrame:
    """These runs are among those of the chapter on newer methods."""
    methods = ("sentence-prototypes-names", "sentence-prototypes")
    pairs = {
        (corpus, f"5-way {k}-shot"): [full_spec(method, corpus, k_shot=k) for method in methods]
        for corpus, k in product(CORPORA, SHOTS)
    }
    return _gaps(pairs, "What the labels' names add, on meta-test", _METRICS, "chapters")
