"""The commands for a teacher."""

import argparse
from itertools import product
from pathlib import Path

from fewshot_lib.cli.arguments import Commands, add_columns, add_command, note, read_table_flags
from fewshot_lib.errors import UserError

_DAY = 24 * 3600


def _slides(arguments: argparse.Namespace) -> None:
    from fewshot_lib.course.slides.build import build_slides
    from fewshot_lib.storage import site_source

    sources = arguments.files or site_source().glob("book/slides/*.md")
    print(*build_slides(sources, arguments.out), sep="\n")


def _labs(arguments: argparse.Namespace) -> None:
    from fewshot_lib.course.labs import make_course

    print(make_course(arguments.folder, arguments.seed))


def _rank(arguments: argparse.Namespace) -> None:
    from fewshot_lib.course.ranking import prepare, rank
    from fewshot_lib.course.submissions import find_submissions
    from fewshot_lib.experiments.options import Options, checked
    from fewshot_lib.experiments.spec import make_spec
    from fewshot_lib.figures.markup import markdown_rows
    from fewshot_lib.user_files.writing import write_table

    if not 0 < arguments.time_limit <= _DAY:
        raise UserError(f"--time-limit is {arguments.time_limit:g}; give seconds, above 0 and up to {_DAY}")
    submissions = find_submissions(arguments.folder, note)

    shared = {name: vars(arguments)[name] for name in ("n_way", "episodes", "rcv1")}
    specs = {}
    for corpus, k_shot, seed in product(
        arguments.corpora, arguments.k_shot.split(","), arguments.seed.split(",")
    ):
        options = checked(Options, shared | {"k_shot": k_shot, "seed": seed}, "parameter")
        # Every method meets the same episodes, so any method's spec names them.
        specs[corpus, options.k_shot, options.seed] = make_spec(
            "constant", corpus, options, **read_table_flags(arguments)
        )
    for remark in dict.fromkeys(each for spec in specs.values() if spec.table for each in spec.table.notes):
        note(remark)

    header, rows = rank(submissions, [prepare(spec) for spec in specs.values()], arguments.time_limit, note)
    if arguments.format == "csv":
        write_table(header, rows, None)
    else:
        print(markdown_rows(header, rows))


def add_commands(commands: Commands) -> None:
    slides = add_command(commands, "slides", _slides, "build the slide decks, without the rest of the book")
    slides.add_argument(
        "files", type=Path, nargs="*", metavar="FILE", help="a deck in Markdown (default: the book's seven)"
    )
    slides.add_argument(
        "--out",
        type=Path,
        default=Path("_build/slides"),
        metavar="DIR",
        help="where the decks go (default: _build/slides)",
    )

    labs = add_command(
        commands, "labs", _labs, "make an nbgrader course folder, with the labs and their solutions"
    )
    labs.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    labs.add_argument(
        "--seed", type=int, metavar="S", help="make a variant, with its own data and hidden checks"
    )

    rank = add_command(
        commands, "rank", _rank, "rank final projects. This runs students' code as you, and is no sandbox"
    )
    rank.add_argument(
        "folder", type=Path, metavar="DIR", help="with NAME.py or NAME/method.py for each student"
    )
    rank.add_argument(
        "--corpus",
        dest="corpora",
        action="append",
        required=True,
        metavar="NAME|FILE",
        help="a name from `fewshot list`, or your own table; repeat it for several",
    )
    rank.add_argument("--seed", required=True, metavar="S,S", help="seeds that the students do not know")
    rank.add_argument("--k-shot", default="1,5", metavar="K,K", help="support texts a label (default: 1,5)")
    rank.add_argument("--n-way", metavar="N", help="labels in an episode (default: 5)")
    rank.add_argument("--episodes", default="200", metavar="N", help="in each run (default: 200)")
    rank.add_argument(
        "--time-limit", type=float, default=300, metavar="SECONDS", help="for each run (default: 300)"
    )
    rank.add_argument("--format", choices=["md", "csv"], default="md")
    rank.add_argument("--rcv1", metavar="PATH", help="your licensed copy of RCV1")
    add_columns(rank, "text", "label")
