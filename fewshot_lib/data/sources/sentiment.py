"""Episodes on the sentiment of reviews, for methods that meet a task with no training on its kind.

Such a corpus has too few labels to split. So all of them are for meta-test, and a method that must be
meta-trained gets HuffPost's sections, as its first class split deals them.
"""

from collections.abc import Iterator, Sequence

from fewshot_lib.data.corpus import Document
from fewshot_lib.data.draw import draw
from fewshot_lib.data.manifest import Manifest
from fewshot_lib.data.sources import laqda
from fewshot_lib.data.sources.fixed_labels import read_part

_FILES = {"cr": "sent-conv/custrev.all", "sst5": "sent-conv/stsa.fine.test"}
_PER_LABEL = 100


def downloads(corpus: str) -> list[str]:
    return [_FILES[corpus], *laqda.downloads("HuffPost")]


def read(corpus: str) -> Iterator[Document]:
    """The reviews are those of the corpus's test part, each known by its place there."""
    for number, (text, label) in enumerate(zip(*read_part(corpus, "test"), strict=True), start=1):
        yield Document(str(number), text, (label,))
    yield from laqda.read("HuffPost")


def draw_reviews(corpus: str, documents: Sequence[Document]) -> Manifest:
    labels = {
        "train": laqda.published_labels("HuffPost", 1, "train"),
        "validation": laqda.published_labels("HuffPost", 1, "valid"),
        "test": sorted(set(read_part(corpus, "test")[1])),
    }
    return draw(documents, labels, multi_label=False, per_label=_PER_LABEL)
