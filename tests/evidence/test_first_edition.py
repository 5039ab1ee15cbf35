"""Which runs keep the first edition's settings, and how a page says so."""

import json
import shlex

import pytest

from fewshot_lib.cli import main
from fewshot_lib.evidence.chapter import Chapter
from fewshot_lib.evidence.commands import run_command
from fewshot_lib.evidence.first_edition import book_spec
from fewshot_lib.evidence.published import published
from fewshot_lib.experiments.options import Options

FULL = Options(profile="full")


@pytest.mark.parametrize(
    ("profile", "corpus", "words"),
    [("full", "reuters-single", 64), ("full", "minireuters", 256), ("quick", "reuters-single", 256)],
)
def test_only_published_runs_on_the_other_corpora_read_64_words(profile, corpus, words):
    assert book_spec("ataml-tcn-att", corpus, Options(profile=profile)).settings["max_tokens"] == words


@pytest.mark.parametrize("number", [1, 2, 3, 4, 6, 7, 8, 9, 10])
def test_a_table_says_so_if_and_only_if_it_has_the_first_editions_runs(number, cache):
    notes = Chapter(FULL, started=0).table(number).notes
    assert ("first edition's settings" in notes) == (number in (1, 2, 6, 7))


def test_a_command_turns_off_the_settings_that_the_first_edition_lacked(cache, capsys):
    spec = book_spec("ataml-tcn-att", "reuters-single", FULL)
    command = run_command(spec)
    assert "--set train_tokens None" in command
    assert main([*shlex.split(command)[1:], "--json"]) == 0
    values = published(spec).result["accuracy"]
    assert json.loads(capsys.readouterr().out)["scores"]["accuracy"]["mean"] == pytest.approx(
        sum(values) / len(values)
    )
    assert (spec.build().train_tokens, spec.build().arithmetic, spec.build().doubling) == (None,) * 3
