"""The commands that make and use a classifier for a user's own labels."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from fewshot_lib.cli.arguments import DEVICE, TABLE_FILE, Commands, add_columns, add_command, note

if TYPE_CHECKING:
    from fewshot_lib.classifier.label_file import TableArguments

_SETTINGS = ("encoder", "label_names", "fine_tune")  # The estimator's. Left out, they keep its defaults.


def _fit(arguments: argparse.Namespace) -> None:
    from fewshot_lib.classifier.fit_file import Sources, fit_file

    sources = Sources(
        arguments.file,
        arguments.labels,
        arguments.unlabelled,
        arguments.text_column,
        arguments.label_column,
        arguments.encoding,
    )
    settings = {name: value for name, value in vars(arguments).items() if name in _SETTINGS}
    print(fit_file(sources, arguments.out, arguments.report, arguments.device, note, **settings))


def _table_arguments(arguments: argparse.Namespace) -> "TableArguments":
    from fewshot_lib.classifier.label_file import TableArguments

    return TableArguments(
        arguments.file,
        arguments.out,
        arguments.text_column,
        arguments.encoder,
        arguments.device,
        note,
        arguments.encoding,
        arguments.force,
    )


def _predict(arguments: argparse.Namespace) -> None:
    from fewshot_lib.classifier.label_file import predict_file

    predict_file(
        arguments.folder,
        _table_arguments(arguments),
        arguments.keep_columns,
        arguments.precision,
        arguments.top,
    )


def _suggest(arguments: argparse.Namespace) -> None:
    from fewshot_lib.classifier.label_file import suggest_file

    suggest_file(_table_arguments(arguments), arguments.count, arguments.model, arguments.random)


def _evaluate(arguments: argparse.Namespace) -> None:
    from fewshot_lib.classifier.evaluate_file import evaluate_file

    table, label_column = _table_arguments(arguments), arguments.label_column
    print(
        evaluate_file(
            arguments.folder, table, label_column, arguments.precision, arguments.calibrate, arguments.json
        )
    )


def _export(arguments: argparse.Namespace) -> None:
    from fewshot_lib.classifier.export.folder import export_folder

    print(
        export_folder(arguments.folder, arguments.out, arguments.encoder, arguments.float32, arguments.force)
    )


def add_commands(commands: Commands) -> None:
    _add_suggest(commands)
    _add_fit(commands)
    _add_evaluate(commands)
    _add_predict(commands)
    _add_export(commands)


def _add_out(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--out", type=Path, metavar="FILE", help="write this .csv or .xlsx file (default: print CSV)"
    )
    command.add_argument("--force", action="store_true", help="replace --out if it exists")


def _add_suggest(commands: Commands) -> None:
    suggest = add_command(commands, "suggest", _suggest, "choose the rows of a table most worth labelling")
    suggest.add_argument("file", **TABLE_FILE)
    suggest.add_argument("--count", type=int, required=True, metavar="N", help="how many rows")
    suggest.add_argument("--model", type=Path, metavar="DIR", help="prefer rows that this classifier doubts")
    suggest.add_argument("--random", action="store_true", help="a fair sample instead, to evaluate on")
    _add_out(suggest)
    add_columns(suggest, "text")
    suggest.add_argument(
        "--encoder",
        metavar="NAME_OR_FOLDER",
        help="a sentence-transformers model (default: that of --model, or one for the texts' language)",
    )
    suggest.add_argument("--device", **DEVICE)


def _add_fit(commands: Commands) -> None:
    fit = add_command(
        commands, "fit", _fit, "make a classifier from a few labelled rows, or from label names"
    )
    fit.add_argument("file", nargs="?", **TABLE_FILE)
    fit.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to save it in")
    fit.add_argument("--labels", type=Path, metavar="FILE", help="label names, with descriptions if you like")
    fit.add_argument(
        "--unlabelled", type=Path, metavar="FILE", help="more texts, used where examples are few"
    )
    fit.add_argument("--report", type=Path, metavar="FILE.html", help="write a page on how good it is")
    add_columns(fit, "text", "label")
    fit.add_argument(
        "--encoder",
        default=argparse.SUPPRESS,
        metavar="NAME_OR_FOLDER",
        help="a sentence-transformers model (default: one for the texts' language and the task)",
    )
    fit.add_argument(
        "--fine-tune",
        action=argparse.BooleanOptionalAction,
        default=argparse.SUPPRESS,
        help="train the encoder on the examples (default: where it helps, and takes a few minutes at most)",
    )
    fit.add_argument(
        "--no-label-names",
        dest="label_names",
        action="store_false",
        default=argparse.SUPPRESS,
        help="learn from the examples alone, not from what the labels are called",
    )
    fit.add_argument("--device", **DEVICE)


def _add_classifier(command: argparse.ArgumentParser) -> None:
    command.add_argument("folder", type=Path, metavar="DIR", help="a folder that `fewshot fit` saved")
    command.add_argument(
        "--encoder", metavar="NAME_OR_FOLDER", help="where its encoder is, if that has moved"
    )


def _add_evaluate(commands: Commands) -> None:
    evaluate = add_command(commands, "evaluate", _evaluate, "score a classifier on a labelled random sample")
    _add_classifier(evaluate)
    evaluate.add_argument("file", **TABLE_FILE)
    evaluate.add_argument("--precision", type=float, metavar="P", help="also say how much it labels at P")
    evaluate.add_argument(
        "--calibrate", action="store_true", help="set its scores and its cuts from this file, in DIR"
    )
    evaluate.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_columns(evaluate, "text", "label")
    evaluate.add_argument("--device", **DEVICE)
    evaluate.set_defaults(out=None, force=False)


def _add_export(commands: Commands) -> None:
    export = add_command(
        commands, "export", _export, "write a classifier that runs without torch or this project"
    )
    _add_classifier(export)
    export.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    export.add_argument("--force", action="store_true", help="replace an earlier export in --out")
    export.add_argument("--float32", action="store_true", help="keep the exact weights, and not 8-bit ones")


def _add_predict(commands: Commands) -> None:
    predict = add_command(commands, "predict", _predict, "label each row of a table: text, label, score")
    _add_classifier(predict)
    predict.add_argument("file", **TABLE_FILE)
    predict.add_argument(
        "--keep-columns", action="store_true", help="give back every row and column, or your whole workbook"
    )
    predict.add_argument(
        "--precision",
        type=float,
        metavar="P",
        help="label only the rows that can be labelled this well, such as 0.95, and leave the others empty",
    )
    predict.add_argument("--top", type=int, default=0, metavar="K", help="add each row's K likeliest labels")
    _add_out(predict)
    add_columns(predict, "text")
    predict.add_argument("--device", **DEVICE)
