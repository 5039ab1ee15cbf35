"""What the article may name between `{{` and `}}`: all that a slide may, and the studies that it reports."""

from typing import Any

import pandas as pd
import yaml
from IPython.display import HTML

from fewshot_lib.course.slides.values import VALUES, Gap
from fewshot_lib.data.corpora import load_manifest
from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.figures.intervals import draw_forest
from fewshot_lib.figures.readings import draw_readings
from fewshot_lib.figures.style import show
from fewshot_lib.site.launch import find_repository
from fewshot_lib.storage import site_source
from fewshot_lib.studies import (
    claims,
    full_tables,
    hybrid,
    other_splits,
    provenance,
    ranks,
    replicates,
    robustness,
    searches,
    starts,
    thresholds,
    verdict_rule,
    verdicts,
)
from fewshot_lib.studies.paper import five_way_figure

_STUDIES = (
    claims,
    full_tables,
    hybrid,
    other_splits,
    provenance,
    ranks,
    replicates,
    robustness,
    searches,
    starts,
    thresholds,
    verdict_rule,
)
_BUILT_IN = (abs, all, any, min, max, sum)


def signed(gap: Estimate) -> Gap:
    """Any study's difference, written as `gap` and `replicated_gap` write theirs."""
    return Gap(**vars(gap))


def forest(judged: pd.DataFrame) -> HTML:
    return show(draw_forest(judged), "Our gap in every comparison, beside the paper's.")


def readings_figure(cells: pd.DataFrame) -> HTML:
    return show(draw_readings(cells), "Each verdict under each reading.")


def article_values() -> dict[str, Any]:
    judged, by_splits = verdicts.verdicts(), other_splits.judge_sets()

    def rows_of(says: str, k_shot: int, like_with_like: bool = False) -> pd.DataFrame:
        """The comparisons behind one verdict."""
        return judged.groupby(verdicts.VERDICT_KEY).get_group((says, k_shot, like_with_like))

    def verdict(question: str, *which: Any) -> str:
        """`which` is as for `rows_of`."""
        return rows_of(*which)[f"{question}_verdict"].iloc[0]

    def gap_on(*which: Any) -> Gap:
        """`which` is as for `other_splits.gap_on`, from the set of splits on."""
        return signed(other_splits.gap_on(by_splits, *which))

    functions = signed, forest, readings_figure, rows_of, verdict, gap_on, five_way_figure, load_manifest
    return {
        **VALUES,
        **{each.__name__.rpartition(".")[2]: each for each in (*_STUDIES, verdicts, *functions, *_BUILT_IN)},
        "judged": judged,
        "by_splits": by_splits,
        "readings": robustness.under_every_reading(),
        "citation": yaml.safe_load((site_source() / "CITATION.cff").read_bytes()),
        "repository": find_repository(site_source()),
    }
