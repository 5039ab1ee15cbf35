"""What a deck may name between `{{` and `}}`. Every score is read from the published records of `full`."""

from dataclasses import dataclass
from typing import Any

from fewshot_lib.data.corpora import load_manifest
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.records import Record
from fewshot_lib.experiments.statistics import Estimate, estimate
from fewshot_lib.figures import diagrams
from fewshot_lib.figures.lectures import plots, prompt_plots, simulations, sketches
from fewshot_lib.studies import prompts, replicates, thresholds
from fewshot_lib.studies.paper import five_way_figure
from fewshot_lib.studies.published import full_spec, measured, published, published_gap
from fewshot_lib.studies.replicates import replicated_score
from fewshot_lib.studies.searches import DRAWN, Reading
from fewshot_lib.studies.starts import reading


@dataclass(frozen=True)
class Gap(Estimate):
    """A difference as a slide shows it, with a true minus sign."""

    def __str__(self) -> str:
        return self.signed().replace("-", "−")

    @property
    def ahead(self) -> bool:
        """Whether the whole interval is above zero."""
        return self.above_zero

    @property
    def behind(self) -> bool:
        return self.below_zero


def record(method: str, **run: Any) -> Record:
    """`run` may name the `corpus`, `n_way`, `k_shot` and `study`, here and below."""
    return published(full_spec(method, **run))


def score(method: str, **run: Any) -> Estimate:
    """In the first metric, over the test episodes of one run."""
    return estimate(*measured([full_spec(method, **run)]))


def gap(first: str, second: str, **run: Any) -> Gap:
    """First minus second, on the episodes that both met."""
    return Gap(**vars(published_gap(full_spec(first, **run), full_spec(second, **run))))


def replicated_gap(first: str, second: str, k_shot: int = 1, reading: Reading = DRAWN) -> Gap:
    """Over the five replicates, with both under one reading of the paper."""
    return Gap(**vars(replicates.replicated_gap(first, second, k_shot, reading)))


def reading_gap(ataml_words: int, knn_words: int) -> Gap:
    """KNN minus ATAML on miniReuters at 5-way 1-shot, when each reads so many words."""
    return Gap(**vars(published_gap(reading("knn", knn_words), reading("ataml-tcn-att", ataml_words))))


def paper(method: str, k_shot: int = 1) -> float:
    """What the ATAML paper prints for miniReuters at 5-way."""
    figure = five_way_figure(method, k_shot)
    if figure is None:
        raise UserError(f"the paper has no figure for {method}")
    return figure


def untuned_svm(measure: str) -> float:
    """A measure of the study "threshold", for the SVM with scikit-learn's default settings."""
    return estimate(*measured([thresholds.runs()["TF-IDF, SVM, untuned"]], measure)).mean


def topics(split: str) -> tuple[str, ...]:
    """The labels of miniReuters in "train", "validation" or "test"."""
    return load_manifest("minireuters").labels[split]


def check(*facts: bool) -> str:
    """Shows nothing. It stops the build when the records no longer bear out the words beside it."""
    if not all(facts):
        raise UserError("the records do not bear this out; reword it")
    return ""


_FUNCTIONS = (
    score,
    gap,
    replicated_score,
    replicated_gap,
    reading_gap,
    paper,
    record,
    untuned_svm,
    topics,
    check,
    len,
    round,
)
VALUES: dict[str, Any] = {function.__name__: function for function in _FUNCTIONS} | {
    "plots": plots,
    "prompt_plots": prompt_plots,
    "prompts": prompts,
    "diagrams": diagrams,
    "sketches": sketches,
    "simulations": simulations,
}
