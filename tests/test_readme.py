"""The README's figures and verdicts are those of the published records."""

import re
from pathlib import Path

from fewshot_lib.evidence.paper import TABLES, five_way_figure
from fewshot_lib.evidence.published import published
from fewshot_lib.evidence.replicates import HEADLINE, levels
from fewshot_lib.evidence.tables import Table, table_specs
from fewshot_lib.evidence.verdicts import by_outcome, verdicts
from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.experiments.statistics import estimate

README = (Path(__file__).parents[1] / "README.md").read_text("utf-8")


def full_table(number):
    layout, options = TABLES[number], Options(profile="full")
    return Table(number, layout, options, [published(spec) for spec in table_specs(layout, options)], 0)


def test_the_headline_figures():
    rows = re.findall(r"^\| (.+) \| (\S+ ± \S+) \| ?(\S*) \|$", README, re.MULTILINE)
    assert rows == [
        (METHODS[method].label, str(estimate(levels(method))), str(five_way_figure(method) or ""))
        for method in HEADLINE
    ]


def test_how_close_ataml_comes_to_table_3():
    gaps = [cell.score.mean - cell.paper for cell in full_table(3).cells if cell.method == "ataml-tcn-att"]
    assert f"In the {len(gaps)} cells of Table 3, our ATAML is from {-min(gaps):.1f} points below" in README
    assert f"the paper's to {max(gaps):.1f} above" in README


def test_a_random_start_wins_on_the_stand_ins():
    assert "a random start beats both MAML and ATAML in all four settings" in README
    for table in full_table(1), full_table(2):
        for method in "maml-tcn-att", "ataml-tcn-att":
            gaps = table.gaps("random-tcn-att", method).values()
            assert [gap.above_zero for gap in gaps] == [True] * 4


def test_the_verdicts():
    rows = re.findall(r"^\| \*\*(.+)\*\* \| (.+)\. \|$", README, re.MULTILINE)
    assert {outcome: claims.split(". ") for outcome, claims in rows} == by_outcome(verdicts())
