"""The commands that run methods and print their scores."""

import argparse
import json
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fewshot_lib.cli.arguments import (
    NAME_AND_VALUE,
    Commands,
    add_columns,
    add_command,
    add_training_command,
    add_workers,
    note,
    read_options,
    read_pairs,
    read_table_flags,
    refuse_unread,
    refuse_unread_table_flags,
)
from fewshot_lib.errors import BuildFailed, Diverged, UserError, check_choice

if TYPE_CHECKING:
    from fewshot_lib.experiments.options import Options
    from fewshot_lib.experiments.spec import Spec
    from fewshot_lib.studies.compare import Configuration


def _run(arguments: argparse.Namespace) -> None:
    options = read_options(arguments)
    from fewshot_lib.experiments.runner import run_all
    from fewshot_lib.experiments.statistics import estimate
    from fewshot_lib.studies.compare import ON_VALIDATION
    from fewshot_lib.studies.results import SPLIT_OF_STUDY

    spec = _spec_of(arguments, options)
    [record] = run_all([spec], options)
    scores = {metric: estimate(values) for metric, values in record.result.items()}
    seconds = round(sum(record.seconds.values()), 2)
    if arguments.json:
        summary = spec.model_dump(include={"method", "corpus", "n_way", "k_shot", "episodes"})
        summary |= {"split": SPLIT_OF_STUDY[spec.study], "seconds": seconds}
        summary["scores"] = {metric: {"mean": s.mean, "ci95": s.ci95} for metric, s in scores.items()}
        print(json.dumps(summary))
    elif scores:
        print(f"{spec}: {spec.episodes} episodes, profile {spec.profile}, {seconds:.0f} s")
        for metric, score in scores.items():
            print(metric, score)
        if spec.study == "validation":
            print(ON_VALIDATION)
    if record.diverged:
        raise Diverged(f"{spec} diverged: {record.diverged}")


def _spec_of(arguments: argparse.Namespace, options: "Options") -> "Spec":
    """The run that the flags ask for. None of them may be dropped, or overruled by another."""
    from fewshot_lib.experiments.spec import make_spec

    wanted = read_configuration(arguments.method, arguments.parameters, arguments.settings)
    spec = make_spec(
        wanted.method,
        arguments.corpus,
        options,
        study=arguments.study,
        settings=wanted.settings,
        **read_table_flags(arguments),
    )
    check_runs(arguments, options, [spec])
    return spec


def read_configuration(
    text: str, parameters: Sequence[Sequence[str]], settings: Sequence[Sequence[str]] = ()
) -> "Configuration":
    """From `METHOD,NAME=VALUE,NAME=VALUE`, and the `settings` of `--set`. A value may hold commas."""
    from fewshot_lib.experiments.spec import SHARED_SETTINGS
    from fewshot_lib.studies.compare import Configuration

    method, *changes = re.split(r",(?=\w+=)", text)
    if "," in method or "=" in method:
        raise UserError(f"{text!r} is not METHOD or METHOD,NAME=VALUE; write it like knn,neighbours=3")
    pairs = [*(change.split("=", 1) for change in changes), *settings]
    shared = [pair for pair in parameters if pair[0] in SHARED_SETTINGS]
    read_pairs([*shared, *pairs])  # `-p scale` and `--set scale` are one setting.
    return Configuration(
        method, {name: None if value == "None" else value for name, value in read_pairs(pairs).items()}
    )


def check_runs(arguments: argparse.Namespace, options: "Options", specs: "list[Spec]") -> None:
    """Refuse flags that the runs cannot honour, and pass on the remarks on a user's table."""
    refuse_unread(options, specs)
    refuse_unread_table_flags(arguments, specs[0])
    if arguments.study == "validation":
        _refuse_too_many_ways(specs)
    for remark in dict.fromkeys(remark for spec in specs if spec.table for remark in spec.table.notes):
        note(remark)


