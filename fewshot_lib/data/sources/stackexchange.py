"""Stack Exchange questions, tagged by their authors: open stand-ins with the shape of miniRCV1."""

import csv
import html
import re
import zipfile
from collections.abc import Iterator, Sequence

from fewshot_lib.data.corpus import Document
from fewshot_lib.data.download import fetch
from fewshot_lib.data.draw import MULTI_SIZES, SINGLE_SIZES, commonest, deal_again, deal_labels, draw
from fewshot_lib.data.manifest import Manifest

_SITES = ("biology", "cooking", "crypto", "robotics")
_HTML_TAG = re.compile(r"<[^>]*>")


def downloads(sites: Sequence[str] = _SITES) -> list[str]:
    return [f"stackexchange/{site}.csv.zip" for site in sites]


def read(sites: Sequence[str] = _SITES) -> Iterator[Document]:
    """Title and body. Ids and tags carry the site's name, because the sites reuse both."""
    for site, name in zip(sites, downloads(sites), strict=True):
        table = zipfile.Path(fetch(name), f"{site}.csv")
        with table.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                body = html.unescape(_HTML_TAG.sub(" ", row["content"]))
                tags = tuple(f"{site}/{tag}" for tag in row["tags"].split() if tag != "untagged")
                yield Document(f"{site}/{row['id']}", " ".join(f"{row['title']} {body}".split()), tags)


def read_cooking() -> Iterator[Document]:
    """One site, for the multi-label corpus: tags of two sites could never meet on a question."""
    return read(["cooking"])


def _deal_tags(questions: Sequence[Document]) -> dict[str, list[str]]:
    tags = commonest((question for question in questions if len(question.labels) == 1), sum(SINGLE_SIZES))
    return deal_labels(tags, SINGLE_SIZES)


def draw_single(questions: Sequence[Document]) -> Manifest:
    return draw(questions, _deal_tags(questions), multi_label=False)


def draw_replicate(seed: int, questions: Sequence[Document]) -> Manifest:
    """The single-label corpus with its train and test tags dealt again, and its questions drawn again."""
    return draw(questions, deal_again(_deal_tags(questions), seed), multi_label=False, seed=seed)


def draw_multi(questions: Sequence[Document]) -> Manifest:
    return draw(questions, deal_labels(commonest(questions, sum(MULTI_SIZES)), MULTI_SIZES), multi_label=True)
