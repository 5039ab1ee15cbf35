"""The command that sets methods side by side."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from fewshot_lib.cli.arguments import Commands, add_training_command, note, read_options, read_table_flags
from fewshot_lib.cli.runs import add_task_flags, check_runs
from fewshot_lib.errors import Diverged, UserError

if TYPE_CHECKING:
    from fewshot_lib.experiments.options import Options

_SHOTS = "1,2,5"
_PLOT_FORMATS = (".png", ".svg", ".pdf")


def _compare(arguments: argparse.Namespace) -> None:
    options = read_options(arguments)
    shots = _read_shots(arguments.shots, options)
    from fewshot_lib.experiments.runner import run_all
    from fewshot_lib.figures.layouts import compared_grid
    from fewshot_lib.figures.tables import render
    from fewshot_lib.studies.compare import compared, compared_specs, tracks_note
    from fewshot_lib.user_files.writing import check_destination

    check_destination(arguments.plot, [Path(arguments.corpus)], _PLOT_FORMATS)
    specs = compared_specs(arguments.methods, arguments.corpus, shots, options, **read_table_flags(arguments))
    check_runs(arguments, options, specs)
    if arguments.format == "csv" and (remark := tracks_note(specs)):  # The others have it in their caption.
        note(remark)

    records = run_all(specs, options)
    if any(record.result for record in records):
        scores = compared(specs, records)
        print(render(scores, arguments.format, [compared_grid(scores)]), end="")
        if arguments.plot:
            from fewshot_lib.figures.shots import save_shots

            save_shots(scores, arguments.plot)
    runs = zip(specs, records, strict=True)
    if failures := [f"{spec} diverged: {record.diverged}" for spec, record in runs if record.diverged]:
        raise Diverged("; ".join(failures))


def _read_shots(listed: str | None, options: "Options") -> list[int]:
    """From `--k-shot 1,2,5`, else from `-p k_shot`. Where both are given, they must agree."""
    from fewshot_lib.experiments.options import Options, checked

    if listed is None and options.k_shot:
        return [options.k_shot]
    words = (_SHOTS if listed is None else listed).split(",")
    shots = [k_shot for word in words if (k_shot := checked(Options, {"k_shot": word}, "parameter").k_shot)]
    if options.k_shot and set(shots) != {options.k_shot}:
        raise UserError(f"k_shot is given as both {listed} and {options.k_shot}; keep one")
    return shots


def add_commands(commands: Commands) -> None:
    compare = add_training_command(
        commands, "compare", _compare, "test methods on the same episodes, with paired gaps from the first"
    )
    compare.add_argument(
        "methods", nargs="+", metavar="METHOD", help="names from `fewshot list`, or your own as MODULE:CLASS"
    )
    add_task_flags(compare)
    compare.add_argument(
        "--k-shot", dest="shots", metavar="K,K", help=f"support documents for each label (default: {_SHOTS})"
    )
    compare.add_argument(
        "--episodes", metavar="N", help="test episodes (default: the profile's, for the slowest method)"
    )
    compare.add_argument("--format", choices=["md", "csv", "latex"], default="md")
    compare.add_argument(
        "--plot", type=Path, metavar="FILE", help="plot the scores and the gaps, as .png, .svg or .pdf"
    )
