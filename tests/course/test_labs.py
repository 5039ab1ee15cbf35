"""The labs: a solution passes each check, and a blank, a typical mistake or a copied constant does not."""

import csv
import re
import subprocess
import sys
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest
from copycat import HIDDEN, copycat_cells, exercise_of, is_marked

from fewshot_lib.cli import main
from fewshot_lib.course.labs import write_student_notebooks
from fewshot_lib.course.variants import read_lab

LABS = Path(__file__).parents[2] / "book/labs"
NAMES = sorted(path.stem for path in LABS.glob("*.ipynb"))

# For each exercise: a piece of the solution, what a student might write instead, and a piece of the hint.
MISTAKES = {
    "lab1-episodes": {
        "deal-labels": ("deck = deck[size:]", "deck = rng.permutation(labels).tolist()", "in two lists"),
        "draw-episode": ("deck[k_shot : k_shot + n_query]", "deck[:n_query]", "A leak"),
        "f1-by-hand": ("10 / 14", "6 / 10", "counts for nothing"),
        "f1-scores": ("axis=0", "axis=1", "not over the queries"),
        "find-copies": ("text.lower()", "text", "capital letters"),
        "place-story": ("[label for label in labels if home[label] == split]", "labels", "Hide it"),
    },
    "lab2-prototypes": {
        "by-hand": ("np.exp(distance_to_tea - distance_to_tin)", "np.exp(2)", "negative distances"),
        "embed": ("centred.norm()", "word_vectors.mean(dim=0).norm()", "length 1"),
        "prototypes": (".mean(dim=0)", ".sum(dim=0)", "not the sum"),
        "distances": (".norm(dim=2)", ".square().sum(dim=2)", "squared"),
        "episode-loss": ("-distance", "distance", "farthest"),
        "train-step": ("optimiser.zero_grad()", "", "Forget the last gradient"),
        "choose": ('row["validation"]', 'row["train"]', "not trained on"),
    },
    "lab3-maml": {
        "by-hand": ("* 0.8", "* 1", "how far does the fast weight move"),
        "finite-differences": ("(2 * h)", "h", "2h apart"),
        "meta-gradient": ("rate * hessian", "0", "first-order"),
        "adapt": ("create_graph=second_order", "create_graph=False", "create_graph"),
        "meta-loss": ("network(fast, query_x)", "network(weights, query_x)", "with the fast weights"),
    },
    "lab4-ataml": {
        "by-hand": ("[4, -12]", "[2, -6]", "doubles its weight"),
        "attend": ("states @ attention", "(states @ attention).softmax(dim=1)", "no softmax"),
        "classify": ("c.norm(dim=1, keepdim=True)", "c.norm()", "each row alone"),
        "adapt": ("weights = weights | {", "weights |= {", "changed the starting weights"),
        "gram": (" / states.shape[1]", "", "divide by T"),
        "ataml": ("encode(weights, support)", "encode(weights, support).detach()", "Do not detach"),
    },
    "lab5-claims": {
        "by-hand": ("3.18 * 2", "1.96 * 2", "multiply by t"),
        "interval": ("ddof=1", "ddof=0", "ddof"),
        "sign-flip": (">= abs", "> abs", "Count ties"),
        "holm": ("break", "continue", "Stop at the first"),
        "gap-over-runs": (".mean(axis=1)", ".ravel()", "one for each run"),
        "verdict": ("abs(gap) + half_width < margin", "abs(gap) < half_width", "leaves room"),
    },
    "lab6-classifier": {
        "choose-rows": ("distance[chosen] = np.inf", "", "label it twice"),
        "soften": ("logits.max(axis=1, keepdims=True)", "0", "overflows"),
        "fit-temperature": ("-np.log(of_true_label)", "-of_true_label", "Take the logarithm"),
        "by-hand": ("2 / 5 * hand_lower_gap + 3 / 5", "1 / 2 * hand_lower_gap + 1 / 2", "counts for more"),
        "calibration-error": (", weights=sizes", "", "Weigh each bin"),
        "threshold": ("continue", "break", "first miss"),
    },
    "lab7-prompts": {
        "write-prompt": ("text.split()", 'text.split(" ")', "on one line"),
        "by-hand": ("0.8 * 0.3", "0.8", "end token counts too"),
        "log-likelihood": ("len(context) - 1", "len(context)", "Off by one"),
        "plain-scores": (r"{label}\n", "{label}", "no end token"),
        "cached-scores": ("copy.deepcopy", "copy.copy", "its own deep copy"),
        "calibrate": ("scores - empty", "scores / empty", "subtract their logarithms"),
    },
}


