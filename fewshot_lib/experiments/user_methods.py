"""Methods from a user's own code, named `MODULE:CLASS`. A notebook's classes are in the module `__main__`."""

import importlib
import inspect
import json
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from types import ModuleType

from fewshot_lib.errors import UserError
from fewshot_lib.experiments.code_fingerprints import fingerprint_in_memory, is_installed, source_files
from fewshot_lib.experiments.registry import METHODS, Row
from fewshot_lib.methods.protocol import TRACKS, Method
from fewshot_lib.storage import digest, file_digest

# What this process has loaded, by its fingerprint. A run that has begun keeps its code when a file is edited.
_ROWS: dict[str, Row] = {}


def is_users(name: str) -> bool:
    return ":" in name


def is_in_memory(name: str) -> bool:
    """Whether a method was defined in this notebook or script, so that no other process can import it."""
    return name.startswith("__main__:")


def find_row(name: str, source: str | None = None) -> Row:
    """The row of one of our methods or of a user's. With `source`, the user's code must be that version."""
    if name in METHODS:
        return METHODS[name]
    if not is_users(name):
        raise UserError(
            f"unknown method {name!r}; choose from {', '.join(METHODS)}, or give your own as MODULE:CLASS"
        )
    if source not in _ROWS:
        present = load_user_method(name)
        if source is None:
            return _ROWS[present]
        if source != present:
            raise UserError(
                f"the code of {name} has changed since the run was planned, or a worker has another copy; "
                "run it again"
            )
    return _ROWS[source]


def load_user_method(name: str) -> str:
    """Load the present version of `MODULE:CLASS`, and return the fingerprint of its source."""
    module_name, _, attribute = name.partition(":")
    if module_name.endswith(".py") or not all(map(str.isidentifier, [*module_name.split("."), attribute])):
        raise UserError(
            f"{name!r} is not MODULE:CLASS; for the class Mine in mine.py, work in that file's folder "
            "and write mine:Mine"
        )
    if is_in_memory(name):
        method = _method_in(sys.modules["__main__"], attribute, name)
        source = digest([name, fingerprint_in_memory(method)])
        label = f"{attribute} (yours)"
    else:
        module = _import_present_version(module_name)
        method = _method_in(module, attribute, name)
        source = digest([name, module.__source_fingerprint__])
        label = name
    _ROWS[source] = Row(label, method)
    return source


def _import_present_version(name: str) -> ModuleType:
    """Python imports a module once. After an edit it is imported anew, with the user's files that it uses."""
    files = source_files(name, _locate(name))
    fingerprint = digest({module: file_digest(path) for module, path in files.items()})
    if getattr(sys.modules.get(name), "__source_fingerprint__", None) != fingerprint:
        for module, path in files.items():
            if not is_installed(path):
                sys.modules.pop(module, None)
                with suppress(OSError):  # Cached bytecode misses an edit within the same second.
                    Path(cache_from_source(str(path))).unlink()
        with _importing(name):
            vars(importlib.import_module(name))["__source_fingerprint__"] = fingerprint
    return sys.modules[name]


def _locate(name: str) -> Path:
    """A module's file. As with `python -m`, the current folder counts, but it never hides a package."""
    importlib.invalidate_caches()
    folder, package = Path.cwd(), name.partition(".")[0]
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    with _importing(name):
        spec = find_spec(name) if find_spec(package) else None
    if spec is None or spec.origin is None:
        raise UserError(
            f"there is no module {name!r} in {folder} or on Python's path; "
            "work in its folder, or add that folder to PYTHONPATH"
        )
    file, local = Path(spec.origin), folder / f"{name}.py"
    if local.is_file() and not (spec.has_location and local.samefile(file)):
        raise UserError(f"{local} has the name of another module ({spec.origin}); rename it")
    if file.suffix != ".py":
        raise UserError(f"the module {name!r} is not a Python source file, so it holds no method")
    return file


@contextmanager
def _importing(name: str) -> Iterator[None]:
    """Turn a failed import into one line, which names the user's file and line."""
    try:
        with redirect_stdout(sys.stderr):  # Standard output is for results.
            yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        files = [frame for frame in frames if not frame.filename.startswith("<")]
        own = [frame for frame in files if not is_installed(Path(frame.filename))]
        place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        if isinstance(error, SyntaxError):
            place = ""  # Its message has the place.
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise UserError(f"cannot import {name}: {cause}{place}") from error


def _method_in(module: ModuleType, attribute: str, name: str) -> Method:
    """A Method at its default settings, or an instance such as an adapter returns."""
    found = getattr(module, attribute, None)
    if not _is_method(found):
        others = [other for other, value in vars(module).items() if _is_usable(value) and other[0] != "_"]
        advice = "subclass fewshot_lib.Method, or wrap it in from_function or from_sklearn"
        if others:
            advice = f"choose from {', '.join(others)}"
        if found is None:
            raise UserError(f"{module.__name__} has nothing named {attribute!r}; {advice}")
        raise UserError(f"{name} is not a Method; {advice}")
    if inspect.isabstract(found):
        missing = " and ".join(sorted(found.__abstractmethods__))  # type: ignore[union-attr]
        raise UserError(f"{name} does not define {missing}, which every Method needs")
    if isinstance(found, type):
        for setting, field in found.model_fields.items():  # type: ignore[attr-defined]
            if field.is_required():
                raise UserError(f"the setting {setting} of {name} has no default; give it one")
        found = found()
    assert isinstance(found, Method)
    if found.track not in list(TRACKS):
        raise UserError(f"the track of {name} is {found.track!r}; choose from {', '.join(TRACKS)}")
    for setting, value in found.model_dump().items():
        if setting in ("corpus", "n_way", "k_shot"):
            raise UserError(f"the setting {setting} of {name} has the name of a part of the run; rename it")
        try:
            json.dumps(value)
        except TypeError:
            raise UserError(
                f"the setting {setting} of {name} cannot go into a record; make it a number, string or list"
            ) from None
    return found


def _is_method(value: object) -> bool:
    return isinstance(value, Method) or (isinstance(value, type) and issubclass(value, Method))


def _is_usable(value: object) -> bool:
    return _is_method(value) and not inspect.isabstract(value)
