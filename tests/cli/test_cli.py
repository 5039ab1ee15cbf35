import json
import re
import subprocess
import sys

import pytest

from fewshot_lib.cli import main
from fewshot_lib.data.corpora import PUBLIC
from fewshot_lib.experiments.profiles import PROFILES
from fewshot_lib.experiments.registry import METHODS

RUN = "run constant --corpus minireuters"


def test_run_prints_one_json_object(cache, capsys):
    assert (
        main(["run", "constant", "--corpus", "reuters-single", "--n-way", "4", "--episodes", "3", "--json"])
        == 0
    )
    printed = json.loads(capsys.readouterr().out)
    assert printed.pop("seconds") >= 0
    assert printed == {
        "method": "constant",
        "corpus": "reuters-single",
        "n_way": 4,
        "k_shot": 1,
        "episodes": 3,
        "split": "test",
        "scores": {"accuracy": {"mean": 25, "ci95": 0}},
    }


def test_a_run_that_diverges_says_so_and_fails(cache, vectors, capsys):
    command = "run ataml-tcn-att --corpus minireuters --profile smoke --json --set head_rate 1e30 -p scale 0"
    assert main([*command.split(), "-p", "vectors", vectors]) == 1
    out, err = capsys.readouterr()
    assert json.loads(out)["scores"] == {}
    assert "diverged" in err


def test_vectors_of_another_language_are_refused(cache, tmp_path, capsys):
    (tmp_path / "other.txt").write_text("qqq 1 2\n")
    assert (
        main([*"run ataml-tcn-att --corpus minireuters -p vectors".split(), str(tmp_path / "other.txt")]) == 2
    )
    assert "know none" in capsys.readouterr().err


def test_table_prints_to_standard_output_and_progress_to_standard_error(cache, vectors, capsys):
    assert (
        main(
            [
                *["table", "8", "--profile", "smoke", "--jobs", "1", "--format", "csv", "-p", "vectors"],
                vectors,
            ]
        )
        == 0
    )
    out, err = capsys.readouterr()
    assert len(out.splitlines()) == 1 + 4 * 8
    assert "left" in err


def test_list_names_methods_corpora_and_profiles_in_two_columns(capsys):
    assert main(["list"]) == 0
    entries = [line for line in capsys.readouterr().out.splitlines() if line.startswith(" ")]
    names = [line.split()[0] for line in entries]
    assert names[: len(METHODS) + len(PUBLIC)] == [*METHODS, *PUBLIC] and names[-3:] == [*PROFILES]
    assert {"hwu64", "hwu64-1..5", "reuters-1..5", "minircv1-multi"} < set(names)
    assert len({re.match(r" +\S+  +", line).end() for line in entries}) == 1


def test_a_parameter_overrides_a_default_and_may_repeat_a_flag(cache, capsys):
    assert main(f"{RUN} --k-shot 2 -p k_shot 2 --fresh -p fresh true -p profile smoke".split()) == 0
    assert "5-way 2-shot: 4 episodes, profile smoke" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required"),
        ("run constant", "--corpus"),
        ("run nothing --corpus minireuters", "choose from random-tcn"),
        (f"{RUN} --k-shot five", "k_shot is 'five'"),
        (f"{RUN} --profile fast", "'smoke', 'quick' or 'full'"),
        (f"{RUN} --device tpu", "choose from auto"),
        ("run constant --corpus minireuter", "choose from minireuters"),
        ("run constant --corpus nowhere.csv", "there is no file"),
        ("fit nowhere.csv", "--out"),
        ("fit nowhere.csv --out model", "there is no file nowhere.csv"),
        ("predict . nowhere.csv", "holds no classifier"),
        ("table 11", "choose from 1, 2, 3, 4, 5, 6"),
        ("benchmark nothing", "choose from random-tcn"),
        ("benchmark knn nowhere:Mine", "there is no module 'nowhere'"),
        ("benchmark knn --episodes 1", "greater than or equal to 2"),
        ("benchmark --fresh", "name one"),
        ("book -p kshot 5", "unknown parameter 'kshot'; choose from profile, n_way, k_shot"),
        ("book -p n_way 12", "reuters-single has 11"),
        ("book --only nothing", "choose from ablations"),
        ("book --rcv1 nowhere", "nowhere"),
        (f"{RUN} --episodes 1000000000", "less than or equal to 100000"),
        ("run ataml-tcn-att --corpus minireuters --set hidden 1000000", "less than or equal to 2048"),
        ("run knn --corpus minireuters -p scale 0", "knn never reads the parameter scale"),
        (f"{RUN} -p vectors spacy", "constant never reads the parameter vectors"),
        (f"{RUN} --rcv1 .", "--rcv1 is read only for miniRCV1"),
        ("table 3 --rcv1 .", "--rcv1 is read only for miniRCV1"),
        (f"{RUN} --text-column body", "for your own file"),
        (f"{RUN} --jobs 2 --scheduler tpc://127.0.0.1:1", "--scheduler uses none"),
        (f"{RUN} --k-shot 1 -p k_shot 5", "k_shot is given as both 1 and 5"),
        (f"{RUN} --k-shot 1 --k-shot 5", "--k-shot is given as both 1 and 5"),
        (f"{RUN} -p seed 1 -p seed 2", "seed is given as both 1 and 2"),
        ("book --profile quick -p profile full", "profile is given as both quick and full"),
        ("table 3 --fresh -p fresh false", "fresh is given as both True and false"),
        ("run maml-tcn --corpus minireuters -p scale 0 --set scale 3", "scale is given as both 0 and 3"),
        ("run knn --corpus minireuters --set neighbours 1 --set neighbours 2", "as both 1 and 2"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2_before_any_work(
    cache, capsys, monkeypatch, tmp_path, command, message
):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert len(err.splitlines()) == 1
    assert message in err
    assert not list(cache.glob("records/*"))


def test_help_imports_nothing_slow():
    code = "import sys; from fewshot_lib.cli import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code, "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "fewshot_lib.cli" in imported
    assert not imported & {"numpy", "pydantic", "torch", "sklearn", "matplotlib", "nltk", "transformers"}
