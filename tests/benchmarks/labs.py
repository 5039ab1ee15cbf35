"""Mark every lab with nbgrader, from end to end: once the solution, and once the copycat of tests/copycat.py.

    python tests/benchmarks/labs.py [--seed S] [LAB ...]

It prints the figures of book/course/labs.md. The seconds are for the solution, real run included.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import nbformat

from fewshot_lib.course.labs import make_course

sys.path.insert(0, str(Path(__file__).parents[1]))
from copycat import copycat_cells, exercise_of


def nbgrader(course, *arguments):
    """Run a command of nbgrader, and return the CPU seconds that it took."""
    before = os.times()
    command = [sys.executable, "-m", "nbgrader", *arguments]
    done = subprocess.run(command, cwd=course, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def mark(course, lab, student, answers):
    """Hand in the lab with these answers. Return its points, its failed cells and the seconds."""
    notebook = nbformat.read(course / "release" / lab / f"{lab}.ipynb", 4)
    for number, source in answers.items():
        notebook.cells[number].source = source
    (course / "submitted" / student / lab).mkdir(parents=True)
    nbformat.write(notebook, course / "submitted" / student / lab / f"{lab}.ipynb")
    seconds = nbgrader(course, "autograde", lab, "--student", student)
    nbgrader(course, "export")
    rows = csv.DictReader((course / "grades.csv").read_text().splitlines())
    [points] = [row["score"] for row in rows if (row["assignment"], row["student_id"]) == (lab, student)]
    cells = nbformat.read(course / "autograded" / student / lab / f"{lab}.ipynb", 4).cells
    failed = [cell.id for cell in cells if any("ename" in output for output in cell.get("outputs", []))]
    return float(points), failed, seconds


def measure(course, lab):
    nbgrader(course, "generate_assignment", lab)
    cells = nbformat.read(course / "source" / lab / f"{lab}.ipynb", 4).cells
    total = sum(c.metadata.get("nbgrader", {}).get("points", 0) for c in cells if c.cell_type == "code")
    solution = {number: cell.source for number, cell in enumerate(cells) if exercise_of(cell)}
    worked, failed, seconds = mark(course, lab, "worker", solution)
    if failed:
        sys.exit(f"the solution of {lab} fails in the cells {', '.join(failed)}")
    with redirect_stdout(None):  # The copycat runs the visible checks, which print.
        constants = copycat_cells(cells)
    copied, _, _ = mark(course, lab, "copycat", constants)
    return f"| {lab} | {total:g} | {worked:g} | {copied:g} | {seconds:.0f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labs", nargs="*")
    parser.add_argument("--seed", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        course = make_course(Path(folder), arguments.seed)
        print(
            "| lab | points for code | the solution | copied constants | CPU seconds |\n|---|---|---|---|---|"
        )
        for lab in arguments.labs or sorted(path.name for path in (course / "source").iterdir()):
            print(measure(course, lab), flush=True)
