"""The runs behind each chapter, so that a build can do them all at once, before any notebook starts."""

from collections.abc import Callable, Sequence

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.profiles import PROFILES
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.studies.paper import SPLIT_SIZES, TABLES, Layout, corpus_in_use
from fewshot_lib.studies.replicates import REPLICATES
from fewshot_lib.studies.scores import table_specs
from fewshot_lib.studies.targets import CORPORA

BUILD_START = "FEWSHOT_BUILD_START"  # How a build tells its notebooks which records it has just made.
PROTONETS = ("protonet-untrained", "protonet", "hybrid-protonet")
_WITHOUT_NAMES = (
    *("ataml-tcn-att", "protonet", "hybrid-protonet", "tfidf-ridge"),
    *("sentence-prototypes", "sentence-meta"),
)
MODERN = (*_WITHOUT_NAMES, "sentence-prototypes-names", "sentence-meta-names")
_INSTALLED = {"reuters-single", *(corpus for corpus, _ in REPLICATES)}  # Reuters comes with the environment.


def needs_download(corpus: str) -> bool:
    return corpus not in _INSTALLED


def _available(corpora: Sequence[str], options: Options) -> list[str]:
    """The small profiles keep to the corpora that need no download."""
    if PROFILES[options.profile].published:
        return list(corpora)
    return [corpus for corpus in corpora if not needs_download(corpus)]


def hybrid_layouts(options: Options) -> list[Layout]:
    """The test that the hybrid network's paper leaves to future work."""
    corpora = _available(["reuters-single", "crisis-tweets", "banking77"], options)
    remark = "The paper gives no scores, and its own tweets are not public."
    return [Layout("Prototypical networks", corpus, PROTONETS, remark) for corpus in corpora]


def modern_layouts(options: Options) -> list[Layout]:
    remark = "Rows marked “+ names” also read the names of the labels, which the others cannot."
    return [Layout("Old and new", corpus, MODERN, remark) for corpus in _available(CORPORA, options)]


def corpora_in_use(options: Options) -> list[str]:
    """Those that some table of the book is on, each once."""
    corpora = [corpus_in_use(corpus, options) for corpus in ("minireuters", *SPLIT_SIZES)]
    corpora += [layout.corpus for layout in hybrid_layouts(options) + modern_layouts(options)]
    return list(dict.fromkeys(corpora))


def _tables(*numbers: int) -> Callable[[Options], list[Spec]]:
    return lambda options: [spec for number in numbers for spec in table_specs(TABLES[number], options)]


def _meta_learners(study: str) -> Callable[[Options], list[Spec]]:
    return lambda options: [
        make_spec(m, "minireuters", options, study=study) for m in ("maml-tcn-att", "ataml-tcn-att")
    ]


def _hybrid(options: Options) -> list[Spec]:
    specs = []
    for layout in hybrid_layouts(options):
        specs += table_specs(layout, options)
        for method in ("protonet", "hybrid-protonet"):
            specs.append(make_spec(method, layout.corpus, options, study="class-order"))
    return specs + [make_spec(method, "reuters-single", options, study="embedding") for method in PROTONETS]


def _modern(options: Options) -> list[Spec]:
    return [
        *(spec for layout in modern_layouts(options) for spec in table_specs(layout, options)),
        *(make_spec(method, "minireuters", options, study="seconds") for method in _WITHOUT_NAMES),
    ]


NEEDS: dict[str, Callable[[Options], list[Spec]]] = {
    "episodes": lambda options: [make_spec(m, "minireuters", options) for m in ("constant", "mean-vectors")],
    "data": lambda options: [
        make_spec("constant", c, options, study="lengths") for c in corpora_in_use(options)
    ],
    "ataml": _meta_learners("scores"),
    "minireuters": _tables(3),
    "minircv1": _tables(1, 2),
    "ablations": _tables(4, 6, 7, 8),
    "baselines": _tables(9, 10),
    "attention": _meta_learners("attention"),
    "hybrid": _hybrid,
    "modern": _modern,
}
