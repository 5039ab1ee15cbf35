"""The flags that several commands share, and how they become `Options`."""

import argparse
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from fewshot_lib.errors import UserError

if TYPE_CHECKING:
    from fewshot_lib.experiments.options import Options
    from fewshot_lib.experiments.spec import Spec

type Action = Callable[[argparse.Namespace], None]
type Commands = argparse._SubParsersAction

# Keyword arguments of `add_argument`, for flags that several commands have.
NAME_AND_VALUE: dict = {"nargs": 2, "action": "append", "default": [], "metavar": ("NAME", "VALUE")}
DEVICE: dict = {"default": "auto", "help": "cpu, cuda or mps (default: cuda if there is one, else cpu)"}
TABLE_FILE: dict = {"type": Path, "metavar": "FILE", "help": "CSV, TSV, JSON or xlsx"}


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line, and refuses a flag that is given two values."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.register("action", None, _StoreOnce)

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}; see `{self.prog} --help`")


class _StoreOnce(argparse.Action):
    """Stores a value, and notes in `given` that it came from the user and is not a default."""

    def __call__(self, parser: Any, arguments: argparse.Namespace, value: Any, flag: Any = None) -> None:
        given = vars(arguments).setdefault("given", {})
        if given.setdefault(self.dest, value) != value:
            raise _conflict(flag, given[self.dest], value)
        setattr(arguments, self.dest, value)


class _JoinColumns(argparse.Action):
    """Stores a column's name, or a tuple of names if the flag comes again."""

    def __call__(self, parser: Any, arguments: argparse.Namespace, value: Any, flag: Any = None) -> None:
        names = vars(arguments).setdefault("given", {}).setdefault(self.dest, [])
        if value not in names:
            names.append(value)
        setattr(arguments, self.dest, tuple(names) if len(names) > 1 else value)


def _conflict(name: str, first: object, second: object) -> UserError:
    return UserError(f"{name} is given as both {first} and {second}; keep one")


def read_pairs(pairs: Iterable[Sequence[Any]]) -> dict[str, Any]:
    """The values of a flag like `--set NAME VALUE`, by name. A name may not have two values."""
    values: dict[str, Any] = {}
    for name, value in pairs:
        if values.setdefault(name, value) != value:
            raise _conflict(name, values[name], value)
    return values


def read_options(arguments: argparse.Namespace) -> "Options":
    """A parameter can come from its own flag or from `-p`. Where it comes from both, they must agree."""
    from fewshot_lib.experiments.options import Options, checked

    flags = {
        name: value
        for name, value in vars(arguments).items()
        if name in Options.model_fields and value is not None
    }
    parameters = read_pairs(arguments.parameters)
    from_flags = checked(Options, flags, "parameter")
    options = checked(Options, flags | parameters, "parameter")
    for name, value in flags.items():
        # A flag's default yields to `-p`. A switch such as `--fresh` is True only if it was given.
        was_given = name in getattr(arguments, "given", {}) or value is True
        if was_given and getattr(from_flags, name) != getattr(options, name):
            raise _conflict(name, value, parameters[name])
    return options


def refuse_unread(options: "Options", specs: "Sequence[Spec]") -> None:
    """Refuse a parameter that none of the runs reads, which would otherwise be dropped in silence."""
    from fewshot_lib.experiments.spec import SHARED_SETTINGS

    methods = {spec.method for spec in specs}
    nobody_reads = f"{specs[0].method} never reads" if len(methods) == 1 else "none of these methods reads"
    for name in SHARED_SETTINGS:
        if getattr(options, name) is not None and not any(name in spec.settings for spec in specs):
            raise UserError(f"{nobody_reads} the parameter {name}; leave it out")
    if options.rcv1 and not any(spec.rcv1 for spec in specs):
        raise UserError(f"--rcv1 is read only for miniRCV1, and this is {specs[0].corpus}; leave it out")
    if options.scheduler and options.jobs:
        raise UserError("--jobs counts this machine's processes, and --scheduler uses none; keep one")


def read_table_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    """What `make_spec` needs to read a user's file."""
    return {"columns": (arguments.text_column, arguments.label_column), "encoding": arguments.encoding}


def refuse_unread_table_flags(arguments: argparse.Namespace, spec: "Spec") -> None:
    if not spec.table and read_table_flags(arguments) != {"columns": ("text", "label"), "encoding": None}:
        raise UserError(
            f"--text-column, --label-column and --encoding are for your own file, not {spec.corpus}"
        )


def note(message: object) -> None:
    """Tell the user something, on standard error."""
    print(f"fewshot: {message}", file=sys.stderr)


def add_columns(command: argparse.ArgumentParser, *names: str) -> None:
    """The flags that say how to read a user's table."""
    for name in names:
        about = f"the file's column of {name}s (default: {name})"
        action: type[argparse.Action] = _StoreOnce
        if name == "text":
            action, about = _JoinColumns, f"{about}; give it again to join several"
        command.add_argument(f"--{name}-column", action=action, default=name, metavar="NAME", help=about)
    command.add_argument(
        "--encoding", metavar="NAME", help="of a text file, such as cp1252 (default: UTF-8, else a guess)"
    )


def add_workers(command: argparse.ArgumentParser) -> None:
    command.add_argument("--jobs", metavar="N", help="runs at a time (default: as cores and memory allow)")
    command.add_argument("--scheduler", metavar="ADDRESS", help="send the runs to this Dask scheduler")
    command.add_argument("--device", **DEVICE)


def add_command(commands: Commands, name: str, action: Action, about: str) -> argparse.ArgumentParser:
    command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
    command.set_defaults(command=action)
    return command


def add_training_command(
    commands: Commands, name: str, action: Action, about: str, profile: str = "quick"
) -> argparse.ArgumentParser:
    command = add_command(commands, name, action, about)
    command.add_argument("--profile", default=profile, help=f"smoke, quick or full (default: {profile})")
    command.add_argument("--fresh", action="store_true", help="train again, ignoring records and checkpoints")
    command.add_argument(
        "-p", dest="parameters", help="a notebook parameter, such as `-p vectors FILE`", **NAME_AND_VALUE
    )
    command.add_argument("--rcv1", metavar="PATH", help="your licensed copy of RCV1")
    add_workers(command)
    return command
