"""A table of scores: which runs it needs, and what its cells and caption say."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fewshot_lib.data.corpora import CORPORA, load_manifest
from fewshot_lib.data.corpus import SPLITS
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.profiles import PROFILES
from fewshot_lib.experiments.records import Record, find_record
from fewshot_lib.experiments.spec import Spec, make_spec
from fewshot_lib.experiments.statistics import Estimate, estimate, leaders, paired
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.methods.scoring import metric_names
from fewshot_lib.studies.paper import SPLIT_SIZES, Layout, corpus_in_use, paper_figures

REFERENCE_ROWS = ("constant", "mean-vectors")
METRIC_LABELS = {"accuracy": "accuracy", "micro_f1": "micro-F1", "macro_f1": "macro-F1"}


def settings_of(options: Options) -> list[Options]:
    """The ATAML paper's four settings, less those that the options rule out."""
    ways = [options.n_way] if options.n_way else [5, 10]
    shots = [options.k_shot] if options.k_shot else [1, 5]
    return [
        options.model_copy(update={"n_way": n_way, "k_shot": k_shot}) for n_way in ways for k_shot in shots
    ]


def table_specs(layout: Layout, options: Options) -> list[Spec]:
    corpus = corpus_in_use(layout.corpus, options)
    methods = (*layout.methods, *REFERENCE_ROWS)
    return [make_spec(method, corpus, setting) for method in methods for setting in settings_of(options)]


@dataclass(frozen=True)
class Cell:
    """One run in one metric."""

    method: str
    n_way: int
    k_shot: int
    metric: str
    values: Sequence[float]  # One for each episode; none if the run diverged.
    paper: float | None
    full: Estimate | None  # The recorded `full` figure, beside that of a smaller profile.
    record: Record

    @property
    def column(self) -> tuple[str, int, int]:
        return self.metric, self.n_way, self.k_shot

    @property
    def score(self) -> Estimate | None:
        return estimate(self.values) if self.values else None


