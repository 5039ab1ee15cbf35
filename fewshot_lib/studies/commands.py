"""The commands that repeat a run, a table or a chapter.

A built site is public, so a command never shows where the builder kept a file.
"""

import shlex
from pathlib import Path
from typing import Any

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.spec import Spec, make_spec

NO_EFFECT_ON_SCORES = {"fresh", "jobs", "scheduler", "device"}
_MAY_NAME_A_FILE = {"rcv1", "vectors", "sentence_encoder", "language_model"}


def public_value(name: str, value: Any) -> str:
    """A parameter or a setting as a user would type it, with "path/to/" in place of a file's folder."""
    if name in _MAY_NAME_A_FILE and value is not None and Path(value).expanduser().exists():
        return f"path/to/{Path(value).name}"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _flags(flag: str, values: dict[str, Any]) -> list[str]:
    return [word for name, value in values.items() for word in (flag, name, public_value(name, value))]


def _parameters(options: Options) -> list[str]:
    """The `-p` flags for all that the options ask for, apart from the profile."""
    return _flags("-p", options.model_dump(exclude_defaults=True, exclude={"profile", *NO_EFFECT_ON_SCORES}))


def table_command(number: int, options: Options) -> str:
    return shlex.join(["fewshot", "table", str(number), "--profile", options.profile, *_parameters(options)])


def chapter_command(chapter: str, options: Options) -> str:
    notebooks = [f"book/{chapter}.ipynb", "out.ipynb"]
    return shlex.join(["papermill", *notebooks, "-p", "profile", options.profile, *_parameters(options)])


def records_command(part: str) -> str:
    """Trains a part of the published records again. See `edition.PARTS`."""
    return f'make records PARTS="{part} --fresh"'


def _usual(spec: Spec) -> Spec:
    """The same method on the same task, with the settings and the episodes that its profile gives it."""
    options = Options.model_validate(spec.model_dump(include={"profile", "n_way", "k_shot", "seed", "rcv1"}))
    return make_spec(spec.method, spec.corpus, options)


def changed_settings(spec: Spec) -> dict[str, Any]:
    """The settings of a run that differ from those that its profile gives the method."""
    usual, unread = _usual(spec).settings, spec.build().unread_settings()
    return {
        name: value for name, value in spec.settings.items() if usual[name] != value and name not in unread
    }


def has_run_command(spec: Spec) -> bool:
    """`fewshot run` measures scores only, and trains for the number of shots that the profile gives it."""
    return spec.study == "scores" and spec.train_k_shot == _usual(spec).train_k_shot


def run_command(spec: Spec) -> str:
    """Repeats a run on one of the book's corpora, if it `has_run_command`."""
    words = ["fewshot", "run", spec.method, "--corpus", spec.corpus, "--profile", spec.profile]
    words += ["--n-way", str(spec.n_way), "--k-shot", str(spec.k_shot), "--seed", str(spec.seed)]
    if spec.episodes != _usual(spec).episodes:
        words += ["--episodes", str(spec.episodes)]
    if spec.rcv1:
        words += ["--rcv1", public_value("rcv1", spec.rcv1)]
    return shlex.join([*words, *_flags("--set", changed_settings(spec))])
