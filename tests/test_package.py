"""What a program may import from the library."""

import re
import subprocess
import sys
from importlib import import_module
from pkgutil import resolve_name

import pytest

import fewshot_lib
from fewshot_lib.storage import site_source


def test_every_name_on_the_api_page_exists():
    page = (site_source() / "book/reference/api.md").read_text()
    documented = {name: resolve_name(name) for name in re.findall(r"\.\. auto\w+:: ([\w.]+)", page)}
    assert set(fewshot_lib.__all__) <= {name.rpartition(".")[2] for name in documented}


def test_the_short_names_are_the_long_ones():
    assert fewshot_lib.Method is import_module("fewshot_lib.methods.protocol").Method
    assert [getattr(fewshot_lib, name).__name__ for name in fewshot_lib.__all__] == fewshot_lib.__all__
    assert "results" in dir(fewshot_lib)
    assert not hasattr(fewshot_lib, "nothing")


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("import fewshot_lib", {"numpy", "pydantic", "torch"}),
        ("from fewshot_lib import Method, from_function, load_corpus", {"torch", "sklearn"}),
    ],
)
def test_a_name_costs_only_its_own_imports(statement, unwanted):
    code = f"{statement}; import sys; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
