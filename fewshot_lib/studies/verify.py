"""Holding the published records to account: each must be whole, and a sample must come out again."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import Record, published_files, read_record
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.studies.needs import needs_download

_SECONDS = 120  # Of recorded time, in the default sample.


@dataclass(frozen=True)
class Finding:
    ok: bool
    about: str


def verify(options: Options, sample: int | None = None) -> Iterator[Finding]:
    """Check every file. Then train a random `sample` of the scored runs again, or by default cheap ones."""
    scored = []
    for path in published_files():
        try:
            record = read_record(path)
        except ValueError as error:
            yield Finding(False, f"{path.name} is damaged: {str(error).splitlines()[0]}")
            continue
        if record.key != record.spec.key(record.device):
            yield Finding(False, f"{path.name} was made by another revision of the code")
        elif record.spec.study in ("scores", "validation"):
            scored.append(record)
    if sample is not None and not 1 <= sample <= len(scored):
        raise UserError(f"--sample is {sample}; choose from 1 to {len(scored)}")
    chosen = random.Random(options.seed).sample(scored, sample) if sample else _cheap(scored)
    if not chosen:
        yield Finding(False, "there is no record to train again")
    again = run_all([record.spec for record in chosen], options.model_copy(update={"fresh": True}))
    yield from map(compare, chosen, again)


def _cheap(records: Sequence[Record]) -> list[Record]:
    """Each method's cheapest run that needs no download, as far as the time goes.

    None is in bfloat16, which can take far longer than its record says.
    """
    chosen: dict[str, Record] = {}
    left: float = _SECONDS
    for record in sorted(records, key=lambda record: sum(record.seconds.values())):
        if record.spec.settings.get("arithmetic") == "bfloat16":
            continue
        seconds = sum(record.seconds.values())
        if needs_download(record.spec.corpus) or record.spec.method in chosen or seconds > left:
            continue
        chosen[record.spec.method] = record
        left -= seconds
    return list(chosen.values())


def compare(recorded: Record, again: Record) -> Finding:
    """Each metric's mean must agree. Another processor rounds otherwise, and gradient steps amplify that."""
    name = f"{recorded.spec} ({recorded.key})"
    if recorded.diverged or again.diverged:
        ok = bool(recorded.diverged and again.diverged)
        return Finding(ok, f"{name}: diverged {'both times' if ok else 'only once'}")
    tolerance = 2.0 if recorded.spec.build().traits.amplifies_rounding else 0.1
    means = {m: (np.mean(recorded.result[m]), np.mean(values)) for m, values in again.result.items()}
    figures = "; ".join(
        f"{metric} {then:.2f} recorded, {now:.2f} now" for metric, (then, now) in means.items()
    )
    ok = all(abs(then - now) <= tolerance for then, now in means.values())
    return Finding(ok, f"{name}: {figures} (tolerance {tolerance:g})")
