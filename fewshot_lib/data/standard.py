"""The seven standard benchmarks of few-shot text classification, each with five published class splits.

The five splits of a benchmark deal the same texts anew, so they share one manifest. It lists no ids: a rule
chooses the texts, and a hash holds it to the same ones. `python -m fewshot_lib.data.standard NAME` prints it.
"""

import hashlib
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib import resources
from typing import Literal

from pydantic import BaseModel

from fewshot_lib.data.corpus import SPLITS, Corpus, Document, Split
from fewshot_lib.data.draw import distinct, label_counts
from fewshot_lib.data.sources import intents, laqda, newsgroups
from fewshot_lib.errors import UserError
from fewshot_lib.storage import digest

CLASS_SPLITS = (1, 2, 3, 4, 5)
_PUBLISHED_PARTS = dict(zip(SPLITS, ("train", "valid", "test"), strict=True))


@dataclass(frozen=True)
class Benchmark:
    """One of the seven: where its texts and its class splits come from, and how it is sampled."""

    title: str
    about: str
    read: Callable[[], Iterable[Document]]
    downloads: Callable[[], list[str]]
    published_labels: Callable[[int, str], list[str]]
    n_query: int  # Queries a label in an episode, as in LAQDA's scripts.
    most_texts: int = 250  # A label with more has a sample of them, so that a laptop can encode all seven.


def _from_laqda(title: str, about: str, folder: str, n_query: int) -> Benchmark:
    read, downloads = partial(laqda.read, folder), partial(laqda.downloads, folder)
    return Benchmark(title, about, read, downloads, partial(laqda.published_labels, folder), n_query)


def _from_protaugment(title: str, about: str, folder: str) -> Benchmark:
    read, downloads = partial(intents.read, folder), partial(intents.downloads, folder)
    return Benchmark(title, about, read, downloads, partial(intents.published_labels, folder), n_query=5)


BENCHMARKS = {
    "huffpost": _from_laqda("HuffPost", "HuffPost headlines, by section", "HuffPost", n_query=25),
    "20news": Benchmark(
        "20 Newsgroups",
        "Usenet posts, by newsgroup",
        newsgroups.read,
        newsgroups.downloads,
        partial(laqda.published_labels, "20News"),
        n_query=25,
        most_texts=150,  # A post is ten times as long as the others' texts.
    ),
    "reuters": _from_laqda(
        "Reuters", "Reuters news as Bao et al. sampled it, by topic", "Reuters", n_query=15
    ),
    "banking77": _from_protaugment("Banking77", "Banking77 customer requests, by intent", "BANKING77"),
    "hwu64": _from_protaugment("HWU64", "HWU64 requests to a home assistant, by intent", "HWU64"),
    "clinc150": _from_protaugment("CLINC150", "CLINC150 requests to an assistant, by intent", "OOS"),
    "liu": _from_protaugment("Liu", "Liu et al.'s requests to a home assistant, by intent", "Liu"),
}


class BenchmarkManifest(BaseModel, frozen=True):
    """Fixes a benchmark: how many texts each label has, their hash, and the labels of each class split."""

    format: Literal[1] = 1
    n_query: int
    source_texts: int  # Before copies are dropped,
    distinct_texts: int  # and after that, but before the sample.
    sizes: dict[str, int]
    text_hash: str
    class_splits: tuple[dict[str, tuple[str, ...]], ...]  # The labels are in their published order.


@dataclass(frozen=True)
class ClassSplit:
    """One class split of a benchmark. It answers the same questions as a `Manifest`, with no download."""

    benchmark: str
    number: int
    multi_label = False

    @property
    def about(self) -> str:
        return f"{BENCHMARKS[self.benchmark].about}; published class split {self.number}"

    @property
    def labels(self) -> dict[str, tuple[str, ...]]:
        published = benchmark_manifest(self.benchmark).class_splits[self.number - 1]
        return {split: tuple(sorted(published[split])) for split in SPLITS}

    @cached_property
    def fingerprint(self) -> str:
        manifest = benchmark_manifest(self.benchmark)
        return digest([manifest.text_hash, manifest.n_query, self.labels])

    def counts(self, split: str) -> dict[str, int]:
        """How many documents each label of a split has."""
        sizes = benchmark_manifest(self.benchmark).sizes
        return {label: sizes[label] for label in self.labels[split]}

    def load(self, name: str) -> Corpus:
        """The corpus with its texts. Its background is meta-train, as in the published protocol."""
        documents, n_query = _checked_documents(self.benchmark), benchmark_manifest(self.benchmark).n_query

        def split(labels: tuple[str, ...]) -> Split:
            wanted = set(labels)
            members = tuple(document for document in documents if document.labels[0] in wanted)
            return Split(labels, members, multi_label=False, n_query=n_query)

        train, validation, test = (split(self.labels[part]) for part in SPLITS)
        return Corpus(name, train, validation, test, background=lambda: train.texts)


def split_name(benchmark: str, number: int) -> str:
    """The name of a class split as a corpus, such as `hwu64-3`."""
    return f"{benchmark}-{number}"


@cache
def benchmark_manifest(benchmark: str) -> BenchmarkManifest:
    file = resources.files("fewshot_lib.data") / "manifests" / "standard" / f"{benchmark}.json"
    return BenchmarkManifest.model_validate_json(file.read_bytes())


def usable(documents: Iterable[Document]) -> list[Document]:
    """One copy of each text. A text that the source lists under two labels has no right answer, and goes."""
    return [document for document in distinct(documents) if len(document.labels) == 1]


def sample(documents: Sequence[Document], most_texts: int) -> list[Document]:
    """For each label, the documents whose ids have the smallest SHA-256: a random sample with no seed."""
    by_label = defaultdict(list)
    for document in sorted(documents, key=lambda document: hashlib.sha256(document.id.encode()).digest()):
        by_label[document.labels[0]].append(document)
    return [document for label in sorted(by_label) for document in by_label[label][:most_texts]]


def _hash(documents: Sequence[Document]) -> str:
    return digest([(document.id, document.text, document.labels) for document in documents])


@cache
def _checked_documents(name: str) -> list[Document]:
    benchmark = BENCHMARKS[name]
    documents = sample(usable(benchmark.read()), benchmark.most_texts)
    if _hash(documents) != benchmark_manifest(name).text_hash:
        files = ", ".join(benchmark.downloads())
        raise UserError(
            f"the texts of {name} differ from those its manifest was drawn from; get {files} again"
        )
    return documents


def draw_manifest(benchmark: Benchmark) -> BenchmarkManifest:
    source = list(benchmark.read())
    candidates = usable(source)
    documents = sample(candidates, benchmark.most_texts)
    return BenchmarkManifest(
        n_query=benchmark.n_query,
        source_texts=len(source),
        distinct_texts=len(candidates),
        sizes=dict(label_counts(documents)),
        text_hash=_hash(documents),
        class_splits=tuple(
            {
                split: tuple(benchmark.published_labels(number, part))
                for split, part in _PUBLISHED_PARTS.items()
            }
            for number in CLASS_SPLITS
        ),
    )


if __name__ == "__main__":
    print(draw_manifest(BENCHMARKS[sys.argv[1]]).model_dump_json())
