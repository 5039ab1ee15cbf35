"""A method from a notebook's cells, which has no file to fingerprint."""

import sys
from types import ModuleType

import pytest
from own_methods import FUNCTION, MINE, accuracy, spec

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.runner import run_all


@pytest.fixture
def run_cell(cache, monkeypatch):
    """Execute code as a notebook does: in a module `__main__` that has no file."""
    notebook = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    return lambda code: exec(code, vars(notebook))


def test_a_class_from_a_cell_runs_in_this_process_whatever_the_jobs(run_cell):
    run_cell(MINE)
    specs = [spec(sys.modules["__main__"].Mine), spec("__main__:Mine", settings={"size": 2})]
    first, second = run_all(specs, Options(jobs=2))
    assert first.result == second.result
    run_cell("def shared_words(text, example): return -len(set(text.split()) & set(example.split()))")
    assert accuracy(specs[0]) < 20 < sum(first.result["accuracy"]) / 4


PIPELINE = """
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from fewshot_lib import from_sklearn
def features(texts): return [[len(text) ** 1] for text in texts]
Mine = from_sklearn(make_pipeline(FunctionTransformer(features), SVC(C=2)))
"""
DECORATED = """
from dataclasses import dataclass
from functools import cache, cached_property
from fewshot_lib import Learner, Method
from typing import NamedTuple
class Pair(NamedTuple):
    left: int = 2
LIMIT = 3
@cache
def words(text): return text.split()[:LIMIT] * 4
@dataclass(frozen=True)
class Own(Learner):
    size: int = 5
    @cached_property
    def first(self): return 6
    @property
    def second(self): return 7
    @staticmethod
    def third(): return Pair(8)
    def adapt(self, support): return lambda texts: [words(text) for text in texts]
class Mine(Method):
    _private: int = 9
    def load(self, checkpoint, context): return Own()
"""


@pytest.mark.parametrize(
    ("cell", "old"),
    [
        (FUNCTION.format("np.ones((len(texts), 5))"), "5"),
        *((PIPELINE, digit) for digit in "12"),
        *((DECORATED, digit) for digit in "23456789"),
    ],
)
def test_a_cell_keeps_its_key_until_something_that_the_method_uses_is_edited(run_cell, cell, old):
    keys = []
    for code in (cell, "unrelated = 1", cell, cell.replace(old, "10")):
        run_cell(code)
        keys.append(spec("__main__:Mine").key())
    assert keys[0] == keys[1] == keys[2] != keys[3]


def test_a_cell_that_holds_what_cannot_be_fingerprinted_is_never_answered_from_the_cache(run_cell):
    run_cell("numbers = (n for n in range(9))\n" + FUNCTION.format("next(numbers)"))
    assert spec("__main__:Mine").key() != spec("__main__:Mine").key()
