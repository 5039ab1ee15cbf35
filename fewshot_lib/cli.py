"""The `fewshot` command. The library is imported only once the arguments are read, so `--help` is quick."""

import argparse
import gc
import io
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from fewshot_lib.errors import BuildFailed, Diverged, UserError, check_choice

if TYPE_CHECKING:
    from fewshot_lib.experiments.options import Options


def _options(arguments: argparse.Namespace) -> "Options":
    from fewshot_lib.experiments.options import Options, checked

    flags = {
        name: value
        for name, value in vars(arguments).items()
        if name in Options.model_fields and value is not None
    }
    return checked(Options, flags | dict(arguments.parameters), "parameter")


def _note(message: object) -> None:
    print(f"fewshot: {message}", file=sys.stderr)


def _book(arguments: argparse.Namespace) -> None:
    options = _options(arguments)
    from fewshot_lib.publish import build_book

    print(build_book(options, arguments.out, arguments.only))


def _run(arguments: argparse.Namespace) -> None:
    options = _options(arguments)
    from fewshot_lib.experiments.runner import run_all
    from fewshot_lib.experiments.spec import make_spec
    from fewshot_lib.experiments.statistics import estimate

    settings, columns = dict(arguments.settings), (arguments.text_column, arguments.label_column)
    spec = make_spec(arguments.method, arguments.corpus, options, settings=settings, columns=columns)
    for note in spec.table.notes if spec.table else ():
        _note(note)
    [record] = run_all([spec], options)
    scores = {metric: estimate(values) for metric, values in record.result.items()}
    seconds = round(sum(record.seconds.values()), 2)
    if arguments.json:
        summary = spec.model_dump(include={"method", "corpus", "n_way", "k_shot", "episodes"})
        print(json.dumps(summary | {"seconds": seconds, "scores": {m: vars(s) for m, s in scores.items()}}))
    elif scores:
        print(f"{spec}: {spec.episodes} episodes, profile {spec.profile}, {seconds:.0f} s")
        print(*(f"{metric} {score}" for metric, score in scores.items()), sep="\n")
    if record.diverged:
        raise Diverged(f"{spec} diverged: {record.diverged}")


def _table(arguments: argparse.Namespace) -> None:
    options, started = _options(arguments), time.time()
    gc.disable()  # With records at hand, importing torch is all the work, and collections slow it by a third.
    from fewshot_lib.experiments.runner import run_all
    from fewshot_lib.report.formats import FORMATS
    from fewshot_lib.report.paper import TABLES
    from fewshot_lib.report.tables import SplitTable, Table, table_specs

    gc.freeze()
    gc.enable()
    check_choice("table", arguments.number, sorted([*TABLES, 5]))
    table: Table | SplitTable = SplitTable(options)
    if layout := TABLES.get(arguments.number):
        table = Table(
            arguments.number, layout, options, run_all(table_specs(layout, options), options), started
        )
    print(FORMATS[arguments.format](table), end="")


def _verify(arguments: argparse.Namespace) -> None:
    options = _options(arguments)
    from fewshot_lib.experiments.verify import verify

    failures = 0
    for finding in verify(options, arguments.sample):
        print(f"{'ok' if finding.ok else 'MISMATCH':9}{finding.about}", flush=True)
        failures += not finding.ok
    if failures:
        raise BuildFailed(f"{failures} of the published records did not verify")


def _list(arguments: argparse.Namespace) -> None:
    from fewshot_lib.data.corpora import CORPORA
    from fewshot_lib.experiments.profiles import PROFILES
    from fewshot_lib.experiments.registry import METHODS

    sections = {
        "Methods": {name: row.label for name, row in METHODS.items()},
        "Corpora": {name: source.about for name, source in CORPORA.items()},
        "Profiles": {name: profile.about for name, profile in PROFILES.items()},
    }
    for title, entries in sections.items():
        print(title, *(f"  {name:22}{about}" for name, about in entries.items()), sep="\n")


def _fit(arguments: argparse.Namespace) -> None:
    from fewshot_lib.own_files import fit_file

    settings = {name: value for name, value in vars(arguments).items() if name in ("encoder", "label_names")}
    columns = arguments.text_column, arguments.label_column
    print(fit_file(arguments.file, arguments.out, columns, arguments.device, _note, **settings))


def _predict(arguments: argparse.Namespace) -> None:
    from fewshot_lib.own_files import predict_file

    predict_file(arguments.folder, arguments.file, sys.stdout, arguments.text_column, arguments.device, _note)


def _labs(arguments: argparse.Namespace) -> None:
    from fewshot_lib.labs import make_course

    print(make_course(arguments.folder))


