"""The corpora by name. `python -m fewshot_lib.data.corpora NAME` prints the manifest that a builder draws."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import resources

from fewshot_lib.data.corpus import Corpus, Document
from fewshot_lib.data.draw import SEED, distinct
from fewshot_lib.data.manifest import Manifest, assemble
from fewshot_lib.data.sources import crisislex, intents, reuters, sentiment, stackexchange
from fewshot_lib.data.sources import rcv1 as minircv1
from fewshot_lib.data.standard import BENCHMARKS, CLASS_SPLITS, ClassSplit, split_name
from fewshot_lib.errors import UserError, check_choice


@dataclass(frozen=True)
class Source:
    """What a corpus is, how its source is read, and how its manifest was drawn."""

    about: str
    read: Callable[[], Iterable[Document]]
    draw: Callable[[Sequence[Document]], Manifest]
    downloads: Callable[[], list[str]]  # The pinned files that `read` would fetch on this machine.


@dataclass(frozen=True)
class Licensed:
    """A corpus with no committed manifest, because it is drawn from the user's own RCV1."""

    about: str
    multi_label: bool


PUBLIC = {
    "minireuters": Source(
        "Reuters-21578 news, several topics a story", reuters.read, reuters.draw_multi, reuters.downloads
    ),
    "reuters-single": Source(
        "Reuters-21578 news, one topic a story", reuters.read, reuters.draw_single, reuters.downloads
    ),
    "ministack-single": Source(
        "Stack Exchange questions, one tag a question",
        stackexchange.read,
        stackexchange.draw_single,
        stackexchange.downloads,
    ),
    "ministack-multi": Source(
        "Stack Exchange cooking questions, several tags a question",
        stackexchange.read_cooking,
        stackexchange.draw_multi,
        partial(stackexchange.downloads, ["cooking"]),
    ),
    "crisis-tweets": Source(
        "CrisisLexT26 tweets, by crisis", crisislex.read, crisislex.draw_events, crisislex.downloads
    ),
    "banking77": Source(
        "Banking77 customer requests, by intent",
        partial(intents.read, "BANKING77"),
        partial(intents.draw_published, "BANKING77"),
        partial(intents.downloads, "BANKING77"),
    ),
    "clinc150": Source(
        "CLINC150 requests to an assistant, by intent",
        partial(intents.read, "OOS"),
        partial(intents.draw_published, "OOS"),
        partial(intents.downloads, "OOS"),
    ),
    "cr": Source(
        "customers' reviews, by 2 sentiments; meta-train is HuffPost's",
        partial(sentiment.read, "cr"),
        partial(sentiment.draw_reviews, "cr"),
        partial(sentiment.downloads, "cr"),
    ),
    "sst5": Source(
        "film reviews, by 5 sentiments; meta-train is HuffPost's",
        partial(sentiment.read, "sst5"),
        partial(sentiment.draw_reviews, "sst5"),
        partial(sentiment.downloads, "sst5"),
    ),
}


def _replicates(
    name: str, labels: str, draw: Callable[[int, Sequence[Document]], Manifest], last: int
) -> dict[str, Source]:
    """Further splits of a corpus, numbered from 2. `draw` takes a seed, and the source's documents."""
    about = f"a replicate of {name}, with other test {labels}"
    return {
        f"{name}-{number}": replace(PUBLIC[name], about=about, draw=partial(draw, SEED + number - 1))
        for number in range(2, last + 1)
    }


PUBLIC |= _replicates("minireuters", "topics", reuters.draw_replicate, last=10)
PUBLIC |= _replicates("ministack-single", "tags", stackexchange.draw_replicate, last=5)
LICENSED = {
    "minircv1-single": Licensed("RCV1 news from your own copy, one topic a story", multi_label=False),
    "minircv1-multi": Licensed("RCV1 news from your own copy, several topics a story", multi_label=True),
}
# These four names alone mean the first class split. The other three could be taken for the samples above.
STANDARD = {name: ClassSplit(name, 1) for name in ("huffpost", "20news", "hwu64", "liu")}
STANDARD |= {split_name(name, n): ClassSplit(name, n) for name in BENCHMARKS for n in CLASS_SPLITS}
CORPORA: dict[str, Source | ClassSplit | Licensed] = {**PUBLIC, **STANDARD, **LICENSED}


def describe_corpora() -> dict[str, str]:
    """What each corpus is, with a benchmark's five class splits under one name, such as `hwu64-1..5`."""
    described = {}
    for name, corpus in CORPORA.items():
        if isinstance(corpus, ClassSplit) and name != corpus.benchmark:
            about = BENCHMARKS[corpus.benchmark].about
            described[f"{corpus.benchmark}-1..5"] = f"{about}; its five published class splits"
        else:
            described[name] = corpus.about
    return described


@cache
def load_manifest(name: str, rcv1: str | None = None) -> Manifest | ClassSplit:
    """The manifest of a corpus. Only miniRCV1 needs its text for this, from the path `rcv1`."""
    check_choice("corpus", name, CORPORA)
    if name in STANDARD:
        return STANDARD[name]
    if name in LICENSED:
        return minircv1.draw_topics(*_licensed(name, rcv1))
    file = resources.files("fewshot_lib.data") / "manifests" / f"{name}.json"
    return Manifest.model_validate_json(file.read_bytes())


@cache
def load_corpus(name: str, rcv1: str | None = None) -> Corpus:
    """A corpus with its texts, checked against its manifest."""
    manifest = load_manifest(name, rcv1)
    if isinstance(manifest, ClassSplit):
        return manifest.load(name)
    if name in LICENSED:
        return assemble(name, manifest, minircv1.read(*_licensed(name, rcv1)))
    return assemble(name, manifest, distinct(PUBLIC[name].read()))


def corpus_downloads(name: str) -> list[str]:
    """The pinned files that loading a corpus would fetch. RCV1 and a user's table have none."""
    if name in STANDARD:
        return BENCHMARKS[STANDARD[name].benchmark].downloads()
    return PUBLIC[name].downloads() if name in PUBLIC else []


def rcv1_report(name: str, rcv1: str | None) -> minircv1.Report:
    """Which labels a miniRCV1 corpus was drawn with, and which topics were short or dropped."""
    check_choice("miniRCV1 corpus", name, LICENSED)
    return minircv1.report(*_licensed(name, rcv1))


def _licensed(name: str, rcv1: str | None) -> tuple[str, bool]:
    if not rcv1:
        stand_in = name.replace("minircv1", "ministack")
        raise UserError(f"{name} needs your licensed copy of RCV1; give --rcv1 PATH, or use {stand_in}")
    return rcv1, LICENSED[name].multi_label


if __name__ == "__main__":
    source = PUBLIC[sys.argv[1]]
    print(source.draw(distinct(source.read())).model_dump_json())
