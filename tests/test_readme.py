"""The README's figures and verdicts are those of the published records."""

import re
from pathlib import Path

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import estimate
from fewshot_lib.report.paper import one_shot_figure
from fewshot_lib.report.replicates import HEADLINE, levels
from fewshot_lib.report.verdict_tables import by_outcome
from fewshot_lib.report.verdicts import verdicts

README = (Path(__file__).parents[1] / "README.md").read_text("utf-8")


def test_the_headline_figures():
    rows = re.findall(r"^\| (.+) \| (\S+ ± \S+) \| ?(\S*) \|$", README, re.MULTILINE)
    assert rows == [
        (METHODS[method].label, str(estimate(levels(method))), str(one_shot_figure(method) or ""))
        for method in HEADLINE
    ]


def test_the_verdicts():
    rows = re.findall(r"^\| \*\*(.+)\*\* \| (.+)\. \|$", README, re.MULTILINE)
    assert {outcome: claims.split(". ") for outcome, claims in rows} == by_outcome(verdicts())
