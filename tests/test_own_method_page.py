"""The page "Try your own method", followed as a reader would: in an empty folder outside the checkout."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from fewshot_lib.cli import main
from fewshot_lib.storage import site_source

PAGE = (site_source() / "book/reference/own-method.md").read_text()
FILES = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, flags=re.DOTALL))
COMMANDS = re.findall(r"^fewshot (.*)", PAGE, flags=re.MULTILINE)
CHANCE = 20  # At 5 ways.


@pytest.fixture(autouse=True)
def saved_files(own_folder):
    for name, code in FILES.items():
        (own_folder / name).write_text(code)


def accuracy(output):
    return float(re.search(r"accuracy (\S+)", output)[1])


def test_the_first_method_is_short():
    assert len(FILES["mine.py"].splitlines()) <= 15


@pytest.mark.parametrize("command", [command for command in COMMANDS if command.startswith("run")])
def test_each_method_runs_and_learns(command, capsys):
    assert main(shlex.split(command)) == 0
    assert accuracy(capsys.readouterr().out) > 2 * CHANCE


def test_the_compare_command_prints_gaps_and_plots_them(own_folder, capsys):
    [command] = [command for command in COMMANDS if "--plot" in command]
    command = re.sub(r"--corpus \S+", "--corpus reuters-single", command)  # That one needs no download.
    assert main([*shlex.split(command), "--episodes", "3", "--jobs", "1"]) == 0
    assert len(re.findall(r"\| [+-]\S+ ± ", capsys.readouterr().out)) == 3
    assert (own_folder / "shots.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("flag", "words"), [("--replicates", "over 5 replicates"), ("--validation", "meta-validation accuracy")]
)
def test_the_commands_for_replicates_and_for_settings_run(flag, words, capsys):
    [command] = [command for command in COMMANDS if flag in command]
    command = re.sub(r"--corpus \S+", "--corpus reuters-single", command)  # It is one corpus to load.
    assert main([*shlex.split(command), "--episodes", "2", "--jobs", "1"]) == 0
    assert words in capsys.readouterr().out


def test_the_comparison_prints_what_the_page_says_and_trains_nothing_of_ours(cache, capsys):
    runpy.run_path("compare.py")
    assert f"```text\n{capsys.readouterr().out}```" in PAGE
    assert [path.name.partition("-")[0] for path in cache.glob("records/*")] == ["mine.Mine"]


def test_the_installed_command_finds_the_file_and_notices_an_edit(own_folder, capsys):
    command = "run trained:RareWords --corpus reuters-single --episodes 5 --jobs 2".split()
    fewshot = Path(sys.executable).with_name("fewshot")
    before = accuracy(subprocess.check_output([fewshot, *command], text=True))
    (own_folder / "trained.py").write_text(FILES["trained.py"].replace("own & words", "own - words"))
    assert main(command) == 0
    assert accuracy(capsys.readouterr().out) < before
