"""The parameters of an executed chapter. They stand in its own cell, where a reader can change them."""

import ast
import json
import re

from nbformat import NotebookNode

from fewshot_lib.experiments.options import Options
from fewshot_lib.studies.commands import NO_EFFECT_ON_SCORES, public_value


def _tagged(notebook: NotebookNode, *tags: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if set(tags) & set(cell.metadata.get("tags", []))]


def fold_parameters(notebook: NotebookNode, options: Options) -> None:
    """Put the options in place of the defaults, and drop papermill's cell, which would undo an edit."""
    for injected in _tagged(notebook, "injected-parameters"):
        notebook.cells.remove(injected)
    for cell in _tagged(notebook, "parameters"):
        for name, value in options.model_dump(exclude_defaults=True, exclude=NO_EFFECT_ON_SCORES).items():
            default = re.search(rf"^{name} = \S+", cell.source, flags=re.MULTILINE)
            assert default, f"the chapter has no parameter {name}"
            written = json.dumps(
                public_value(name, value) if isinstance(value, str) else value, ensure_ascii=False
            )
            cell.source = cell.source.replace(default[0], f"{name} = {written}", 1)


def executed_with(notebook: NotebookNode) -> Options:
    """After `fewshot book --only`, the other chapters still have the parameters of an earlier build."""
    code = "\n".join(cell.source for cell in _tagged(notebook, "parameters", "injected-parameters"))
    lines = [line for line in ast.parse(code).body if isinstance(line, ast.Assign)]
    return Options(**{ast.unparse(line.targets[0]): ast.literal_eval(line.value) for line in lines})
