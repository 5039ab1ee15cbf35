"""Reuters-21578 (the ApteMod version), and the corpora drawn from it."""

import html
from collections.abc import Iterator, Sequence

from fewshot_lib.data.corpus import Document
from fewshot_lib.data.draw import PER_LABEL, deal_again, deal_labels, draw, label_counts
from fewshot_lib.data.manifest import Manifest
from fewshot_lib.data.sources.nltk_files import REUTERS

# The split of Bao, Wu, Chang and Barzilay (2020).
_BAO_SPLIT = {
    "train": "acq alum bop cocoa coffee copper cotton cpi crude earn gnp gold grain interest ipi",
    "validation": "iron-steel jobs livestock money-fx money-supply",
    "test": "nat-gas orange reserves retail rubber ship sugar tin trade veg-oil wpi",
}


def downloads() -> list[str]:
    return REUTERS.downloads()


def read() -> Iterator[Document]:
    folder = REUTERS.folder()
    for line in folder.joinpath("cats.txt").read_text("latin-1").splitlines():
        name, *topics = line.split()
        text = html.unescape(folder.joinpath(name).read_text("latin-1"))
        yield Document(name, " ".join(text.split()), tuple(topics))


def headlines() -> Iterator[Document]:
    """The first line of each story, where that is a headline: Reuters set those in capitals."""
    folder = REUTERS.folder()
    for story in read():
        first_line = html.unescape(folder.joinpath(story.id).read_text("latin-1")).partition("\n")[0]
        if first_line.isupper():
            yield Document(story.id, " ".join(first_line.split()), story.labels)


def _deal_topics(stories: Sequence[Document]) -> dict[str, list[str]]:
    topics = [topic for topic, count in label_counts(stories).items() if count >= PER_LABEL]
    return deal_labels(topics, (30, 10, 15))


def draw_multi(stories: Sequence[Document]) -> Manifest:
    return draw(stories, _deal_topics(stories), multi_label=True)


def draw_replicate(seed: int, stories: Sequence[Document]) -> Manifest:
    """miniReuters with its train and test topics dealt again, and its stories drawn again."""
    return draw(stories, deal_again(_deal_topics(stories), seed), multi_label=True, seed=seed)


def draw_single(stories: Sequence[Document]) -> Manifest:
    return draw(stories, {split: topics.split() for split, topics in _BAO_SPLIT.items()}, multi_label=False)
