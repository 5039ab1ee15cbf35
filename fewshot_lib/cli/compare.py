"""The command that sets methods side by side."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from fewshot_lib.cli.arguments import Commands, add_training_command, note, read_options, read_table_flags
from fewshot_lib.cli.runs import add_task_flags, check_runs, read_configuration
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
    from fewshot_lib.studies.answers import listed
    from fewshot_lib.studies.compare import caveats, compared, compared_runs, tuned_on_test
    from fewshot_lib.user_files.writing import check_destination

    check_destination(arguments.plot, [Path(arguments.corpus)], _PLOT_FORMATS)
    runs = compared_runs(
        [read_configuration(method, arguments.parameters) for method in arguments.methods],
        arguments.corpus,
        shots,
        options,
        replicates=arguments.replicates,
        study=arguments.study,
        **read_table_flags(arguments),
    )
    specs = list(runs.spec)
    check_runs(arguments, options, specs)
    if arguments.format == "csv":  # The others have these in their caption.
        for remark in caveats(runs):
            note(remark)
    if methods := tuned_on_test(runs):
        note(
            f"choosing the settings of {listed(methods)} by these scores tunes on the test set; "
            "choose with --validation, and test once"
        )

    records = run_all(specs, options)
    if any(record.result for record in records):
        scores = compared(runs, records)
        print(render(scores, arguments.format, [compared_grid(scores, arguments.format)]), end="")
        if arguments.plot:
            from fewshot_lib.figures.shots import save_shots

            save_shots(scores, arguments.plot)
    if failures := [
        f"{name} on {spec.corpus} at {spec.k_shot}-shot, seed {spec.seed}, diverged: {record.diverged}"
        for name, spec, record in zip(runs.method, specs, records, strict=True)
        if record.diverged
    ]:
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
        "methods",
        nargs="+",
        metavar="METHOD",
        help="names from `fewshot list`, or your own as MODULE:CLASS; knn,neighbours=3 changes a setting",
    )
    add_task_flags(compare)
    compare.add_argument(
        "--k-shot", dest="shots", metavar="K,K", help=f"support documents for each label (default: {_SHOTS})"
    )
    compare.add_argument(
        "--episodes", metavar="N", help="test episodes (default: the profile's, for the slowest method)"
    )
    compare.add_argument(
        "--replicates",
        type=int,
        default=1,
        metavar="N",
        help="repeat over N splits and seeds, and give intervals over those",
    )
    compare.add_argument("--format", choices=["md", "csv", "latex"], default="md")
    compare.add_argument(
        "--plot", type=Path, metavar="FILE", help="plot the scores and the gaps, as .png, .svg or .pdf"
    )