# Here the real runs need only show that they work. tests/benchmarks/labs.py does them whole.
SHORTER = {
    "lab1-episodes": {"SEED + 6": "SEED + 1"},
    "lab2-prototypes": {"corpus.train, 1, 1000": "corpus.train, 1, 60"},
    "lab3-maml": {"corpus.train, 600": "corpus.train, 20", "corpus.validation, 60": "corpus.validation, 5"},
    "lab4-ataml": {
        "count=400": "count=10",
        "corpus.validation, 60": "corpus.validation, 5",
        ", 150)": ", 5)",
    },
    "lab5-claims": {'"steps": 60': '"steps": 2', "validation_episodes=30": "validation_episodes=2"},
    "lab6-classifier": {"sample(size,": "sample(6,", "= 60, 0.95": "= 30, 0.95", "SEED + 10": "SEED + 1"},
    "lab7-prompts": {"WORDS = 10, 2, 2, 10": "WORDS = 2, 1, 1, 2"},
}


def cells_of(path):
    return nbformat.read(path, 4).cells


def variant_of(name, seed=None):
    return read_lab(LABS / f"{name}.ipynb", seed).cells


def points_of(cell):
    """What a check is worth. Written answers are marked by a person."""
    return cell.metadata.get("nbgrader", {}).get("points", 0) if cell.cell_type == "code" else 0


@pytest.fixture(scope="module")
def handouts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handouts")
    write_student_notebooks(LABS, folder)
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_only_the_solution_passes(name, handouts, monkeypatch):
    monkeypatch.setattr(plt, "show", plt.close)
    solution, handout = variant_of(name), cells_of(handouts / f"{name}.ipynb")
    for long, short in SHORTER[name].items():
        [cell] = [cell for cell in solution if long in cell.source]
        cell.source = cell.source.replace(long, short)
    mistakes, kernel = dict(MISTAKES[name]), {}
    for number, cell in enumerate(solution):
        if cell.cell_type != "code":
            continue
        if exercise := exercise_of(cell):
            blank, visible_check = handout[number].source, handout[number + 1].source
            with pytest.raises(NotImplementedError):
                exec(f"{blank}\n{visible_check}", kernel)
            right, wrong, hint = mistakes.pop(exercise)
            with pytest.raises(AssertionError, match=hint):
                exec(f"{cell.source.replace(right, wrong)}\n{visible_check}", kernel)
        exec(cell.source, kernel)
    assert not mistakes


def marks(cells, answers):
    """The points that some answers earn, if every visible check of a function is taken as passed."""
    kernel, earned = {}, 0
    for number, cell in enumerate(cells):
        if points_of(cell):
            hidden = HIDDEN.search(cell.source)
            try:
                with warnings.catch_warnings(action="error"):  # nbgrader gives nothing to a cell that warns.
                    exec(hidden[0] if hidden else cell.source, kernel)
            except (AssertionError, ValueError, TypeError):
                continue
            earned += points_of(cell)
        elif cell.cell_type == "code" and is_marked(cell):
            exec(answers.get(number, cell.source), kernel)
    return earned


@pytest.mark.parametrize("name", NAMES)
def test_copied_constants_earn_a_tenth_at_most_and_the_solution_earns_all(name):
    for cells in variant_of(name), variant_of(name, 1):
        total = sum(map(points_of, cells))
        assert marks(cells, {}) == total
        assert (
            marks(cells, copycat_cells(cells)) == 1 <= total / 10
        )  # The one point is for the paper exercise.


@pytest.mark.parametrize("name", NAMES)
def test_a_paper_exercise_takes_its_own_answers_and_not_the_published_ones(name):
    published, kernel, statements = variant_of(name), {}, set()
    [number] = [n for n, cell in enumerate(published) if "by-hand" in (exercise_of(cell) or "")]
    exec(published[1].source, kernel)
    for seed in range(30):
        statement, solution, check = (c.source for c in variant_of(name, seed)[number - 1 :][:3])
        statements.add(statement)
        with warnings.catch_warnings(action="error"):
            exec(f"{solution}\n{check}", kernel)
        with pytest.raises(AssertionError):
            exec(f"{published[number].source}\n{check}", kernel)
    assert len(statements) > 25


@pytest.mark.parametrize("name", NAMES)
def test_a_seed_gives_one_variant_with_its_own_data_and_hidden_inputs(name):
    first, again, other = (variant_of(name, seed) for seed in (20261, 20261, 20262))
    assert first == again
    assert not any("20261" in cell.source for cell in first)
    assert first[1].source != other[1].source  # It sets SEED,
    assert any(re.search(r"\bSEED\b", cell.source) for cell in first[2:])  # which the real run reads.
    for mine, theirs in zip(first, other, strict=True):
        if hidden := HIDDEN.search(mine.source):
            assert hidden[0] not in theirs.source


