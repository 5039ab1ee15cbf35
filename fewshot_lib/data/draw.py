"""Drawing a small corpus from a large source, so that nothing crosses between its splits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from fewshot_lib.data.corpus import SPLITS, Document
from fewshot_lib.data.manifest import Manifest, hash_texts

SEED = 2018
PER_LABEL = 20
# Labels in train, validation and test: miniRCV1's (ATAML paper, Table 5), and so its stand-ins'.
SINGLE_SIZES = (30, 13, 12)
MULTI_SIZES = (70, 12, 20)


def same_text(text: str) -> str:
    """What copies of a text have in common."""
    return " ".join(text.lower().split())


def distinct(documents: Iterable[Document]) -> list[Document]:
    """Keep the first of the texts that differ only in case and spacing, with the labels of them all."""
    kept: dict[str, Document] = {}
    for document in documents:
        key = same_text(document.text)
        first = kept.get(key, document)
        kept[key] = Document(first.id, first.text, tuple(sorted({*first.labels, *document.labels})))
    return list(kept.values())


def label_counts(documents: Iterable[Document]) -> Counter[str]:
    return Counter(label for document in documents for label in document.labels)


def commonest(documents: Iterable[Document], count: int) -> list[str]:
    """The `count` labels with the most documents. Ties go by name."""
    counts = label_counts(documents)
    return sorted(counts, key=lambda label: (-counts[label], label))[:count]


def deal_labels(labels: Iterable[str], sizes: Sequence[int], seed: int = SEED) -> dict[str, list[str]]:
    """Shuffle the labels and deal `sizes` of them to train, validation and test."""
    shuffled = np.random.default_rng(seed).permutation(sorted(labels))
    hands = np.split(shuffled, np.cumsum(sizes))
    return {split: hand.tolist() for split, hand in zip(SPLITS, hands, strict=False)}


def deal_again(first: Mapping[str, Sequence[str]], seed: int) -> dict[str, list[str]]:
    """The labels of a replicate: those of train and test are shuffled together, and dealt anew.

    The validation labels stay. Settings were chosen on them, so none of them may become a test label.
    """
    sizes = len(first["train"]), 0, len(first["test"])
    labels = deal_labels([*first["train"], *first["test"]], sizes, seed)
    return labels | {"validation": list(first["validation"])}


def draw(
    documents: Sequence[Document],
    labels: Mapping[str, Sequence[str]],
    *,
    multi_label: bool,
    per_label: int = PER_LABEL,
    seed: int = SEED,
) -> Manifest:
    """Choose about `per_label` documents for each of the `labels` of each split.

    A single-label corpus takes only documents with one label. A document joins one split only, so the
    rarest label chooses first, before commoner ones use its documents up.
    """
    rng = np.random.default_rng(seed)
    split_of = {label: split for split in SPLITS for label in labels[split]}
    shuffled = [documents[i] for i in rng.permutation(len(documents))]
    eligible = [document for document in shuffled if multi_label or len(document.labels) == 1]
    frequency = label_counts(eligible)
    rarest_first = sorted(split_of, key=lambda label: (frequency[label], label))

    chosen: dict[str, dict[str, tuple[str, ...]]] = {split: {} for split in SPLITS}  # Each id's shown labels.
    taken: dict[str, Document] = {}
    hidden = 0
    for label in rarest_first:
        split = split_of[label]
        already_chosen = sum(label in shown for shown in chosen[split].values())
        candidates = [each for each in eligible if label in each.labels and each.id not in taken]
        for document in candidates[: max(per_label - already_chosen, 0)]:
            in_corpus = [other for other in document.labels if other in split_of]
            shown = tuple(other for other in in_corpus if split_of[other] == split)
            hidden += len(in_corpus) - len(shown)
            chosen[split][document.id] = shown
            taken[document.id] = document
    return Manifest(
        multi_label=multi_label,
        labels={split: tuple(sorted(labels[split])) for split in SPLITS},
        documents={split: dict(sorted(chosen[split].items())) for split in SPLITS},
        hidden_labels=hidden,
        text_hash=hash_texts(taken, taken),
    )
