"""Which runs stand behind the leaderboard of the standard benchmarks.

To add a row, list it in ROWS, and run `make records PARTS=benchmark`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from fewshot_lib.data.standard import BENCHMARKS, CLASS_SPLITS, split_name
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.spec import Spec, make_spec

N_WAY = 5
SHOTS = (1, 5)
EPISODES = 200  # For each class split.
FIRST_SPLIT = (1,)


@dataclass(frozen=True)
class Entry:
    """A method on all seven benchmarks, at 1 and 5 shots. It is trained anew on each class split."""

    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)  # Changes to those of the `full` profile.
    variant: str = ""  # What the changes are, in a few words, where a table should say so.
    class_splits: tuple[int, ...] = CLASS_SPLITS
    episodes: int = EPISODES
    study: str = "scores"

    def spec(self, benchmark: str, class_split: int, k_shot: int) -> Spec:
        options = Options(profile="full", n_way=N_WAY, k_shot=k_shot, episodes=self.episodes)
        corpus = split_name(benchmark, class_split)
        return make_spec(self.method, corpus, options, study=self.study, settings=self.settings)

    def cell(self, benchmark: str, k_shot: int) -> list[Spec]:
        """The runs behind one figure of the leaderboard."""
        return [self.spec(benchmark, class_split, k_shot) for class_split in self.class_splits]

    def specs(self) -> list[Spec]:
        return [spec for benchmark in BENCHMARKS for k in SHOTS for spec in self.cell(benchmark, k)]

    def cost_specs(self) -> list[Spec]:
        """For each benchmark, the time of one 1-shot task. These share the first split's training."""
        timed = replace(self, episodes=2, study="cost")
        return [timed.spec(benchmark, 1, k_shot=1) for benchmark in BENCHMARKS]


def on_first_split(method: str, episodes: int = EPISODES, **settings: Any) -> Entry:
    """For a network that takes minutes to train. Such rows have a table of their own."""
    return Entry(method, settings, class_splits=FIRST_SPLIT, episodes=episodes)


ROWS: tuple[Entry, ...] = (
    Entry("tfidf-ridge"),
    Entry("mean-vectors", {"max_tokens": None}),  # Whole texts, as for the other row of word counts.
    Entry("signatures"),
    Entry("sentence-prototypes"),
    Entry("sentence-prototypes-names"),
    Entry("sentence-r2d2"),
    Entry("sentence-meta"),
    Entry("sentence-meta-names"),
    Entry("sentence-meta-joint"),
    on_first_split("ataml-tcn-att"),
    on_first_split("maml-tcn-att", 60),
    on_first_split("hybrid-protonet"),
)

# Each is a method of ROWS with one thing changed. It is paired with that row, on its own class splits.
ABLATIONS: tuple[Entry, ...] = tuple(
    Entry(method, {part: False}, variant, FIRST_SPLIT, episodes=100)
    for method, part, variant in (
        ("sentence-meta", "layers", "without the start mark and the middle layer"),
        ("sentence-meta", "neighbours", "without the neighbours"),
        ("sentence-meta", "attention", "without the attention"),
        ("sentence-meta", "words", "without the words"),
        ("sentence-meta", "metric", "without the metric"),
        ("sentence-meta", "meta_learn", "without the training on episodes"),
        ("sentence-meta-joint", "evenness", "without the guess of evenness"),
    )
)

# A `joint` method, and then the `names` method that is its control, with few, many and uneven queries.
QUERY_STUDY: tuple[str, ...] = ("sentence-meta-joint", "sentence-meta-names")


def query_entry(method: str) -> Entry:
    return Entry(method, class_splits=FIRST_SPLIT, episodes=100, study="queries")


def all_specs() -> list[Spec]:
    entries = (*ROWS, *ABLATIONS, *map(query_entry, QUERY_STUDY))
    specs = [spec for entry in entries for spec in entry.specs()]
    return specs + [spec for entry in ROWS for spec in entry.cost_specs()]
