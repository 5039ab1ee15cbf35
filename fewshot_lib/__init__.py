"""The library behind the book. Start at `methods.ataml` for the idea, or `experiments.runner` for a run.

The names below are imported when they are first used, so `import fewshot_lib` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # For editors and type checkers, which cannot follow `__getattr__`.
    from fewshot_lib.classifier import FewShotClassifier as FewShotClassifier
    from fewshot_lib.data.corpora import load_corpus as load_corpus
    from fewshot_lib.data.episodes import Examples as Examples
    from fewshot_lib.methods.adapters import from_function as from_function
    from fewshot_lib.methods.adapters import from_sklearn as from_sklearn
    from fewshot_lib.methods.protocol import Checkpoint as Checkpoint
    from fewshot_lib.methods.protocol import Context as Context
    from fewshot_lib.methods.protocol import Learner as Learner
    from fewshot_lib.methods.protocol import Method as Method
    from fewshot_lib.methods.protocol import Predictor as Predictor
    from fewshot_lib.methods.protocol import Rule as Rule
    from fewshot_lib.methods.protocol import Trace as Trace
    from fewshot_lib.studies.results import results as results

_MODULE_OF = {
    "FewShotClassifier": "classifier",
    "load_corpus": "data.corpora",
    "Examples": "data.episodes",
    "results": "studies.results",
    "from_function": "methods.adapters",
    "from_sklearn": "methods.adapters",
    "Checkpoint": "methods.protocol",
    "Context": "methods.protocol",
    "Learner": "methods.protocol",
    "Method": "methods.protocol",
    "Predictor": "methods.protocol",
    "Rule": "methods.protocol",
    "Trace": "methods.protocol",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
