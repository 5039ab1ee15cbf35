"""The direction of imports, which the contracts in pyproject.toml describe."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def lint_imports(folder):
    command = [sys.executable, "-c", "from importlinter.cli import lint_imports_command as main; main()"]
    environment = os.environ | {"PYTHONPATH": str(folder), "COLUMNS": "200"}
    return subprocess.run(
        [*command, "--no-cache"], cwd=folder, env=environment, capture_output=True, text=True
    )


def test_the_library_keeps_its_contracts():
    done = lint_imports(ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("package", "imported"),
    [
        ("studies", "fewshot_lib.figures.tables"),
        ("classifier", "fewshot_lib.experiments.spec"),
        ("studies", "matplotlib"),
    ],
)
def test_an_import_the_wrong_way_is_caught(tmp_path, package, imported):
    shutil.copytree(ROOT / "fewshot_lib", tmp_path / "fewshot_lib", ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "fewshot_lib" / package / "wrong.py").write_text(f"import {imported}\n")
    done = lint_imports(tmp_path)
    assert done.returncode == 1
    assert f"fewshot_lib.{package}.wrong -> {imported}" in done.stdout
