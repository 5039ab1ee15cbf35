from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import find_record, write_record
from fewshot_lib.experiments.single_run import run
from fewshot_lib.experiments.spec import make_spec
from fewshot_lib.figures import tiny_plots
from fewshot_lib.figures.run_page import run_page
from fewshot_lib.studies.replicates import replicate_specs


@pytest.fixture(scope="module")
def record():
    return find_record(replicate_specs("ataml-tcn-att")[0])


def parsed(page):
    return BeautifulSoup(page, "html.parser")


def facts(page):
    return {term.text: term.find_next_sibling("dd").text for term in page.select("main > dl dt")}


def test_a_page_has_the_settings_the_episodes_the_curve_and_the_command(record):
    page = parsed(run_page(record))
    assert record.spec.settings.keys() <= facts(page).keys()
    assert facts(page)["max_tokens"] == "256"
    each_episode = [float(word) for word in page.select_one("details dd").text.split()]
    assert each_episode == pytest.approx(record.result["micro_f1"], abs=0.051)
    checks = len(record.curve)  # The one at step 0 has a score, but no loss.
    assert [len(line["points"].split()) for line in page.select("polyline")] == [checks - 1, checks]
    assert page.select_one("pre").text.startswith("fewshot run ataml-tcn-att --corpus minireuters")


def test_a_run_that_diverged_says_why_as_text(record):
    page = parsed(run_page(record.model_copy(update={"result": {}, "curve": [], "diverged": "<b>a loss"})))
    assert "diverged: <b>a loss." in page.text
    assert not page.select("svg, b")


def test_a_page_does_not_show_where_the_builder_keeps_the_vectors(record, vectors):
    spec = record.spec.model_copy(update={"settings": record.spec.settings | {"vectors": str(vectors)}})
    page = run_page(record.model_copy(update={"spec": spec}))
    assert "--set vectors path/to/toy.txt" in page
    assert str(Path(vectors).parent) not in page


def test_the_python_on_a_trials_page_repeats_the_trial(cache, published):
    trial = run(make_spec("constant", "reuters-single", Options(profile="smoke"), study="validation"))
    write_record(trial, published)
    names = {}
    exec(parsed(run_page(trial)).select_one("pre").text, names)
    assert names["again"].created > trial.created
    assert names["again"].result == trial.result


def test_the_tiny_plots_by_hand():
    """The plotting area runs from 44 to 304 across, and from 130 up to 10."""
    bars = parsed(tiny_plots.histogram([0, 1, 52, 100], "accuracy")).select("rect")
    heights = {float(bar["x"]): float(bar["height"]) for bar in bars if float(bar["height"])}
    assert heights == {44: 120, 174: 60, 291: 60}
    dots = parsed(tiny_plots.curve([10, 20], [3, 1], "loss", kept=20)).select("circle")
    assert [(dot["cx"], dot["cy"], dot["r"]) for dot in dots] == [
        ("174.0", "10.0", "2"),
        ("304.0", "130.0", "5"),
    ]
    assert parsed(tiny_plots.curve([10], [3], "loss", kept=None)).circle["cy"] == "70.0"


def test_a_run_that_was_trained_for_other_shots_is_repeated_from_python(record):
    more_shots = record.model_copy(update={"spec": record.spec.model_copy(update={"k_shot": 10})})
    assert "fewshot run" not in parsed(run_page(more_shots)).select_one("pre").text
