"""The `fewshot` command. The library is imported only once the arguments are read, so `--help` is quick."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from fewshot_lib.cli import benchmark, book, classify, compare, course, runs
from fewshot_lib.cli.arguments import Parser, note
from fewshot_lib.errors import BuildFailed, Diverged, UserError


def _parser() -> argparse.ArgumentParser:
    parser = Parser(prog="fewshot", description="Few-shot text classification: the book and its experiments.")
    commands = parser.add_subparsers(title="commands", required=True)
    for group in (book, runs, compare, benchmark, classify, course):
        group.add_commands(commands)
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
    except (UserError, OSError) as error:
        note(error)
        return 2
    except (BuildFailed, Diverged) as error:
        note(error)
        return 1
    except KeyboardInterrupt:
        if "fresh" in arguments:  # Only the commands that train have that flag.
            note("stopped; finished runs are kept, so run it again (without --fresh) to resume")
        else:
            note("stopped")
        return 130
    return 0
