"""What the project declares is what it imports, and conda's environment says the same."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = [
    Requirement(line) for line in PROJECT["dependencies"] + PROJECT["optional-dependencies"]["cluster"]
]
NAMES = [canonicalize_name(requirement.name) for requirement in DECLARED]
IMPORT = re.compile(
    r'^\s*"?\s*(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?(?:\\n",|"|$))', re.M
)
CONDA_NAMES = {
    "pytorch-cpu": "torch",
    "matplotlib-base": "matplotlib",
    "seaborn-base": "seaborn",
    "typst-py": "typst",
}


def test_every_package_that_the_library_or_a_notebook_imports_is_declared_once():
    files = [*ROOT.glob("fewshot_lib/**/*.py"), *ROOT.glob("book/**/*.ipynb")]
    files.remove(ROOT / "fewshot_lib/site/pdf.py")  # It runs in the browser's environment.
    modules = {"".join(found) for file in files for found in IMPORT.findall(file.read_text())}
    modules -= {*sys.stdlib_module_names, "fewshot_lib", "predict"}  # An export shows how to import itself.
    assert {"torch", "IPython", "srsly"} <= modules
    providers = packages_distributions()
    undeclared = {m for m in modules if not set(map(canonicalize_name, providers.get(m, [m]))) & set(NAMES)}
    assert not undeclared
    assert len(NAMES) == len(set(NAMES))


def test_the_conda_environment_allows_the_same_versions():
    lines = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    listed = [Requirement(line) for line in [*lines[1:-1], *lines[-1]["pip"]]]
    conda = {canonicalize_name(CONDA_NAMES.get(each.name, each.name)): each.specifier for each in listed}
    assert len(conda) == len(listed)
    assert {name: conda.get(name) for name in NAMES} == dict(
        zip(NAMES, (r.specifier for r in DECLARED), strict=True)
    )


def test_the_newest_python_that_pip_allows_is_the_one_that_is_tested():
    [newest] = re.findall(r"test-newest: VERSION = 3\.(\d+)", (ROOT / "Makefile").read_text())
    allowed = SpecifierSet(PROJECT["requires-python"])
    assert f"3.{newest}" in allowed and f"3.{int(newest) + 1}" not in allowed
