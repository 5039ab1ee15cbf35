"""Fingerprints of a user's own code, so that an edited method is never answered from the cache.

A method is more than its class: it calls learners and helpers. So the fingerprint of a module covers the
user's files that it imports, and that of a notebook's class covers whatever the class names.
"""

import ast
import hashlib
import pickle
import sys
import uuid
from collections.abc import Iterator
from functools import cached_property
from importlib.util import resolve_name
from operator import attrgetter
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

_STANDARD_LIBRARY = Path(ast.__file__).parent
_THIS_LIBRARY = Path(__file__).parents[1]


def is_installed(path: Path) -> bool:
    """Whether a file belongs to Python, to an installed package or to this library, and not to the user."""
    if {"site-packages", "dist-packages"} & set(path.parts):  # A cluster may put many of these on the path.
        return True
    return path.is_relative_to(_STANDARD_LIBRARY) or path.is_relative_to(_THIS_LIBRARY)


def source_files(module: str, file: Path) -> dict[str, Path]:
    """By their names: a module, and the user's modules that it imports, directly or through one another."""
    depth = module.count(".") + (file.stem == "__init__")
    root, package = file.parents[depth], module.partition(".")[0]
    folders = [root, *(Path(folder).absolute() for folder in sys.path)]
    found: dict[str, Path] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        path = file if name == module else _file_of(name, folders)
        if name in found:
            continue
        if "." in name:  # Importing a module runs its packages too.
            waiting.append(name.rpartition(".")[0])
        # The method's own package counts even where it is installed.
        if path and (name.partition(".")[0] == package or not is_installed(path)):
            found[name] = path
            waiting.extend(_imports(name, path))
    return found


def _file_of(module: str, folders: list[Path]) -> Path | None:
    """Where a module's source is. `importlib` cannot tell that without running the module's packages."""
    for folder in folders:
        stem = folder.joinpath(*module.split("."))
        for path in (stem / "__init__.py", stem.with_suffix(".py")):
            if path.is_file():
                return path
    return None


def _imports(module: str, path: Path) -> Iterator[str]:
    """The names that a file may import as modules, inside its functions too."""
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    try:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                parent = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{parent}.{alias.name}" for alias in node.names)
    except (SyntaxError, ImportError):
        return  # Importing the file will report it, with its line.


def fingerprint_in_memory(value: object) -> str:
    """Of something defined in a notebook, which has no file: its code, and the values that the code names."""
    total = hashlib.sha256()
    try:
        _CodePickler(SimpleNamespace(write=total.update)).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RecursionError):
        return uuid.uuid4().hex  # It holds something like an open file. Then no result is used twice.
    return total.hexdigest()


class _CodePickler(pickle.Pickler):
    """Pickle writes only the name of a function or class. This writes the content of the user's own ones.

    The output is hashed and never read back, so each is written as if it were a string with a state.
    """

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return str, (value.co_name,), (value.co_code, value.co_consts, value.co_names)
        if isinstance(value, ModuleType):
            return str, (value.__name__,), _members(value) if _is_users(value.__name__) else None
        if isinstance(value, FunctionType) and _needs_its_content(value):
            return str, (value.__qualname__,), _contents(value)
        if isinstance(value, type) and _needs_its_content(value):
            return str, (value.__qualname__,), (value.__bases__, _members(value))
        if isinstance(value, property):
            return str, ("property",), value.fget
        if isinstance(value, cached_property):
            return str, ("cached_property",), value.func
        if isinstance(value, classmethod | staticmethod) or hasattr(type(value), "cache_clear"):
            return str, (type(value).__name__,), value.__wrapped__
        return NotImplemented


def _is_users(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return module == "__main__" or (file is not None and not is_installed(Path(file)))


def _needs_its_content(code: FunctionType | type) -> bool:
    """The user's code may change under its name. Other code may have no name, like an adapter's class."""
    if _is_users(code.__module__):
        return True
    try:
        return attrgetter(code.__qualname__)(sys.modules.get(code.__module__)) is not code
    except AttributeError:
        return True


def _members(owner: type | ModuleType) -> dict[str, Any]:
    """The attributes of a class or module, less the bookkeeping that Python and pydantic add."""
    members = {}
    for name, value in vars(owner).items():
        if isinstance(value, FunctionType):
            is_bookkeeping = name.startswith("__") and value.__code__.co_name != name  # Such as `__repr__`.
        else:
            is_bookkeeping = name.startswith("__") or name == "_abc_impl"
        if not is_bookkeeping:
            members[name] = value
    for name, private in getattr(owner, "__private_attributes__", {}).items():
        members[name] = private.default, private.default_factory
    return members


def _contents(function: FunctionType) -> tuple:
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    names = _names(function.__code__)
    named = {name: function.__globals__[name] for name in names if name in function.__globals__}
    return function.__code__, function.__defaults__, function.__kwdefaults__, enclosed, named


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # A function or lambda inside this one.
            yield from _names(constant)