# Teachers hand a seed's numbers out, and make the course again to mark them.
HANDED_OUT = {
    "lab1-episodes": [
        "np.array([[1, 1], [0, 1], [1, 1], [0, 0], [1, 1]])",
        "SEED = 252552",
        "18637236222913",
    ],
    "lab2-prototypes": [
        "[(5, 8), (7, 4)], [(0, 5), (3, 3), (3, 1)], (4, 6)",
        "SEED = 314879",
        "76702704859294",
    ],
    "lab3-maml": ["theta - 0.1 * 2 * (theta - 3)", "SEED = 907553", "795711487872750"],
    "lab4-ataml": ["np.array([(0, 4), (4, 1)]), (1, -2)", "SEED = 981755", "611877858049202"],
    "lab5-claims": [
        "np.array([66, 33, 85, 54]), np.array([62, 31, 81, 50])",
        "SEED = 337829",
        "868371303696055",
    ],
    "lab6-classifier": [
        "np.array([0.3, 0.7, 0.7, 0.7, 0.2]), np.array([1, 0, 0, 0, 0])",
        "SEED = 850035",
        "873300277970671",
    ],
    "lab7-prompts": ["np.log([0.5, 0.2, 0.7, 0.7])", "SEED = 305692", "919083586274439"],
}


@pytest.mark.parametrize("name", NAMES)
def test_a_seed_keeps_its_numbers(name):
    text = "\n".join(cell.source for cell in variant_of(name, 804117))
    assert [piece for piece in HANDED_OUT[name] if piece not in text] == []


@pytest.mark.parametrize("name", NAMES)
def test_a_template_has_no_outputs_and_runs_as_it_stands(name):
    cells = [cell for cell in cells_of(LABS / f"{name}.ipynb") if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    kernel = {}
    for cell in cells:
        if is_marked(cell) or "template" in cell.metadata.get("tags", []):
            exec(cell.source, kernel)


def test_a_lab_can_be_reworded(tmp_path):
    notebook = nbformat.read(LABS / "lab3-maml.ipynb", 4)
    [statement] = [cell for cell in notebook.cells if "### Exercise 1" in cell.source]
    statement.source = r"Step at $\beta_{\text{in}} = VARIANT.rate$, towards VARIANT.support."
    nbformat.write(notebook, tmp_path / "lab3-maml.ipynb")
    sources = [cell.source for cell in read_lab(tmp_path / "lab3-maml.ipynb").cells]
    assert r"Step at $\beta_{\text{in}} = 0.1$, towards 5." in sources


def test_a_handout_holds_no_answer_no_hidden_test_and_no_template(handouts):
    for name in NAMES:
        path = handouts / f"{name}.ipynb"
        assert not re.search("SOLUTION|HIDDEN|hidden_check|hidden_rng|VARIANT|template", path.read_text())
        for solution, handout in zip(variant_of(name), cells_of(path), strict=True):
            if exercise_of(solution) and solution.cell_type == "markdown":
                assert handout.source == "YOUR ANSWER HERE"


@pytest.mark.slow
def test_nbgrader_marks_a_variant_as_the_guide_says(tmp_path):
    course, lab = tmp_path / "course", "lab1-episodes"
    assert main(["labs", str(course), "--seed", "7"]) == 0

    def nbgrader(*arguments):
        subprocess.run([sys.executable, "-m", "nbgrader", *arguments], cwd=course, check=True)

    nbgrader("generate_assignment", lab)
    released = course / "release" / lab / f"{lab}.ipynb"
    assert "VARIANT" not in released.read_text()
    write_student_notebooks(course / "source" / lab, tmp_path / "ours")
    assert [c.source for c in cells_of(released)] == [
        c.source for c in cells_of(tmp_path / "ours" / released.name)
    ]

    solution = cells_of(course / "source" / lab / released.name)
    worked = {n: cell.source for n, cell in enumerate(solution) if exercise_of(cell)}
    for student, answers in {"worker": worked, "copycat": copycat_cells(solution)}.items():
        notebook = nbformat.read(released, 4)
        for number, source in answers.items():
            notebook.cells[number].source = source
        notebook.cells = list(filter(is_marked, notebook.cells))
        (course / "submitted" / student / lab).mkdir(parents=True)
        nbformat.write(notebook, course / "submitted" / student / lab / released.name)
    nbgrader("autograde", lab)
    nbgrader("export")
    rows = csv.DictReader((course / "grades.csv").read_text().splitlines())
    scores = {row["student_id"]: float(row["score"]) for row in rows}
    assert scores == {"worker": sum(map(points_of, solution)), "copycat": 1}


def test_with_no_seed_a_course_has_the_labs_of_the_site(tmp_path):
    assert main(["labs", str(tmp_path)]) == 0
    for name in NAMES:
        assert cells_of(tmp_path / "source" / name / f"{name}.ipynb") == variant_of(name)


@pytest.mark.parametrize("seed", ["-1", "1.5", "autumn"])
def test_a_bad_seed_makes_nothing(seed, tmp_path, capsys):
    assert main(["labs", str(tmp_path / "course"), "--seed", seed]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert seed in line and not (tmp_path / "course").exists()


def test_a_folder_in_use_is_never_made_a_course(tmp_path, capsys):
    (tmp_path / "grades.csv").write_text("mine")
    assert main(["labs", str(tmp_path)]) == 2
    assert "new or empty folder" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["grades.csv"]
