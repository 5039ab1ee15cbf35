"""The command under a table gives that table, and the command behind a cell gives that cell."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from shown_numbers import numbers_of, numbers_printed, tables_in

from fewshot_lib.cli import main
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import find_record
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.figures.chapter import Chapter
from fewshot_lib.figures.repeat import fill_in_commands, place_for_commands
from fewshot_lib.figures.tables import as_html
from fewshot_lib.studies.commands import chapter_command, run_command, table_command
from fewshot_lib.studies.playground import training_spec
from fewshot_lib.studies.published import published
from fewshot_lib.studies.replicates import replicate_specs
from fewshot_lib.studies.scores import split_sizes
from fewshot_lib.studies.searches import PRINTED, SKIP


def output_of(command, capsys):
    program, *arguments = shlex.split(command)
    capsys.readouterr()
    assert (program, main(arguments)) == ("fewshot", 0)
    return capsys.readouterr().out


def shown_table(number, options):
    table = split_sizes(options) if number == 5 else Chapter(options, started=0).table(number)
    [shown] = tables_in(as_html(table))
    return shown


@pytest.mark.parametrize("number", range(1, 11))
def test_the_command_under_a_published_table_prints_its_numbers(number, cache, capsys):
    shown = shown_table(number, Options(profile="full"))
    command = shown.select_one("code.again").text
    assert command == f"fewshot table {number} --profile full"
    assert numbers_printed(output_of(command, capsys)) == numbers_of(shown) != []


def test_the_command_carries_the_parameters_of_the_page(cache, capsys):
    shown = shown_table(9, Options(profile="full", n_way=10, k_shot=5, jobs=1))
    command = shown.select_one("code.again").text
    assert numbers_printed(output_of(command, capsys)) == numbers_of(shown)
    assert [len(cells) for _, cells in numbers_of(shown)] == [2] * 6  # One setting, in two metrics.
    assert shown.select_one("code.afresh").text == f"{command} --fresh"


@pytest.mark.parametrize("reading", [PRINTED, SKIP])
@pytest.mark.parametrize("method", ["random-tcn-att", "taml-tcn"])
def test_a_runs_command_finds_its_record_even_with_changed_settings(method, reading, cache, capsys):
    spec = replicate_specs(method, reading=reading)[2]
    values = published(spec).result["micro_f1"]
    printed = json.loads(output_of(f"{run_command(spec)} --json", capsys))
    assert printed["scores"]["micro_f1"]["mean"] == pytest.approx(sum(values) / len(values))


def test_a_runs_command_turns_off_the_settings_that_the_run_lacked(cache, capsys):
    spec = training_spec()
    command, values = run_command(spec), published(spec).result["accuracy"]
    assert "--set train_tokens None" in command
    printed = json.loads(output_of(f"{command} --json", capsys))
    assert printed["scores"]["accuracy"]["mean"] == pytest.approx(sum(values) / len(values))
    assert spec.build().train_tokens is None


def test_a_runs_command_makes_that_very_run(cache, capsys):
    spec = make_spec("constant", "reuters-single", Options(profile="smoke", n_way=3, episodes=7, seed=4))
    output_of(run_command(spec), capsys)
    assert find_record(spec)


def test_a_command_quotes_its_words_and_hides_the_builders_folders(tmp_path):
    (tmp_path / "my vectors.txt").touch()
    options = Options(vectors=str(tmp_path / "my vectors.txt"), scheduler="tcp://private:1", fresh=True)
    assert table_command(3, options) == "fewshot table 3 --profile quick -p vectors 'path/to/my vectors.txt'"
    assert chapter_command("holds", Options(vectors="spacy")).endswith("-p profile quick -p vectors spacy")


def test_a_place_is_filled_with_its_notebooks_command_or_with_the_one_that_remakes_its_records():
    page = place_for_commands("figure") + place_for_commands("table", 'make records PARTS="a --fresh"')
    filled = BeautifulSoup(fill_in_commands(page, "papermill x"), "html.parser")
    assert [code.text for code in filled.select("code")] == [
        "papermill x",
        "papermill x -p fresh True",
        "papermill x",
        'make records PARTS="a --fresh" && papermill x',
    ]


def test_a_table_as_text_imports_nothing_that_draws():
    code = "import sys, fewshot_lib.figures.layouts; print(*sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    modules = set(done.stdout.split())
    assert "fewshot_lib.figures.tables" in modules
    assert not modules & {"matplotlib", "seaborn", "IPython"}
