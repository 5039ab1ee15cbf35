"""A classifier's answers as the cells of a table, and a tally of them."""

from collections.abc import Iterable, Iterator
from itertools import compress, tee

import numpy as np

from fewshot_lib.classifier.answering import Answer, Answerer
from fewshot_lib.user_files.csv_output import Cell
from fewshot_lib.user_files.label_cells import BETWEEN_LABELS


def answer_cells(texts: Iterable[str], answerer: Answerer, top: int = 0) -> Iterator[list[Cell]]:
    """For each text, its label and score, and then those of its `top` likeliest labels."""
    texts, ahead = tee(texts)  # The answerer reads a batch ahead of the row that is written.
    answers = answerer.answers(filter(None, ahead))
    names = list(map(str, answerer.classes))
    for text in texts:
        cells = _cells(next(answers), names, top) if text else []
        yield cells + [""] * (2 + 2 * top - len(cells))


def _cells(answer: Answer, names: list[str], top: int) -> list[Cell]:
    cells: list[Cell] = [BETWEEN_LABELS.join(compress(names, answer.chosen & answer.accepted)), answer.score]
    for column in np.argsort(-answer.probabilities, kind="stable")[: top if answer.readable else 0]:
        cells += [names[column], float(answer.probabilities[column])]
    return cells


def tally(answerer: Answerer, rows: int) -> Iterator[str]:
    """What to tell the user, once all the rows are answered."""
    yield from answerer.warnings()
    texts, accepted, none = (answerer.counts[name] for name in ("texts", "accepted", "none"))
    if texts < rows:
        yield f"rows with no text, and so no label: {rows - texts:,} of {rows:,}"
    if none:
        yield f'rows that are "none of these", and so have no label: {none:,} of {rows:,}'
    if answerer.precision is not None and texts:
        yield (
            f"labelled {accepted - none:,} of {texts:,} rows ({(accepted - none) / texts:.0%}), and left "
            f"{texts - accepted:,} unsure ones empty"
        )
    if answerer.precision is not None and accepted > none:
        yield f"this rests on {len(answerer.evidence):,} labelled rows, and holds for rows like those"
    if shortfall := answerer.shortfall():
        yield shortfall
