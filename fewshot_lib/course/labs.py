"""The course's labs. `book/labs/` holds the solutions, as templates of what students and teachers get."""

from pathlib import Path

import nbformat

from fewshot_lib.course.variants import read_lab
from fewshot_lib.errors import UserError
from fewshot_lib.storage import site_source

_NBGRADER_CONFIG = """\
c = get_config()
c.CourseDirectory.course_id = "fewshot"
c.Execute.timeout = 300  # Seconds for a cell. nbgrader's own 30 would cut training short on a busy machine.
"""


def write_student_notebooks(solutions: Path, folder: Path) -> None:
    """Write the site's variant of each lab of `solutions` into `folder`, without answers or hidden tests.

    These are the steps of `nbgrader generate_assignment` that the labs need, so the two give the same cells.
    """
    for path in sorted(solutions.glob("*.ipynb")):
        from nbgrader import preprocessors  # It takes seconds to import.

        notebook = read_lab(path)
        for step in (
            preprocessors.LockCells,
            preprocessors.ClearSolutions,
            preprocessors.ClearOutput,
            preprocessors.ClearHiddenTests,
            preprocessors.ComputeChecksums,
            preprocessors.CheckCellMetadata,
        ):
            notebook, _ = step().preprocess(notebook, {})
        folder.mkdir(exist_ok=True)
        nbformat.write(notebook, folder / path.name)


def make_course(folder: Path, seed: int | None = None) -> Path:
    """Make an nbgrader course in a new or empty folder, with each lab as an assignment, and return it.

    With a seed the labs are that seed's variants, and without one they are the site's.
    """
    if seed is not None and seed < 0:
        raise UserError(f"the seed is {seed}; give a whole number from 0 up")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is in use, and may hold someone's work; name a new or empty folder")
    for path in (site_source() / "book" / "labs").glob("*.ipynb"):
        assignment = folder / "source" / path.stem
        assignment.mkdir(parents=True)
        nbformat.write(read_lab(path, seed), assignment / path.name)
    origin = "" if seed is None else f"# These labs are the variant of `fewshot labs --seed {seed}`.\n"
    (folder / "nbgrader_config.py").write_text(origin + _NBGRADER_CONFIG, "utf-8")
    return folder