def _refuse_too_many_ways(specs: "list[Spec]") -> None:
    """Meta-validation often has fewer labels than meta-test, and fewer ways would make an easier task."""
    from fewshot_lib.studies.replicating import labels_of

    count, corpus = min((len(labels_of(spec)["validation"]), spec.corpus) for spec in specs)
    if count < specs[0].n_way:
        raise UserError(
            f"n_way is {specs[0].n_way}, but {Path(corpus).name} has {count} meta-validation labels; "
            f"with --validation, choose --n-way {count}"
        )


def _table(arguments: argparse.Namespace) -> None:
    options, started = read_options(arguments), time.time()
    from fewshot_lib.experiments.runner import run_all
    from fewshot_lib.figures.tables import render
    from fewshot_lib.studies.paper import TABLES
    from fewshot_lib.studies.scores import scores, split_sizes, table_specs

    check_choice("table", arguments.number, sorted([*TABLES, 5]))
    if arguments.number == 5:  # It counts labels, and has no runs.
        table = split_sizes(options)
    else:
        layout = TABLES[arguments.number]
        specs = table_specs(layout, options)
        refuse_unread(options, specs)
        table = scores(layout, options, run_all(specs, options), started)
    print(render(table, arguments.format), end="")


def _verify(arguments: argparse.Namespace) -> None:
    options = read_options(arguments)
    from fewshot_lib.studies.verify import verify

    failures = 0
    for finding in verify(options, arguments.sample):
        verdict = "ok" if finding.ok else "MISMATCH"
        print(f"{verdict:9}{finding.about}", flush=True)
        if not finding.ok:
            failures += 1
    if failures:
        raise BuildFailed(f"{failures} of the published records did not verify")


def _list(arguments: argparse.Namespace) -> None:
    from fewshot_lib.data.corpora import describe_corpora
    from fewshot_lib.experiments.profiles import PROFILES
    from fewshot_lib.experiments.registry import METHODS

    sections = {
        "Methods": {name: row.label for name, row in METHODS.items()},
        "Corpora": describe_corpora(),
        "Profiles": {name: profile.about for name, profile in PROFILES.items()},
    }
    width = max(len(name) for entries in sections.values() for name in entries)
    for title, entries in sections.items():
        print(title)
        for name, about in entries.items():
            print(f"  {name:{width}}  {about}")


def add_task_flags(command: argparse.ArgumentParser) -> None:
    """Those that `run` and `compare` share."""
    command.add_argument(
        "--corpus", required=True, metavar="NAME|FILE", help="a name from `fewshot list`, or your own table"
    )
    add_columns(command, "text", "label")
    command.add_argument("--n-way", metavar="N", help="labels in an episode (default: 5)")
    command.add_argument("--seed", metavar="S", help="of the training and the episodes (default: 0)")
    command.add_argument(
        "--validation",
        dest="study",
        action="store_const",
        const="validation",
        default="scores",
        help="score on meta-validation, to choose settings without seeing the test",
    )


def add_commands(commands: Commands) -> None:
    run = add_training_command(commands, "run", _run, "train and test one method")
    run.add_argument("method", help="a name from `fewshot list`, or your own as MODULE:CLASS")
    add_task_flags(run)
    run.add_argument("--k-shot", metavar="K", help="support documents for each label (default: 1)")
    run.add_argument("--episodes", metavar="N", help="test episodes (default: the profile's)")
    run.add_argument(
        "--set", dest="settings", help="a setting of the method, such as `--set hidden 64`", **NAME_AND_VALUE
    )
    run.add_argument("--json", action="store_true", help="print one JSON object")

    table = add_training_command(
        commands, "table", _table, "print a table of the ATAML paper, training what is missing", "full"
    )
    table.add_argument("number", type=int, help="1 to 10")
    table.add_argument("--format", choices=["md", "csv", "latex"], default="md")

    verify = add_command(
        commands, "verify", _verify, "train a sample of the published runs again, and compare"
    )
    verify.add_argument(
        "--sample", type=int, metavar="N", help="N runs at random (default: a few cheap ones)"
    )
    verify.add_argument("--seed", metavar="S", help="of that sample (default: 0)")
    add_workers(verify)
    verify.set_defaults(parameters=[])

    add_command(commands, "list", _list, "list the methods, corpora and profiles")