type _Action = Callable[[argparse.Namespace], None]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}; see `{self.prog} --help`")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="fewshot", description="Few-shot text classification: the book and its experiments."
    )
    commands = parser.add_subparsers(title="commands", required=True)
    pair: dict = {"nargs": 2, "action": "append", "default": [], "metavar": ("NAME", "VALUE")}

    device: dict = {"default": "auto", "help": "cpu, cuda or mps (default: the best one present)"}
    table_file: dict = {"type": Path, "metavar": "FILE", "help": "CSV, TSV, JSON Lines or xlsx"}

    def add_columns(command: argparse.ArgumentParser, *names: str) -> None:
        for name in names:
            about = f"the file's column of {name}s (default: {name})"
            command.add_argument(f"--{name}-column", default=name, metavar="NAME", help=about)

    def add_workers(command: argparse.ArgumentParser) -> None:
        command.add_argument("--jobs", metavar="N", help="runs at a time (default: one for each core)")
        command.add_argument("--scheduler", metavar="ADDRESS", help="send the runs to this Dask scheduler")
        command.add_argument("--device", **device)

    def add_command(name: str, action: _Action, about: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        command.set_defaults(command=action)
        return command

    def training_command(
        name: str, action: _Action, about: str, profile: str = "quick"
    ) -> argparse.ArgumentParser:
        command = add_command(name, action, about)
        command.add_argument("--profile", default=profile, help=f"smoke, quick or full (default: {profile})")
        command.add_argument(
            "--fresh", action="store_true", help="train again, ignoring records and checkpoints"
        )
        command.add_argument(
            "-p", dest="parameters", help="a notebook parameter, such as `-p vectors FILE`", **pair
        )
        command.add_argument("--rcv1", metavar="PATH", help="your licensed copy of RCV1")
        add_workers(command)
        return command

    book = training_command("book", _book, "train what is missing, execute the notebooks and build the site")
    book.add_argument("--only", metavar="CHAPTER", help="execute this chapter alone")
    book.add_argument(
        "--out",
        type=Path,
        default=Path("_build"),
        metavar="DIR",
        help="the site goes in DIR/html (default: _build)",
    )

    run = training_command("run", _run, "train and test one method")
    run.add_argument("method", help="a name from `fewshot list`")
    run.add_argument(
        "--corpus", required=True, metavar="NAME|FILE", help="a name from `fewshot list`, or your own table"
    )
    add_columns(run, "text", "label")
    run.add_argument("--n-way", metavar="N", help="labels in an episode (default: 5)")
    run.add_argument("--k-shot", metavar="K", help="support documents for each label (default: 1)")
    run.add_argument("--episodes", metavar="N", help="test episodes (default: the profile's)")
    run.add_argument("--seed", metavar="S", help="of the training and the episodes (default: 0)")
    run.add_argument(
        "--set", dest="settings", help="a setting of the method, such as `--set hidden 64`", **pair
    )
    run.add_argument("--json", action="store_true", help="print one JSON object")

    table = training_command(
        "table", _table, "print a table of the ATAML paper, training what is missing", "full"
    )
    table.add_argument("number", type=int, help="1 to 10")
    table.add_argument("--format", choices=["md", "csv", "latex"], default="md")

    verify = add_command("verify", _verify, "train a sample of the published runs again, and compare")
    verify.add_argument(
        "--sample", type=int, metavar="N", help="N runs at random (default: a few cheap ones)"
    )
    verify.add_argument("--seed", metavar="S", help="of that sample (default: 0)")
    add_workers(verify)
    verify.set_defaults(parameters=[])

    fit = add_command("fit", _fit, "make a classifier from a few labelled rows")
    fit.add_argument("file", **table_file)
    fit.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to save it in")
    add_columns(fit, "text", "label")
    fit.add_argument(
        "--encoder",
        default=argparse.SUPPRESS,
        metavar="NAME_OR_FOLDER",
        help="a sentence-transformers model (default: all-MiniLM-L6-v2)",
    )
    fit.add_argument(
        "--no-label-names",
        dest="label_names",
        action="store_false",
        default=argparse.SUPPRESS,
        help="learn from the examples alone, not from what the labels are called",
    )
    fit.add_argument("--device", **device)

    predict = add_command("predict", _predict, "label each row of a table, and print CSV: text, label, score")
    predict.add_argument("folder", type=Path, metavar="DIR", help="a folder that `fewshot fit` saved")
    predict.add_argument("file", **table_file)
    add_columns(predict, "text")
    predict.add_argument("--device", **device)

    labs = add_command("labs", _labs, "make an nbgrader course folder, with the labs and their solutions")
    labs.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")

    add_command("list", _list, "list the methods, corpora and profiles")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status: 2 for a user's mistake, 1 for a build, run or check that failed."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # A user's texts fit no locale.
    arguments = argparse.Namespace()
    try:
        _parser().parse_args(argv, arguments)
        arguments.command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # A reader such as `head` has seen enough. Python must not flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError, BuildFailed, Diverged) as error:
        _note(error)
        return 2 if isinstance(error, UserError | OSError) else 1
    except KeyboardInterrupt:
        resume = "; finished runs are kept, so run it again (without --fresh) to resume"
        _note(f"stopped{resume if 'fresh' in arguments else ''}")
        return 130
    return 0
