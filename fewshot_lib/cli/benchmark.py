"""`fewshot benchmark`: the leaderboard of the standard benchmarks, with rows of the user's own."""

import argparse

from fewshot_lib.cli.arguments import Commands, add_command, add_workers, read_options, refuse_unread
from fewshot_lib.errors import UserError


def _benchmark(arguments: argparse.Namespace) -> None:
    options = read_options(arguments)
    if not arguments.methods and (options.fresh or options.episodes or arguments.first_split):
        raise UserError("--fresh, --episodes and --first-split are for the methods that you name; name one")
    from fewshot_lib.data.standard import CLASS_SPLITS
    from fewshot_lib.figures.layouts import board_grid
    from fewshot_lib.figures.tables import render
    from fewshot_lib.studies.leaderboard import (
        ALL,
        CLASSIFIER,
        EPISODES,
        FIRST_SPLIT,
        PROMPT,
        Entry,
        boards,
        standings,
    )

    class_splits = FIRST_SPLIT if arguments.first_split else CLASS_SPLITS
    # At the usual size these two would take days.
    as_published = {} if options.episodes else {entry.method: entry for entry in (CLASSIFIER, PROMPT)}
    wanted = [
        as_published.get(method)
        or Entry(method, class_splits=class_splits, episodes=options.episodes or EPISODES)
        for method in dict.fromkeys(arguments.methods)
    ]
    if wanted:
        refuse_unread(options, [entry.timing(benchmark) for entry in wanted for benchmark in ALL])
    found = standings(wanted, options)
    grids = [board_grid(board, arguments.format) for board in boards(found)]
    print(render(found, arguments.format, grids), end="")


def add_commands(commands: Commands) -> None:
    about = "print the leaderboard of the seven standard benchmarks, with a row for each METHOD"
    benchmark = add_command(commands, "benchmark", _benchmark, about)
    benchmark.add_argument(
        "methods", nargs="*", metavar="METHOD", help="a name from `fewshot list`, or your own as MODULE:CLASS"
    )
    benchmark.add_argument("--format", choices=["md", "csv", "latex"], default="md")
    benchmark.add_argument("--episodes", metavar="N", help="test episodes of each class split (default: 200)")
    benchmark.add_argument("--first-split", action="store_true", help="run only the first of the five splits")
    benchmark.add_argument("--fresh", action="store_true", help="run each METHOD again, ignoring its records")
    add_workers(benchmark)
    benchmark.set_defaults(parameters=[])
