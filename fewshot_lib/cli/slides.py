"""`fewshot slides`: building the lectures alone."""

import argparse
from pathlib import Path

from fewshot_lib.cli.arguments import Commands, add_command


def _slides(arguments: argparse.Namespace) -> None:
    from fewshot_lib.course.slides.build import build_slides
    from fewshot_lib.storage import site_source

    sources = arguments.files or site_source().glob("book/slides/*.md")
    print(*build_slides(sources, arguments.out), sep="\n")


def add_commands(commands: Commands) -> None:
    slides = add_command(commands, "slides", _slides, "build the slide decks, without the rest of the book")
    slides.add_argument(
        "files", type=Path, nargs="*", metavar="FILE", help="a deck in Markdown (default: the book's six)"
    )
    slides.add_argument(
        "--out",
        type=Path,
        default=Path("_build/slides"),
        metavar="DIR",
        help="where the decks go (default: _build/slides)",
    )
