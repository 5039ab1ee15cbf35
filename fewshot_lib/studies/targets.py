"""The evidence for our own method: its ablation, and the targets that were set for it beforehand.

These always read the published records of the `full` profile. `make records PARTS=targets` makes any
that are missing.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import published_dir
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.experiments.statistics import Estimate, estimate, paired
from fewshot_lib.studies.paper import paper_figures
from fewshot_lib.studies.published import measured

type Pairs = dict[str, dict[str, tuple[Spec, Spec]]]  # By row and by column: two runs to compare.
type Gaps = dict[str, dict[str, Estimate]]  # Likewise: the first run minus the second.

CORPORA = ("minireuters", "reuters-single", "ministack-single", "banking77", "clinc150")
SETTINGS = ((5, 1), (5, 5), (10, 1), (10, 5))
# Each part of the method that a setting turns off, and the corpora on which it can matter.
PARTS: dict[str, tuple[str, ...]] = dict.fromkeys(
    ("layers", "neighbours", "attention", "words", "metric", "meta_learn"), CORPORA
)
PARTS["second_labels"] = ("minireuters",)
_FULL = Options(profile="full")


def _on_validation(method: str, corpus: str, **settings: Any) -> Spec:
    return make_spec(
        method, corpus, _FULL.model_copy(update={"episodes": 300}), study="validation", settings=settings
    )


def _on_test(method: str, corpus: str, n_way: int, k_shot: int) -> Spec:
    return make_spec(method, corpus, _FULL.model_copy(update={"n_way": n_way, "k_shot": k_shot}))


def design_pairs() -> Pairs:
    """For each choice and corpus, a run with it and one without, at 5-way 1-shot on meta-validation."""
    pairs: Pairs = {}
    for part, corpora in PARTS.items():
        pairs[part.replace("_", " ")] = {
            corpus: (
                _on_validation("sentence-meta", corpus),
                _on_validation("sentence-meta", corpus, **{part: False}),
            )
            for corpus in corpora
        }
    pairs["classifier"] = {
        corpus: (
            _on_validation("sentence-meta-names", corpus, corpus_free=True),
            _on_validation("sentence-prototypes-names", corpus, corpus_free=True),
        )
        for corpus in CORPORA
    }
    return pairs


def target_pairs() -> Pairs:
    """`sentence-meta` beside each rival, on meta-test."""
    rivals = [("tfidf-ridge", "minireuters"), *(("sentence-prototypes", corpus) for corpus in CORPORA)]
    return {
        f"{rival}, {corpus}": {
            f"{n}-way {k}-shot": (_on_test("sentence-meta", corpus, n, k), _on_test(rival, corpus, n, k))
            for n, k in SETTINGS
        }
        for rival, corpus in rivals
    }


def specs_of(pairs: Pairs) -> list[Spec]:
    return [spec for row in pairs.values() for pair in row.values() for spec in pair]


def gaps(pairs: Pairs) -> Gaps:
    return {
        name: {column: paired(*measured(pair)) for column, pair in row.items()} for name, row in pairs.items()
    }


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of estimates from independent lists of episodes."""
    return Estimate(
        float(np.mean([e.mean for e in estimates])),
        float(np.linalg.norm([e.ci95 for e in estimates])) / len(estimates),
    )


@dataclass(frozen=True)
class Verdict:
    target: str
    evidence: str
    met: bool


def verdicts() -> list[Verdict]:
    """One for each target."""
    rows = gaps(target_pairs())
    over_ridge = list(rows["tfidf-ridge, minireuters"].values())
    over_prototypes = {corpus: rows[f"sentence-prototypes, {corpus}"] for corpus in CORPORA}
    return [
        _above_the_paper(),
        _above_the_ridge(over_ridge),
        _above_prototypes_at_one_shot(over_prototypes),
        _nowhere_below_prototypes(over_prototypes),
        _not_below_setfit(),
        _quicker_than_setfit(),
    ]


def _above_the_paper() -> Verdict:
    leads = []
    for n_way, k_shot in SETTINGS:
        [values] = measured([_on_test("sentence-meta", "minireuters", n_way, k_shot)])
        ours, paper = estimate(values), paper_figures(3)["ataml-tcn-att", n_way, k_shot, "micro_f1"]
        leads.append(Estimate(ours.mean - paper, ours.ci95))
    target = "On minireuters, 10 points of micro-F1 above the paper's ATAML, in all four settings"
    return Verdict(target, _listed(leads), all(lead.mean >= 10 for lead in leads))


def _above_the_ridge(leads: Sequence[Estimate]) -> Verdict:
    target = "On minireuters, above the TF-IDF ridge in all four settings"
    return Verdict(target, _listed(leads), all(lead.above_zero for lead in leads))


def _above_prototypes_at_one_shot(leads: Gaps) -> Verdict:
    one_shot = [row[f"{n}-way {k}-shot"] for row in leads.values() for n, k in SETTINGS if k == 1]
    lead = average(one_shot)
    target = "At 1 shot, 3 points above sentence prototypes, on average over the five corpora and both N"
    return Verdict(target, lead.signed(), lead.mean >= 3)


def _nowhere_below_prototypes(leads: Gaps) -> Verdict:
    cells = {f"{corpus}, {setting}": gap for corpus, row in leads.items() for setting, gap in row.items()}
    below = [f"{name}: {gap.signed()}" for name, gap in cells.items() if gap.below_zero]
    evidence = "; ".join(below) or f"none of {len(cells)} intervals is below zero"
    return Verdict("Nowhere significantly below sentence prototypes", evidence, met=not below)


def _not_below_setfit() -> Verdict:
    leads = [paired(race["ours"]["accuracy"], race["setfit"]["accuracy"]) for race in setfit_races()]
    behind = any(lead.below_zero for lead in leads)
    return Verdict("Not significantly below SetFit", _listed(leads), met=not behind)


def _quicker_than_setfit() -> Verdict:
    ratios = [sum(race["setfit"]["seconds"]) / sum(race["ours"]["seconds"]) for race in setfit_races()]
    evidence = ", ".join(f"1/{ratio:.0f}" for ratio in ratios)
    return Verdict("A twentieth of SetFit's fitting time, or less", evidence, min(ratios) >= 20)


def _listed(estimates: Sequence[Estimate]) -> str:
    return ", ".join(each.signed() for each in estimates)


def setfit_races() -> list[dict[str, Any]]:
    """What `make bench-setfit RECORD=1` stored."""
    return json.loads((published_dir() / "setfit.json").read_bytes())["races"]
