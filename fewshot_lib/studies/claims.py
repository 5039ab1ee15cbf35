"""The claims of the two papers, each as differences that can be measured at 5-way, with 1 and with 5 shots.

The list and the margins were fixed before any replicate was run.
"""

from dataclasses import dataclass
from math import inf

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.spec import Spec
from fewshot_lib.studies.answers import Difference
from fewshot_lib.studies.paper import DOCUMENT_VECTORS, TABLES, WORD_COUNTS, five_way_figure
from fewshot_lib.studies.readings import changes, has_runs
from fewshot_lib.studies.replicates import REPLICATES, Replicates, replicate_specs
from fewshot_lib.studies.searches import DRAWN, Reading

MATERIAL = 3  # Points. A smaller gap is no material difference.
COLLAPSE = 10  # Points. "Drastically worse" must mean at least this much.
ALIKE = 5  # Points. The paper calls two rows similar that are 3.6 apart at 5-way 1-shot.
RECIPE = METHODS["random-tcn-att"].method.model_dump(include={"tune_steps", "tune_rate", "tune_head_rate"})


@dataclass(frozen=True)
class Comparison:
    """`first` minus `second`. The claim is that this is over `margin`, or if `alike` within ± `margin`."""

    first: str
    second: str
    table: int | None = None  # Where the ATAML paper compares them.
    margin: float = 0
    alike: bool = False
    replicates: Replicates = REPLICATES
    focus: str | None = None  # A measure of the study "focus", to compare in place of the score.
    same_recipe: bool = False  # Whether both are fine-tuned as the random start is, whatever their own way.
    k_shot: int = 1
    reading: Reading = DRAWN

    def specs(self) -> list[list[Spec]]:
        """The runs of the first method, and of the second."""
        study = "focus" if self.focus else "scores"
        settings = RECIPE if self.same_recipe else None
        return [
            replicate_specs(method, self.replicates, study, settings, self.k_shot, self.reading)
            for method in (self.first, self.second)
        ]

    @property
    def is_as_drawn(self) -> bool:
        """Whether its reading leaves both rows as they are drawn."""
        return not any(changes(self.reading, method) for method in (self.first, self.second))

    @property
    def has_runs(self) -> bool:
        """The further readings have only some of the rows, and none on the stand-in's splits."""
        has_rows = all(has_runs(self.reading, method) for method in (self.first, self.second))
        return self.is_as_drawn or (has_rows and self.replicates != _SPLITS_OF_ONE_SEED)

    @property
    def label(self) -> str:
        measure = {None: "", "top_word": ", top word", "in_phrases": ", in phrases"}[self.focus]
        recipe = ", one recipe" if self.same_recipe else ""
        return f"{METHODS[self.first].label} − {METHODS[self.second].label}{measure}{recipe}"

    @property
    def condition(self) -> str:
        """What the claim asks of the difference, where that is more than to be positive."""
        if self.alike:
            return f"(within ±{self.margin:g})"
        return f"(over {self.margin:g})" if self.margin else ""

    @property
    def claimed_range(self) -> tuple[float, float]:
        """Where the difference lies if the claim holds, in points."""
        return (-self.margin, self.margin) if self.alike else (self.margin or MATERIAL, inf)

    @property
    def papers_range(self) -> tuple[float, float] | None:
        """Where a difference bears the claim out as well as the paper's does, but for `MATERIAL` points.

        None if the paper has no figure on miniReuters. A size does not carry over from another corpus.
        """
        if not (self.table and self.paper and TABLES[self.table].corpus == "minireuters"):
            return None
        gap = self.paper.mean
        return (-abs(gap) - MATERIAL, abs(gap) + MATERIAL) if self.alike else (gap - MATERIAL, inf)

    @property
    def paper(self) -> Difference | None:
        """The paper's own difference."""
        if self.table is None:
            return None
        first, second = (five_way_figure(each, self.k_shot, self.table) for each in (self.first, self.second))
        assert first is not None and second is not None
        return Difference(first - second)


@dataclass(frozen=True)
class Claim:
    """Something that a paper says, and the comparisons that test it."""

    says: str
    where: str  # In the papers.
    chapter: str  # Of this book.
    comparisons: tuple[Comparison, ...]  # As the paper makes them.
    like_with_like: tuple[Comparison, ...] = ()  # Where the paper's rows differ in more than the claim says.
    always: bool = False  # Whether one contrary case refutes it, even where others hold.
    unlike: str = ""  # Why it is not tested as published.
    caveat: str = ""  # What else a reader must know before trusting its verdicts.


ATAML, MAML, TAML = "ataml-tcn-att", "maml-tcn-att", "taml-tcn"
SKIP_ATAML = "ataml-tcn-skip-att"
RANDOM, PRETRAINED, SUPERVISED = "random-tcn-att", "pretrained-tcn-att", "supervised-tcn-att"
ATAML_START, MAML_START = "ataml-tcn-att-finetuned", "maml-tcn-att-finetuned"

TEN_SEEDS = tuple(("crisis-tweets", seed) for seed in range(10))
# One seed, so that the splits share one language model, as all users of the original do.
_SPLITS_OF_ONE_SEED = (("ministack-single", 0), *((f"ministack-single-{i}", 0) for i in range(2, 6)))
_WEAK_MAML = (
    "As drawn, at 5 shots, MAML TCN (A) never beat its untrained weights on meta-validation in two of the "
    "five splits. As printed, it still gains when its budget ends."
)
_OUR_INNER_LOOP = "Our inner loop is not the paper's, and the TCN as drawn does badly under it at 5 shots."

