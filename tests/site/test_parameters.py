from pathlib import Path

import nbformat

from fewshot_lib.experiments.options import Options
from fewshot_lib.site.parameters import executed_with, fold_parameters


def test_the_builds_options_stand_in_the_chapters_own_cell_and_nothing_sets_them_back(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[2] / "book/cite.ipynb", 4)
    injected = nbformat.v4.new_code_cell('profile = "full"', metadata={"tags": ["injected-parameters"]})
    notebook.cells.insert(2, injected)
    fold_parameters(
        notebook, Options(profile="full", seed=3, scale=0, rcv1=str(tmp_path), fresh=True, jobs=2)
    )
    assert executed_with(notebook) == Options(
        profile="full", seed=3, scale=0, rcv1=f"path/to/{tmp_path.name}"
    )

    notebook.cells[1].source = notebook.cells[1].source.replace('profile = "full"', 'profile = "smoke"')
    assert executed_with(notebook).profile == "smoke"
