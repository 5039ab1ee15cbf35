"""What do the tables of the `full` profile show, taken together? Each cell has one split and one seed."""

from collections.abc import Iterable, Mapping
from itertools import product

import numpy as np
import pandas as pd

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.studies.answers import Difference, answer, shots
from fewshot_lib.studies.needs import hybrid_layouts
from fewshot_lib.studies.published import SHOTS, full_spec, measured, published_gap

STAND_INS = ("ministack-single", "ministack-multi")


def hybrid_corpora() -> list[str]:
    return [layout.corpus for layout in hybrid_layouts(Options(profile="full"))]


def gaps_by_setting(first: str, second: str, corpora: Iterable[str]) -> dict[tuple, Difference]:
    """First minus second, by corpus, ways and shots. An interval is over episodes."""
    return {
        (corpus, n, k): published_gap(
            *(full_spec(each, corpus, n_way=n, k_shot=k) for each in (first, second))
        )
        for corpus, n, k in product(corpora, (5, 10), SHOTS)
    }


def gap_table(pairs: Mapping[tuple[str, str], Iterable[str]]) -> pd.DataFrame:
    """Each pair of methods, on its own corpora."""
    rows = [
        (f"{METHODS[first].label} − {METHODS[second].label}, {corpus}", f"{n}-way", shots(k), gap)
        for (first, second), corpora in pairs.items()
        for (corpus, n, k), gap in gaps_by_setting(first, second, corpora).items()
    ]
    notes = "In points, with 95% intervals over the episodes that both rows met."
    return answer(rows, "pair ways shots gap", title="Gaps in each setting", notes=notes)


def answers_changed(method: str) -> list[float]:
    """The percentage of a method's answers that change when the labels are reordered, on each corpus."""
    runs = [full_spec(method, corpus, "class-order") for corpus in hybrid_corpora()]
    return [float(np.mean(values)) for values in measured(runs, "changed")]
