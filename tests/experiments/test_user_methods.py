"""A user's own code, in a folder outside the checkout."""

import json
import traceback

import pytest
from own_methods import FUNCTION, MINE, OPTIONS, RUN, accuracy, spec

from fewshot_lib.cli import main
from fewshot_lib.errors import UserError
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.runner import run_all
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.figures.tables import render
from fewshot_lib.studies.paper import Layout
from fewshot_lib.studies.scores import gaps, scores, table_specs


def test_the_command_runs_a_class_and_gives_another_score_after_an_edit(own_folder, capsys):
    means = []
    for code in (MINE, MINE, MINE.replace("return len(", "return -len(")):
        (own_folder / "mine.py").write_text(f"print('loading')\n{code}")
        assert main([*RUN, "--jobs", "2"]) == 0
        means.append(json.loads(capsys.readouterr().out)["scores"]["accuracy"]["mean"])
    assert means[0] == means[1] > 20 > means[2]
    assert len(list((own_folder / "cache/records").iterdir())) == 2


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("lab/mine.py", True),
        ("lab/__init__.py", True),
        ("lab/near.py", True),
        ("lab/late.py", True),
        ("far.py", True),
        ("unrelated.py", False),
    ],
)
def test_an_edit_to_a_file_that_the_method_imports_changes_both_keys(own_folder, file, counts):
    (own_folder / "lab").mkdir()
    files = {
        "lab/mine.py": f"from . import near\n{MINE}\ndef later():\n    from lab.late import x",
        "lab/near.py": "import far",
    }
    for name in ("lab/mine.py", "lab/__init__.py", "lab/near.py", "lab/late.py", "far.py", "unrelated.py"):
        (own_folder / name).write_text(files.get(name, "x = 1"))
    before = spec("lab.mine:Mine")
    (own_folder / file).write_text(files.get(file, "") + "\nx = 2")
    after = spec("lab.mine:Mine")
    assert (after.key() != before.key()) == counts
    assert (after.training_key() != before.training_key()) == counts


def test_of_the_installed_packages_only_the_methods_own_is_in_the_key(own_folder, monkeypatch):
    installed = own_folder / "apps/site-packages"
    installed.mkdir(parents=True)
    monkeypatch.syspath_prepend(installed)
    keys = []
    for other, own in (("x = 1", ""), ("x = 2", ""), ("x = 2", "y = 1")):
        (installed / "other.py").write_text(other)
        (installed / "mine.py").write_text(f"import other\n{MINE}{own}")
        keys.append(spec().key())
    assert keys[0] == keys[1] != keys[2]


def test_a_spec_made_before_an_edit_runs_the_present_code(own_folder):
    (own_folder / "mine.py").write_text(MINE)
    planned = spec()
    before = accuracy(planned)
    (own_folder / "mine.py").write_text(MINE.replace("return len(", "return -len("))
    assert accuracy(planned) < 20 < before
    (own_folder / "mine.py").write_text(MINE.replace("int = 1", "int = 2"))
    with pytest.raises(UserError, match="call make_spec again"):
        accuracy(planned)


def test_an_edit_during_a_run_is_not_taken_for_the_code_that_ran(own_folder):
    edits_itself = MINE.replace("return Overlap()", "Path(__file__).write_text(EDITED); return Overlap()")
    edited = MINE.replace("return len(", "return -len(")
    (own_folder / "mine.py").write_text(f"from pathlib import Path\nEDITED = {edited!r}\n{edits_itself}")
    assert accuracy(spec()) > 20 > accuracy(spec())


def test_a_process_with_another_copy_of_the_code_refuses_the_run(own_folder):
    (own_folder / "mine.py").write_text(MINE)
    with pytest.raises(UserError, match="has changed since"):
        spec().model_copy(update={"source": "another"}).build()


def test_settings_are_checked_and_are_in_the_key(own_folder):
    (own_folder / "mine.py").write_text(f"{MINE}\nLarge = Mine(size=2)")
    assert spec(settings={"size": "2"}).key() != spec().key()
    assert spec("mine:Large").build().size == 2
    with pytest.raises(UserError, match="unknown setting 'sise'"):
        spec(settings={"sise": 2})


def test_a_setting_changed_to_none_does_not_fall_back_to_its_default(own_folder):
    (own_folder / "mine.py").write_text(MINE.replace("int = 1", "int | None = 1"))
    assert spec(settings={"size": None}).build().size is None


def test_what_training_leaves_is_loaded_alike_the_first_time_and_from_the_cache(own_folder, capsys):
    training = """
    def train(self, train, validation, context):
        import torch
        print("training")
        weight = torch.ones(2, 3, dtype=torch.bfloat16, requires_grad=True)
        return Checkpoint({"a": weight, "tied": weight.T, "one": torch.tensor(1)}, {"pair": (1, 2)})

    def load(self, checkpoint, context):
        print(checkpoint.data, checkpoint.tensors["tied"].sum().item())
        return Overlap()
    """
    (own_folder / "mine.py").write_text(MINE + training)
    run_all([spec(), spec().model_copy(update={"episodes": 2})], OPTIONS)
    out, err = capsys.readouterr()
    assert (out, err.count("training"), err.count("{'pair': [1, 2]} 6.0")) == ("", 1, 2)


