"""The ATAML paper's tables, as data. `paper.csv` has the figures as Jiang et al. (2018) print them."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import pandas as pd

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.profiles import PROFILES


@dataclass(frozen=True)
class Layout:
    """A table is a corpus and a list of rows. The two reference rows follow in every table."""

    title: str
    corpus: str
    methods: tuple[str, ...]
    remark: str = ""


_STARTS = ("random-tcn-att", "pretrained-tcn-att", "supervised-tcn-att")  # Fine-tuned on each task.
_META_LEARNERS = ("maml-tcn-att", "ataml-tcn-att", "ataml-tcn-skip-att")
_ABLATIONS = (
    *("random-emb-att", "maml-emb-att", "maml-tcn", "maml-tcn-att"),
    *("taml-tcn", "ataml-tcn-att", "ataml-tcn-fixed-att"),
    *("taml-tcn-skip", "ataml-tcn-skip-att"),
)
_WITH_AND_WITHOUT_ATTENTION = (
    *("random-tcn", "random-tcn-att"),
    *("pretrained-tcn", "pretrained-tcn-att"),
    *("maml-tcn", "maml-tcn-att"),
    "ataml-tcn-att",
)
WORD_COUNTS = ("svm", "naive-bayes", "knn")
DOCUMENT_VECTORS = ("doc2vec-knn", "doc2vec-svm", "doc2vecc-knn", "doc2vecc-svm")
_MISCOPIED = (
    "The paper's ATAML figures here repeat its miniRCV1 row of Table 2; its miniReuters row is in Table 3."
)

TABLES = {
    1: Layout("Single-label classification", "minircv1-single", (*_STARTS, "ulmfit", *_META_LEARNERS)),
    2: Layout("Multi-label classification", "minircv1-multi", (*_STARTS, *_META_LEARNERS)),
    3: Layout("ATAML and its baselines", "minireuters", (*_STARTS, *_META_LEARNERS)),
    4: Layout("Ablations", "minireuters", _ABLATIONS),
    6: Layout("With and without attention, single-label", "minircv1-single", _WITH_AND_WITHOUT_ATTENTION),
    7: Layout("With and without attention, multi-label", "minircv1-multi", _WITH_AND_WITHOUT_ATTENTION),
    8: Layout("LSTM and TCN encoders", "minireuters", ("ataml-lstm-att", "ataml-tcn-att"), _MISCOPIED),
    9: Layout("Classic baselines", "minireuters", (*WORD_COUNTS, "ataml-tcn-att"), _MISCOPIED),
    10: Layout("Document vectors", "minireuters", (*DOCUMENT_VECTORS, "ataml-tcn-att"), _MISCOPIED),
}
# Table 5 holds no scores: it counts the labels of meta-train, meta-validation and meta-test.
SPLIT_SIZES = {"minircv1-single": (30, 13, 12), "minircv1-multi": (70, 12, 20)}

_STAND_INS = {  # In the `full` profile, and in the others.
    "minircv1-single": ("ministack-single", "reuters-single"),
    "minircv1-multi": ("ministack-multi", "minireuters"),
}


def corpus_in_use(corpus: str, options: Options) -> str:
    """The paper's corpus, or its stand-in where that is RCV1 and the user has not brought it."""
    if corpus not in _STAND_INS or options.rcv1:
        return corpus
    published, small = _STAND_INS[corpus]
    return published if PROFILES[options.profile].published else small


def five_way_figure(method: str, k_shot: int = 1, table: int | None = None) -> float | None:
    """What the paper prints at 5-way, by default on miniReuters. ATAML's is never a miscopied one."""
    if table is None or TABLES[table].corpus == "minireuters":
        tables = [number for number, layout in TABLES.items() if layout.corpus == "minireuters"]
    else:
        tables = [table]
    # In order, so that Table 3 comes before the miscopied rows of Tables 8 to 10.
    for number, metric in product(tables, ("accuracy", "micro_f1")):
        if figure := paper_figures(number).get((method, 5, k_shot, metric)):
            return figure
    return None


@cache
def paper_figures(table: int) -> dict[tuple[str, int, int, str], float]:
    """(method, N, K, metric) → the percentage that the paper prints."""
    figures = pd.read_csv(Path(__file__).with_name("paper.csv"), index_col=list(range(1, 5)))
    return figures.paper[figures.table == table].to_dict()
