"""A lab's variant: other numbers on paper, other data in the real run, other inputs for the hidden checks.

A notebook of `book/labs/` is a template. Wherever a number varies, in prose or in code, it has a placeholder
such as `VARIANT.rate` or `VARIANT.tin[0]`. That is also Python, so the template runs as it stands: its cell
with the tag `template` sets `VARIANT`.
"""

import re
from pathlib import Path
from types import SimpleNamespace

import nbformat
import numpy as np

from fewshot_lib.course.paper_exercises import PAPER_EXERCISES

_PLACEHOLDER = re.compile(r"\bVARIANT(\.\w+(?:\[\d+\])*)")


def variant(lab: str, seed: int | None = None) -> SimpleNamespace:
    """The values of a lab's placeholders. With no seed, they are those of the site.

    Teachers hand out a seed's numbers, so the draws and their order must not change.
    """
    exercise = PAPER_EXERCISES[lab]
    if seed is None:
        return SimpleNamespace(**exercise.published, data_seed=0, hidden_seed=100)
    rng = np.random.default_rng([seed, *lab.encode()])
    return SimpleNamespace(
        **exercise.redraw(rng), data_seed=rng.integers(1, 10**6), hidden_seed=rng.integers(10**6, 10**15)
    )


def read_lab(template: Path, seed: int | None = None) -> nbformat.NotebookNode:
    """A lab's solution, with a variant's numbers. Nothing of the template is left in it, nor is the seed."""
    values = variant(template.stem, seed)
    notebook = nbformat.read(template, as_version=4)
    notebook.cells = [cell for cell in notebook.cells if "template" not in cell.metadata.get("tags", [])]
    for cell in notebook.cells:
        cell.source = _PLACEHOLDER.sub(lambda match: ("{0" + match[1] + "}").format(values), cell.source)
    return notebook