@dataclass(frozen=True)
class Table:
    """`records` answer `table_specs(layout, options)`. Those made after `started` count as run now."""

    number: int | None
    layout: Layout
    options: Options
    records: Sequence[Record]
    started: float

    @property
    def corpus(self) -> str:
        return corpus_in_use(self.layout.corpus, self.options)

    @property
    def metrics(self) -> tuple[str, ...]:
        return metric_names(load_manifest(self.corpus, self.records[0].spec.rcv1).multi_label)

    @cached_property
    def cells(self) -> list[Cell]:
        paper, full = paper_figures(self.number or 0), self._full_results()
        cells = []
        for metric in self.metrics:
            for record in self.records:
                run = record.spec.method, record.spec.n_way, record.spec.k_shot
                beside = estimate(full[run][metric]) if full.get(run) else None
                values = record.result.get(metric, [])
                cells.append(Cell(*run, metric, values, paper.get((*run, metric)), beside, record))
        return cells

    @property
    def _full_options(self) -> Options:
        return self.options.model_copy(update={"profile": "full", "episodes": None})

    def _full_results(self) -> dict[tuple[str, int, int], dict]:
        if PROFILES[self.options.profile].published:
            return {}
        found = ((spec, find_record(spec)) for spec in table_specs(self.layout, self._full_options))
        return {(spec.method, spec.n_way, spec.k_shot): record.result for spec, record in found if record}

    @cached_property
    def bold(self) -> set[tuple[str, tuple[str, int, int]]]:
        """(method, column) of each column's best rows. Small budgets hurt slow learners, and earn no bold."""
        if not PROFILES[self.options.profile].published:
            return set()
        columns: dict[tuple[str, int, int], dict[str, Sequence[float]]] = {}
        for cell in self.cells:
            if cell.values:
                columns.setdefault(cell.column, {})[cell.method] = cell.values
        return {(method, column) for column, rows in columns.items() for method in leaders(rows)}

    def gaps(self, first: str, second: str) -> dict[tuple[int, int], Estimate | None]:
        """For each (N, K), the paired difference between two rows in the first metric."""
        values = {(c.method, c.n_way, c.k_shot): c.values for c in self.cells if c.metric == self.metrics[0]}
        pairs = {(n, k): (values[first, n, k], values[second, n, k]) for _, n, k in values}
        return {setting: paired(*pair) if all(pair) else None for setting, pair in pairs.items()}

    @property
    def title(self) -> str:
        number = f"Table {self.number}. " if self.number else ""
        return f"{number}{self.layout.title}, on {self.corpus}"

    @property
    def notes(self) -> str:
        """Where the figures come from, and how far they can be trusted."""
        sentences = [
            self._episodes_note(),
            "The interval holds for this split and this trained model only.",
            self._training_note(),
            self._untrained_note(),
            self._records_note(),
            stand_in_note(self.layout.corpus, self.corpus),
            self.layout.remark,
        ]
        if self.bold:
            sentences.append(
                "Bold marks a column's best row, and those that a paired test cannot tell from it."
            )
        if any(cell.full for cell in self.cells):
            corpus = corpus_in_use(self.layout.corpus, self._full_options)
            sentences.append(f'"full" is the recorded figure of the full profile, on {corpus}.')
        sentences += [
            f"{record.spec} diverged: {record.diverged}." for record in self.records if record.diverged
        ]
        return " ".join(filter(None, sentences))

    def _episodes_note(self) -> str:
        """A slow method is tested on the start of the same list of episodes."""
        episodes = {find_row(record.spec.method).label: record.spec.episodes for record in self.records}
        most, *fewer = sorted(set(episodes.values()), reverse=True)
        sentences = [f"Each score is in percent: the mean and 95% interval over {most} test episodes."]
        for count in fewer:
            rows = [label for label in episodes if episodes[label] == count]
            sentences.append(f"Only the first {count} were used for {listed(rows)}.")
        if fewer:
            sentences.append("So compare two rows by their paired difference.")
        return " ".join(sentences)

    def _training_note(self) -> str:
        steps = [record.spec.settings["steps"] for record in self.records if record.curve]
        budget = f", for at most {max(steps)} steps" if steps else ""
        when = "for each setting" if PROFILES[self.options.profile].published else "at 1 shot only"
        return f"Profile {self.options.profile} trains {when}{budget}. The seed is {self.options.seed}."

    def _untrained_note(self) -> str:
        settings: dict[str, list[str]] = {}
        for record in self.records:
            if record.facts.get("best_step") == 0:
                spec = record.spec
                settings.setdefault(find_row(spec.method).label, []).append(
                    f"{spec.n_way}-way {spec.k_shot}-shot"
                )
        if not settings:
            return ""
        cells = "; ".join(f"{label} at {listed(own)}" for label, own in settings.items())
        return f"No training beat the first weights on meta-validation, so those were kept, for {cells}."

    def _records_note(self) -> str:
        runs = len(self.records)
        trained = sum(record.trained >= self.started for record in self.records)
        read = sum(record.created < self.started for record in self.records)
        tested = runs - trained - read
        between = f", {tested} tested now from an earlier training" if tested > 0 else ""
        return f"Of {runs} runs, {trained} were trained now{between} and {read} read from records."


def listed(items: Sequence[str]) -> str:
    """One or more items as a sentence lists them: "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def count_clear_gaps(tables: Sequence[Table], first: str, second: str) -> tuple[int, int, int]:
    """In how many settings `first` is clearly ahead, in how many clearly behind, and how many there are."""
    gaps = [gap for table in tables for gap in table.gaps(first, second).values() if gap]
    return sum(gap.above_zero for gap in gaps), sum(gap.below_zero for gap in gaps), len(gaps)


def stand_in_note(paper_corpus: str, corpus: str) -> str:
    if corpus == paper_corpus:
        return ""
    stand_in = f"{corpus} ({CORPORA[corpus].about})"
    return f"{stand_in} stands in for miniRCV1, so the paper's figures come from other data."


@dataclass(frozen=True)
class SplitTable:
    """Table 5: the labels in each split of the corpora in use, beside the paper's counts for miniRCV1."""

    options: Options
    number = 5
    title = "Table 5. Labels in each split"

    @property
    def counts(self) -> list[tuple[str, str, int, int]]:
        """(corpus, split, our count, the paper's)."""
        counts = []
        for name, printed in SPLIT_SIZES.items():
            spec = make_spec("constant", corpus_in_use(name, self.options), self.options)
            labels = load_manifest(spec.corpus, spec.rcv1).labels
            counts += [(spec.corpus, s, len(labels[s]), n) for s, n in zip(SPLITS, printed, strict=True)]
        return counts

    @property
    def notes(self) -> str:
        stand_ins = (stand_in_note(name, corpus_in_use(name, self.options)) for name in SPLIT_SIZES)
        return " ".join([f"Counted from the corpora of profile {self.options.profile}.", *stand_ins]).strip()