@pytest.mark.parametrize("mistake", ["1 / 0", "open('nowhere.txt')"])
def test_an_error_in_the_users_code_keeps_its_traceback(own_folder, mistake):
    (own_folder / "mine.py").write_text(FUNCTION.format(mistake))
    with pytest.raises((ZeroDivisionError, RuntimeError)) as caught:
        main(RUN)
    shown = "".join(traceback.format_exception(caught.value))
    assert f'mine.py", line 7, in Mine\n    return {mistake}' in shown


def test_scores_beyond_1_get_one_warning_where_a_threshold_reads_them(own_folder, caplog):
    (own_folder / "mine.py").write_text(MINE)
    run_all([spec(), make_spec("mine:Mine", "minireuters", OPTIONS)], OPTIONS)
    assert caplog.text.count("outside 0 to 1") == 1


WITH_TRAIN = MINE + "\n    def train(self, train, validation, context):\n        return {}"


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("nowhere:Mine", MINE, "there is no module 'nowhere' in"),
        ("nowhere.mine:Mine", MINE, "there is no module 'nowhere.mine' in"),
        ("mine.py:Mine", MINE, "write mine:Mine"),
        ("mine:", MINE, "is not MODULE:CLASS"),
        ("Mine", MINE, "or give your own as MODULE:CLASS"),
        ("sys:path", MINE, "not a Python source file"),
        ("json:Mine", MINE, "json.py has the name of another module"),
        ("mine:Mine", "\nimport nothing_here", "No module named 'nothing_here' ({}, line 2)"),
        ("mine:Mine", "x = 1\ndef f(:", "SyntaxError: invalid syntax (mine.py, line 2)"),
        ("mine:Mine", "raise ValueError('two\\nlines')", "ValueError: two lines ({}, line 1)"),
        ("mine:Mine", "raise SystemExit(3)", "SystemExit: 3"),
        ("mine:Mime", MINE, "mine has nothing named 'Mime'; choose from Mine"),
        ("mine:Overlap", MINE, "mine:Overlap is not a Method; choose from Mine"),
        ("mine:Mine", "def Mine(support, texts): ...", "wrap it in from_function"),
        ("mine:Mine", MINE.replace("def load", "def lode"), "does not define load"),
        ("mine:Mine", MINE.replace("int = 1", "int"), "size of mine:Mine has no default"),
        ("mine:Mine", MINE.replace("int = 1", "set = {1}"), "size of mine:Mine cannot go into a record"),
        ("mine:Mine", MINE.replace("size:", "n_way:"), "has the name of a part of the run"),
        ("mine:Mine", WITH_TRAIN.format("Checkpoint(facts={'best': 'C'})"), "dicts of plain numbers"),
        ("mine:Mine", MINE.replace("return Overlap()", "pass"), "returned NoneType; return a Learner"),
        ("mine:Mine", WITH_TRAIN.format("{}"), "returned dict; return a Checkpoint"),
        ("mine:Mine", WITH_TRAIN.format("Checkpoint({'w': np.ones(2)})"), "use torch.as_tensor"),
        ("mine:Mine", WITH_TRAIN.format("Checkpoint(data={'w': np.ones(2)})"), "cannot be saved"),
        (
            "mine:Mine",
            FUNCTION.format("np.ones((5, len(texts)))"),
            "(5, 75); return an array of shape (75, 5)",
        ),
        ("mine:Mine", FUNCTION.format("np.ones((len(texts), 1))"), "have shape (75, 1)"),
        ("mine:Mine", FUNCTION.format("[support.labels[0]] * len(texts)"), "not an array of numbers"),
        ("mine:Mine", FUNCTION.format("np.full((len(texts), 5), np.nan)"), "hold NaN"),
    ],
)
def test_a_slip_gets_one_line_and_status_2_and_leaves_no_record(own_folder, capsys, name, code, message):
    file = own_folder / ("json.py" if name.startswith("json") else "mine.py")
    file.write_text(code)
    assert main(["run", name, *RUN[2:]]) == 2
    out, err = capsys.readouterr()
    [line] = [line for line in err.splitlines() if line.strip() and not line.startswith("Training")]
    assert message.replace("{}", str(file)) in line
    assert out == ""
    assert not list(own_folder.glob("cache/records/*"))


def test_a_table_has_a_row_for_a_users_method(own_folder, vectors):
    (own_folder / "my_own.py").write_text(MINE)
    layout = Layout("Mine and KNN", "reuters-single", ("my_own:Mine", "knn"))
    options = Options(profile="smoke", jobs=1, n_way=5, k_shot=1, vectors=vectors)
    table = scores(layout, options, run_all(table_specs(layout, options), options))
    assert gaps(table, ("my_own:Mine", "knn")).gap[0] is not None
    assert "my_own:Mine" in render(table, "csv")
    assert r"my\_own:Mine" in render(table, "latex")