CLAIMS = (
    Claim(
        "ATAML beats MAML",
        "§4.4",
        "minireuters",
        (Comparison(ATAML, MAML, 3),),
        (Comparison(ATAML_START, MAML_START, same_recipe=True),),
        caveat="The paper claims a clear lead only at 1 shot. Like with like compares the two starts alone, "
        f"and so leaves out ATAML's way of adapting. {_WEAK_MAML}",
    ),
    Claim(
        "Meta-learning beats random and pretrained starts",
        "§4.4",
        "minireuters",
        tuple(Comparison(meta, plain, 3) for plain in (RANDOM, PRETRAINED) for meta in (ATAML, MAML)),
        tuple(
            Comparison(meta, plain, same_recipe=True)
            for plain in (RANDOM, PRETRAINED)
            for meta in (ATAML_START, MAML_START)
        ),
        caveat=_WEAK_MAML,
    ),
    # The search gave the pretrained start the random one's recipe, so these rows differ in their start alone.
    Claim(
        "Pretraining across tasks hurts",
        "§4.4",
        "minireuters",
        (Comparison(RANDOM, PRETRAINED, 3),),
        caveat="Our pretraining keeps the weights that did best on meta-validation, often those of its "
        "first few dozen steps. So it can do little harm. The paper's may have trained for longer.",
    ),
    Claim(
        "ULMFiT does worse than a random start",
        "§4.4",
        "minircv1",
        (Comparison(RANDOM, "ulmfit", 1, replicates=_SPLITS_OF_ONE_SEED),),
        unlike="The paper says this of 1 shot, on RCV1. We have five splits of a stand-in, which share one "
        "pretrained language model. That is far smaller than the original, though it reads GloVe's vectors.",
        caveat="Ours also loses to the plain mean of those vectors, so the gap may be due to its size.",
    ),
    Claim(
        "TAML collapses without attention",
        "§4.5.1",
        "ablations",
        tuple(Comparison(other, TAML, 4, margin=COLLAPSE) for other in (ATAML, "random-emb-att")),
        (Comparison(ATAML, TAML, 4, margin=COLLAPSE),),
        caveat="Our rescaling fixes the length of the document vector, and so takes one job from attention.",
    ),
    Claim(
        "Phrases beat single words",
        "§4.5.2",
        "ablations",
        tuple(Comparison(tcn, "maml-emb-att", 4) for tcn in (ATAML, MAML)),
        (Comparison(MAML, "maml-emb-att", 4),),
        caveat=f"{_OUR_INNER_LOOP} {_WEAK_MAML}",
    ),
    Claim(
        "Fixed attention does as well",
        "§4.5.3",
        "ablations",
        (Comparison(ATAML, "ataml-tcn-fixed-att", 4, margin=ALIKE, alike=True),),
    ),
    Claim(
        "ATAML attends more to phrases, and MAML more to one word",
        "§4.6",
        "attention",
        (Comparison(MAML, ATAML, focus="top_word"), Comparison(ATAML, MAML, focus="in_phrases")),
        unlike="The paper shows one story of RCV1. The two measures are ours, on miniReuters.",
        caveat=_WEAK_MAML,
    ),
    Claim(
        "Attention always helps",
        "§C.1",
        "ablations",
        (
            Comparison(RANDOM, "random-tcn", 7),
            Comparison(PRETRAINED, "pretrained-tcn", 7),
            Comparison(MAML, "maml-tcn", 4),
            Comparison(ATAML, TAML, 4),
        ),
        always=True,
        unlike="The paper has the random and the pretrained pair on RCV1 only. Ours are on miniReuters.",
        caveat=_WEAK_MAML,
    ),
    Claim(
        "A TCN beats an LSTM",
        "§C.2",
        "ablations",
        (Comparison(ATAML, "ataml-lstm-att", 8),),
        caveat=_OUR_INNER_LOOP,
    ),
    Claim(
        "ATAML beats the classic baselines",
        "§C.3",
        "baselines",
        tuple(Comparison(ATAML, classic, 9) for classic in WORD_COUNTS),
        caveat="With an LSTM in place of the TCN as drawn, we cannot tell ATAML from KNN.",
    ),
    Claim(
        "KNN beats the SVM and naive Bayes",
        "§C.3",
        "baselines",
        tuple(Comparison("knn", other, 9) for other in ("svm", "naive-bayes")),
    ),
    Claim(
        "ATAML beats Doc2Vec and Doc2VecC",
        "§C.3",
        "baselines",
        tuple(Comparison(ATAML, rival, 10) for rival in DOCUMENT_VECTORS),
    ),
    Claim(
        "The non-linear classifier improves on prototypes",
        "the hybrid paper",
        "hybrid",
        (Comparison("hybrid-protonet", "protonet", replicates=TEN_SEEDS),),
        unlike="The paper gives this as its aim, with no scores or public data. We train ten seeds on "
        "crisis-tweets, with the same search for each network. The hybrid has three additions of ours, "
        "and does worse without them.",
    ),
)
