"""The splits and seeds over which a run on any corpus is replicated, and what an interval over them holds."""

from collections.abc import Sequence
from itertools import count, takewhile

from fewshot_lib.data.corpora import PUBLIC, STANDARD, load_manifest
from fewshot_lib.data.corpus import SPLITS
from fewshot_lib.data.standard import CLASS_SPLITS, split_name
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.spec import Spec

MOST_REPLICATES = 100
_SEEDS = 2**32


def replicates_of(corpus: str, seed: int, wanted: int) -> list[tuple[str, int]]:
    """The corpus and the seed of each. Both count up from those given, as far as there are splits."""
    splits = _splits_from(corpus)
    if splits and not 1 <= wanted <= len(splits):
        raise UserError(
            f"replicates is {wanted}, but the splits from {corpus} end at {splits[-1]}; "
            f"choose from 1 to {len(splits)}"
        )
    if not 1 <= wanted <= MOST_REPLICATES:
        raise UserError(f"replicates is {wanted}; choose from 1 to {MOST_REPLICATES}")
    if seed + wanted > _SEEDS:
        raise UserError(f"{wanted} replicates take seeds beyond {_SEEDS - 1}; choose a smaller --seed")
    return [(splits[number] if splits else corpus, seed + number) for number in range(wanted)]


def _splits_from(corpus: str) -> list[str]:
    """The corpus and the splits that follow it. A corpus with only one split has none."""
    if corpus in STANDARD:
        first = STANDARD[corpus]
        return [corpus, *(split_name(first.benchmark, n) for n in CLASS_SPLITS if n > first.number)]
    for name in PUBLIC:
        family = [name, *takewhile(PUBLIC.__contains__, (f"{name}-{number}" for number in count(2)))]
        if corpus in family and len(family) > 1:
            return family[family.index(corpus) :]
    return []


def labels_of(spec: Spec) -> dict[str, frozenset[str]]:
    """Those of each split of a run's corpus. It needs no download."""
    if spec.table:
        return {split: frozenset(getattr(spec.load_corpus(), split).labels) for split in SPLITS}
    return {split: frozenset(own) for split, own in load_manifest(spec.corpus, spec.rcv1).labels.items()}


def replicates_note(specs: Sequence[Spec]) -> str:
    """What differs between two or more replicates of a run, and so what their interval covers."""
    first, last = specs[0], specs[-1]
    seeds, labels = f"seeds {first.seed} to {last.seed}", [labels_of(spec) for spec in specs]
    if all(own == labels[0] for own in labels):
        note = f"The replicates differ only in their {seeds}, so the intervals hold for this one split."
        if first.study == "validation" and first.fingerprints() == last.fingerprints():
            note += " All meet the same episodes, so the intervals cover only the luck of the training."
        return note
    if first.table:
        note = f"Each replicate deals the file's labels anew, with {seeds}."
    else:
        note = f"The replicates are the splits {first.corpus} to {last.corpus}, with {seeds}."
    if first.study == "validation":
        if any(one["validation"] & other["test"] for one in labels for other in labels):
            note += " One replicate's validation labels are another's test labels, so a setting that is"
            note += " chosen over all of them has seen test labels."
        elif all(own["validation"] == labels[0]["validation"] for own in labels):
            note += " All have the same validation labels."
    return note
