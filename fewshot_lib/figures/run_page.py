"""The page behind a table's cell: a run's scores, command, episodes, curve and settings, or several runs."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

import numpy as np

from fewshot_lib.experiments.records import Record, record_name
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.experiments.user_methods import find_row
from fewshot_lib.figures import tiny_plots
from fewshot_lib.studies.answers import METRIC_LABELS
from fewshot_lib.studies.commands import has_run_command, public_value, run_command
from fewshot_lib.studies.published import first_metric

_MEASURES = METRIC_LABELS | {"with_best": "micro-F1 with the best label", "empty": "queries with no label"}

# The script applies the theme that the reader chose in the book.
_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title><link rel="icon" href="data:,"><link rel="stylesheet" href="../_static/run.css">
<script>document.documentElement.dataset.mode = localStorage.getItem("mode");</script></head>
<body><nav><a href="../index.html">The book</a> ·
<a href="../book/reference/methods.html">What the settings mean</a> ·
<a href="../book/reference/records.html">What a record is</a>{back}</nav>
<main><h1>{title}</h1>{sections}</main></body></html>
"""

# `fewshot run` does only the study "scores".
_IN_PYTHON = """from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import published_dir, read_record
from fewshot_lib.experiments.runner import run_all

record = read_record(published_dir() / "{name}")
[again] = run_all([record.spec], Options(fresh=True, jobs=1))"""


def whole_page(title: str, sections: Iterable[str], tables: Mapping[str, str]) -> str:
    """For a folder beside the site's `book/`. It leads back to `tables`, which maps an address to a title."""
    links = (f'<p>← <a href="{escape(address)}">{escape(name)}</a></p>' for address, name in tables.items())
    return _PAGE.format(title=escape(title), back="".join(links), sections="\n".join(sections))


def mean_page(records: Sequence[Record], tables: Mapping[str, str]) -> str:
    """Of a score that is the mean of one method's runs on several corpora or class splits."""
    spec, rows = records[0].spec, ""
    for record in records:
        address = record_name(record.spec, record.key).removesuffix(".json") + ".html"
        score = "diverged" if record.diverged else estimate(first_metric(record))
        rows += f'<dt><a href="{escape(address)}">{escape(record.spec.corpus)}</a></dt><dd>{score}</dd>'
    mean = "none"
    if not any(record.diverged for record in records):  # A half is rounded up, as on the leaderboard.
        mean = f"{np.mean([first_metric(record) for record in records]) + 1e-9:.1f}"
    sections = [
        f'<div class="scores">{facts_list({f"mean of {len(records)}": mean})}</div>',
        f"<h2>The runs</h2><p>In percent, with a 95% interval over {spec.episodes} episodes.</p>",
        f"<dl>{rows}</dl>",
    ]
    return whole_page(f"{find_row(spec.method).label}, {spec.n_way}-way {spec.k_shot}-shot", sections, tables)


def run_page(record: Record, tables: Mapping[str, str] | None = None) -> str:
    """The record's result has a value an episode."""
    spec = record.spec
    title = f"{find_row(spec.method).label} on {spec.corpus}, {spec.n_way}-way {spec.k_shot}-shot"
    sections = [_scores, _commands, _episodes, _training, _settings, _origin]
    return whole_page(title, (section(record) for section in sections), tables or {})


def facts_list(facts: Mapping[str, object]) -> str:
    rows = (f"<dt>{escape(name)}</dt><dd>{escape(str(value))}</dd>" for name, value in facts.items())
    return f"<dl>{''.join(rows)}</dl>"


def _scores(record: Record) -> str:
    if record.diverged:
        return f"<p>This run has no score, because it diverged: {escape(record.diverged)}.</p>"
    split = "meta-validation" if record.spec.study == "validation" else "meta-test"
    scores = {_MEASURES.get(name, name): estimate(values) for name, values in record.result.items()}
    about = f"In percent: the mean and its 95% interval over {record.spec.episodes} episodes of {split}."
    return f'<div class="scores">{facts_list(scores)}</div><p>{about}</p>'


def _commands(record: Record) -> str:
    if not has_run_command(record.spec):
        code = _IN_PYTHON.format(name=record_name(record.spec, record.key))
        return f"<h2>Repeat it</h2><p>In Python, from scratch:</p><pre>{escape(code)}</pre>"
    return (
        f'<h2>Repeat it</h2><pre class="again">{escape(run_command(record.spec))}</pre>'
        "<p>This reads the record if there is one. Add <code>--fresh</code> to train it from scratch.</p>"
    )


def _episodes(record: Record) -> str:
    if record.diverged:
        return ""
    plots, lists = "", {}
    for name, values in record.result.items():
        label = _MEASURES.get(name, name)
        plots += tiny_plots.histogram(values, label)
        lists[label] = " ".join(f"{value:.1f}" for value in values)
    return (
        f"<h2>Episodes</h2><p>They were drawn with seed {record.spec.seed}. Every method meets the same "
        f"ones in the same order, so two runs can be compared episode by episode.</p>{plots}"
        f"<details><summary>The score of each episode, in order</summary>{facts_list(lists)}</details>"
    )


def _training(record: Record) -> str:
    if not record.curve:
        return "<h2>Learning curve</h2><p>This run recorded none.</p>"
    kept = record.facts.get("best_step")
    plots = ""
    for name, label in (("loss", "training loss"), ("validation", "validation")):
        checks = [check for check in record.curve if name in check]  # At step 0 there is no loss yet.
        plots += tiny_plots.curve([c["step"] for c in checks], [c[name] for c in checks], label, kept)
    about = "A dot is a check on data that the training does not use."
    if kept is not None:
        about += f" The weights of step {kept:g} were kept."
    return f"<h2>Learning curve</h2><p>{about}</p>{plots}"


def _settings(record: Record) -> str:
    settings = {"profile": record.spec.profile}
    settings |= {name: public_value(name, value) for name, value in record.spec.settings.items()}
    return f"<h2>Settings</h2>{facts_list(settings)}"


def _origin(record: Record) -> str:
    facts = {
        "file": record_name(record.spec, record.key),
        "seconds": ", ".join(f"{seconds:.0f} to {stage}" for stage, seconds in record.seconds.items()),
        "hardware": record.hardware,
        "packages": ", ".join(f"{name} {version}" for name, version in record.packages.items()),
    }
    return f"<h2>The record</h2>{facts_list(facts)}"
