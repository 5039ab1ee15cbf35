"""The records support the fixed words of the chapter on the standard benchmarks, and the README's table."""

import re
from pathlib import Path

import numpy as np
import pytest

from fewshot_lib.experiments.query_sets import KINDS
from fewshot_lib.studies.ablation import with_other_queries
from fewshot_lib.studies.leaderboard import ALL, gap, standings
from fewshot_lib.studies.published import SHOTS

ROOT = Path(__file__).parents[2]
CHAPTER = (ROOT / "book/benchmark.ipynb").read_text("utf-8")


@pytest.fixture(scope="module")
def rows():
    return dict(list(standings().groupby("method")))


def lead(rows, first, second, k_shot):
    return gap(rows[first], rows[second], ALL, k_shot)


def test_one_split_is_points_away_from_the_mean_of_five(rows):
    assert "Our own five splits differ by more than that" in CHAPTER
    for name in "tfidf-ridge", "sentence-meta":
        by_split = rows[name].query("corpus == '20news' and k_shot == 1").accuracies.item().mean(axis=1)
        assert np.abs(by_split - by_split.mean()).max() > 2


def test_the_encoder_adds_more_than_our_method(rows):
    assert "A pretrained encoder adds more than our method does on top of it." in CHAPTER
    for k in SHOTS:
        of_encoder = lead(rows, "sentence-prototypes", "mean-vectors", k)
        assert of_encoder.low > lead(rows, "sentence-meta", "sentence-prototypes", k).high


def test_names_and_queries_add_most_at_one_shot(rows):
    assert "Names and unlabelled queries add most at 1 shot." in CHAPTER
    for pair in ("sentence-meta-names", "sentence-meta"), ("sentence-meta-joint", "sentence-meta-names"):
        assert lead(rows, *pair, 1).low > lead(rows, *pair, 5).high


def test_few_or_uneven_queries_lose_most_of_the_gain():
    assert "Most of the queries' gain is gone when they are few or uneven." in CHAPTER
    gains = with_other_queries().query("measure == 'gain' and k_shot == 1").set_index("kind").value
    for kind in "1 a label", "5 at random", "uneven", "all of one label":
        assert gains[kind].high < gains["as published"].low / 2


def test_how_uneven_the_uneven_queries_are():
    rng = np.random.default_rng(0)
    shares = np.sort([KINDS["uneven"](5, 1000, rng) for _ in range(5000)]).mean(axis=0) / 5000
    assert f"has {shares[-1]:.0%} of the queries, and its rarest {shares[0]:.0%}" in CHAPTER


def test_the_figures_of_the_readme(rows):
    readme = (ROOT / "README.md").read_text("utf-8")
    shown = re.findall(r"^\| `(examples|names|joint)` \| (.+) \| (\S+) \| (\S+) \|$", readme, re.MULTILINE)
    means = {name.strip("`"): np.array(figures, float) for _, name, *figures in shown}
    assert "plain prototypes with names already match the last row" in readme
    assert all(means["sentence-prototypes-names"] >= means[shown[-1][1]])
    for track, name, *figures in shown:
        row = rows[name.strip("`")]
        assert [track, *figures] == [
            *set(row.track),
            *row.groupby("k_shot").score.mean().map("{:.1f}".format),
        ]
