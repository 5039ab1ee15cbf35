"""A user's table as a corpus, under the same leak rules as the book's own."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from fewshot_lib.data.corpus import SPLITS, Corpus, Document
from fewshot_lib.data.draw import deal_labels, draw, label_counts
from fewshot_lib.data.manifest import Manifest, assemble
from fewshot_lib.errors import UserError
from fewshot_lib.storage import digest
from fewshot_lib.user_files.labels import Labelled, read_labelled, some
from fewshot_lib.user_files.texts import TextColumns

PER_LABEL = 200  # Episodes need no more, and some methods encode a whole split.
_FEWEST_WAYS = 2
_VALIDATION_LABELS = 2  # At least.
_SPLIT_NAMES = {name: name for name in SPLITS} | dict.fromkeys(["val", "valid", "dev"], "validation")


class TableCorpus(BaseModel, frozen=True):
    """All that a worker needs to draw the same corpus again, and to know that it is the same."""

    path: str
    columns: tuple[TextColumns, str]  # Of the text and the label.
    n_way: int
    k_shot: int
    seed: int
    encoding: str | None = None
    fingerprint: str = ""  # Of the documents and their split. The path is no part of it.
    notes: tuple[str, ...] = ()  # What was left out, and how the rest was split.


def draw_table_corpus(
    path: Path,
    columns: tuple[TextColumns, str],
    n_way: int,
    k_shot: int,
    seed: int,
    encoding: str | None = None,
) -> TableCorpus:
    """Split a table for such episodes, or refuse one that cannot fill them."""
    wanted = TableCorpus(
        path=str(path.absolute()), columns=columns, n_way=n_way, k_shot=k_shot, seed=seed, encoding=encoding
    )
    return _draw(wanted)[0]


@cache
def load_table_corpus(table: TableCorpus) -> Corpus:
    now, manifest, documents = _draw(table)
    if now.fingerprint != table.fingerprint:
        raise UserError(f"{table.path} changed during the run; run it again")
    return assemble(table.path, manifest, documents)


def _draw(table: TableCorpus) -> tuple[TableCorpus, Manifest, list[Document]]:
    labelled = read_labelled(Path(table.path), *table.columns, keep_no_label=False, encoding=table.encoding)
    split_of = _splits_in_column(table.path, labelled)
    manifest = _draw_manifest(table, labelled, split_of)
    notes = [*labelled.notes, *_notes_on_the_draw(table, labelled, manifest, by_column=bool(split_of))]
    # Documents that the manifest leaves out count too: they are the background text.
    fingerprint = digest([manifest.fingerprint, [[each.text, each.labels] for each in labelled.documents]])
    drawn = table.model_copy(update={"fingerprint": fingerprint, "notes": tuple(notes)})
    return drawn, manifest, labelled.documents


def _draw_manifest(table: TableCorpus, labelled: Labelled, split_of: dict[str, str]) -> Manifest:
    """A document joins one split only, so a draw can leave another label short. Then it is made again."""
    usable = _usable_labels(label_counts(labelled.documents), table.k_shot)
    while True:
        if split_of:
            labels = _split_as_given(table, usable, split_of)
        else:
            labels = _split_by_seed(table, usable, total=len(labelled.splits))
        manifest = draw(
            labelled.documents,
            labels,
            multi_label=labelled.multi_label,
            per_label=max(PER_LABEL, 2 * table.k_shot),
            seed=table.seed,
        )
        still_usable = _usable_labels(manifest.all_counts(), table.k_shot)
        if still_usable == usable:
            return manifest
        usable = still_usable


def _usable_labels(counts: Mapping[str, int], k_shot: int) -> list[str]:
    """Those with enough texts for a support set and a query."""
    return sorted(label for label, count in counts.items() if count > k_shot)


def _notes_on_the_draw(
    table: TableCorpus, labelled: Labelled, manifest: Manifest, by_column: bool
) -> list[str]:
    notes = []
    if short := sorted(labelled.splits.keys() - manifest.all_counts()):
        notes.append(f"left out the labels with fewer than {table.k_shot + 1} texts: {some(short)}")
    if manifest.hidden_labels:
        notes.append(f"labels hidden on texts that went to another split: {manifest.hidden_labels}")
    sizes = "/".join(str(len(manifest.labels[split])) for split in SPLITS)
    decided_by = "the split column" if by_column else f"seed {table.seed}"
    texts = sum(len(manifest.documents[split]) for split in SPLITS)
    notes.append(
        f"{sizes} labels in train/validation/test, by {decided_by}, "
        f"with {texts:,} of {len(labelled.documents):,} texts"
    )
    return notes


def _splits_in_column(path: str, labelled: Labelled) -> dict[str, str]:
    """Each label's split, or nothing if the table gives none."""
    if not any(value for values in labelled.splits.values() for value in values):
        return {}
    split_of: dict[str, str] = {}
    for label, values in labelled.splits.items():
        for value, line in values.items():
            split = _SPLIT_NAMES.get(value.casefold())
            if split is None:
                raise UserError(f"{path}, line {line}: the split is {value!r}; write {', '.join(SPLITS)}")
            if split_of.setdefault(label, split) != split:
                raise UserError(
                    f"{path}, line {line}: {label!r} is in both {split_of[label]} and {split}, but a method "
                    "is tested on labels that it never saw; give each label one split, or remove that column"
                )
    return split_of


def _split_as_given(table: TableCorpus, usable: list[str], split_of: dict[str, str]) -> dict[str, list[str]]:
    labels = {split: [label for label in usable if split_of[label] == split] for split in SPLITS}
    needed = {"train": table.n_way, "validation": _VALIDATION_LABELS, "test": table.n_way}
    for split in SPLITS:
        count = len(labels[split])
        if count < needed[split]:
            advice = "add labels or texts to it"
            if count >= _FEWEST_WAYS:
                advice += f", or choose --n-way {count}"
            raise UserError(
                f"the {split} split of {table.path} needs {needed[split]} labels with {table.k_shot + 1} "
                f"texts or more, and has {count}; {advice}"
            )
    return labels


def _split_by_seed(table: TableCorpus, usable: list[str], total: int) -> dict[str, list[str]]:
    """About half for training, a fifth for validation and the rest for the test."""
    count, n_way = len(usable), table.n_way
    needed = 2 * n_way + _VALIDATION_LABELS
    if count < needed:
        raise UserError(
            f"{n_way}-way runs need {needed} labels with {table.k_shot + 1} texts or more ({n_way} to train, "
            f"{_VALIDATION_LABELS} to validate, {n_way} to test), and {table.path} has {count} among its "
            f"{total}; {_advice_for_too_few_labels(table, count, total)}"
        )
    test = max(n_way, count * 3 // 10)
    validation = min(max(_VALIDATION_LABELS, count // 5), count - test - n_way)
    return deal_labels(usable, (count - validation - test, validation, test), table.seed)


def _advice_for_too_few_labels(table: TableCorpus, usable: int, total: int) -> str:
    """Only the ways out that are open to this table."""
    ways_out = []
    most_ways = (usable - _VALIDATION_LABELS) // 2
    if most_ways >= _FEWEST_WAYS:
        ways_out.append(f"choose --n-way {most_ways}")
    if total >= 2 * table.n_way + _VALIDATION_LABELS:
        ways_out.append("add texts" if table.k_shot == 1 else "add texts, or lower --k-shot")
    ways_out.append("use `fewshot fit`, which needs only 2 labels" if total > 1 else "add labels")
    return ", or ".join(ways_out)
