"""The article, against figures that are worked out from the records' files without the library."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fewshot_lib.course.slides.values import check
from fewshot_lib.errors import BuildFailed
from fewshot_lib.site.article.build import SOURCE, fill_in, typeset
from fewshot_lib.site.article.values import article_values

ROOT = Path(__file__).parents[2]
BOOK = ROOT / "book"
READINGS = [{}, {"scale": 0}, {"skip": True}]
PAPER = pd.read_csv(ROOT / "fewshot_lib/studies/paper.csv").query("n_way == 5 and metric == 'micro_f1'")
ATAML, RANDOM = "ataml-tcn-att", "random-tcn-att"
ROWS = {
    "random TCN (A)": (RANDOM, 3),  # With the paper's table.
    "MAML TCN (A)": ("maml-tcn-att", 3),
    "ATAML TCN (A)": (ATAML, 3),
    "TAML TCN": ("taml-tcn", 4),
    "TF-IDF, KNN": ("knn", 9),
}


@pytest.fixture(scope="module")
def filled():
    return fill_in(BOOK / SOURCE, article_values())


@pytest.fixture(scope="module")
def prose(filled):
    return re.sub(r'#"([^"]*)";', r"\1", filled).replace("−", "-")


@pytest.fixture(scope="module")
def tables(filled):
    """The cells of each row, by its label."""
    found = (json.loads(json.loads(each)) for each in re.findall(r'json\(bytes\((".*")\)\)', filled))
    return [{label: cells for label, *cells in table["rows"]} for table in found]


@cache
def files_of(method):
    return [json.loads(path.read_bytes()) for path in BOOK.glob(f"results/{method}-{'?' * 16}.json")]


def runs(method, corpus=r"minireuters(-[2-5])?", n_way=5, k_shot=1, scale=3, skip=False):
    """The first metric in each episode, for each corpus and seed."""
    wanted = {"study": "scores", "n_way": n_way, "k_shot": k_shot, "train_k_shot": k_shot}
    found = {}
    for record in files_of(method):
        spec, settings = record["spec"], record["spec"]["settings"]
        is_plain = settings["max_tokens"] == 256 and not settings.get("frozen_encoder")
        is_plain = is_plain and settings.get("standardise", True)  # The hybrid network has our additions.
        is_plain = is_plain and not (
            method.startswith("maml") and settings["patience"] > 4
        )  # It may stop early.
        has_reading = (settings.get("scale", scale), settings.get("skip", skip)) == (scale, skip)
        is_wanted = wanted.items() <= spec.items() and has_reading
        if is_plain and is_wanted and re.fullmatch(corpus, spec["corpus"]):
            assert (spec["corpus"], spec["seed"]) not in found
            found[spec["corpus"], spec["seed"]] = np.array(next(iter(record["result"].values())))
    return found


def paired(first, second, **which):
    ours, theirs = runs(first, **which), runs(second, **which)
    return {run: np.array([a - b for a, b in zip(ours[run], theirs[run], strict=False)]) for run in ours}


def interval(values, sign=""):
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return f"{np.mean(values):{sign}.1f} ± {(high - low) / 2:.1f}"


def over_replicates(episodes, sign=""):
    return interval([values.mean() for values in episodes.values()], sign)


def printed(method, table, k_shot=1):
    return PAPER[(PAPER.table == table) & (PAPER.method == method) & (PAPER.k_shot == k_shot)].paper.item()


@pytest.mark.parametrize("label", ROWS)
def test_the_table_of_scores(tables, label):
    method, table = ROWS[label]
    cells = [(over_replicates(runs(method, k_shot=k)), f"{printed(method, table, k):.1f}") for k in (1, 5)]
    assert tables[0][label] == [*cells[0], *cells[1]]


def test_the_numbers_of_the_summary(prose):
    summary = prose.partition("#pagebreak")[0]
    assert f"in {len(runs(ATAML))} replicates" in summary
    assert f"is {over_replicates(runs(ATAML))}, and the paper has {printed(ATAML, 3)}." in summary
    lead, papers = over_replicates(paired(ATAML, RANDOM), "+"), printed(ATAML, 3) - printed(RANDOM, 3)
    assert f"is {lead} points, where the paper has {papers:.1f}." in summary
    assert f"random ones by {over_replicates(paired(f'{ATAML}-finetuned', RANDOM), '+')} points" in summary
    as_printed, with_skip = (over_replicates(paired(ATAML, RANDOM, **own), "+") for own in READINGS[1:])
    assert f"That gap is {as_printed} as printed, and {with_skip} with a skip" in summary
    assert (
        f"leads that rival by {over_replicates(paired(ATAML, 'knn', k_shot=5, skip=True), '+')}," in summary
    )


@pytest.mark.parametrize("k_shot", [1, 5])
def test_the_table_of_the_readings(tables, k_shot):
    for label, method in ("ATAML TCN (A)", ATAML), ("random TCN (A)", RANDOM):
        [row] = [own[name] for own in tables for name in own if name.startswith(f"{label}, {k_shot} shot")]
        assert row[:3] == [over_replicates(runs(method, k_shot=k_shot, **own)) for own in READINGS]


def test_the_gaps_over_ten_splits(prose):
    ten = r"minireuters(-\d+)?"
    assert len(runs(ATAML, ten)) == 10
    assert f"random start at 1 shot, by {over_replicates(paired(ATAML, RANDOM, corpus=ten), '+')}," in prose
    with_skip = paired(ATAML, "taml-tcn", corpus=ten, k_shot=5, skip=True)
    assert f"attention adds {over_replicates(with_skip, '+')}, and ATAML leads KNN" in prose


def test_the_hybrids_gaps_and_their_count(prose, tables):
    behind = 0
    for corpus in "reuters-single", "crisis-tweets", "banking77":
        settings = [{"corpus": corpus, "n_way": n, "k_shot": k} for n in (5, 10) for k in (1, 5)]
        gaps = [paired("hybrid-protonet", "protonet", **each)[corpus, 0] for each in settings]
        assert tables[-1][f"hybrid ProtoNet − ProtoNet, {corpus}"] == [interval(each, "+") for each in gaps]
        behind += sum(stats.ttest_1samp(each, 0).confidence_interval().high < 0 for each in gaps)
    assert f"behind plain prototypes in {behind} of 12 settings" in prose


def test_the_summary_counts_the_verdicts_of_the_table(prose, tables):
    sizes = [cell.strip("†") for cells in tables[1].values() for cell in cells[::2]]
    asked = [size for size in sizes if size not in ("no figure", "not tested")]
    assert f'Of {len(asked)} overlapping verdicts on size, {asked.count("not reproduced")} are "not' in prose


def test_no_score_is_typed_into_the_source():
    words = re.sub(r"\{\{.*?\}\}|\{%.*?%\}", "", (BOOK / SOURCE).read_text("utf-8"), flags=re.DOTALL)
    assert re.findall(r"(?<![§\d])\d+\.\d+|\d ±", words) == ["0.01"]  # How near a p-value is to the level.


def test_it_is_set_in_8_to_10_pages(filled):
    assert 8 <= len(re.findall(rb"/Type\s*/Page\b", typeset(filled, BOOK))) <= 10


@pytest.mark.parametrize(
    ("expression", "message"),
    [("check(1 < 2, 2 < 1)", "the records do not bear this out"), ("misspelt", "'misspelt' is undefined")],
)
def test_a_failed_check_or_a_mistake_stops_the_build_at_its_line(tmp_path, expression, message):
    (tmp_path / "a.typ").write_text(f"One.\n{{{{ check(True) }}}}\n{{{{ {expression} }}}}")
    with pytest.raises(BuildFailed, match=f"a.typ, line 3: {message}"):
        fill_in(tmp_path / "a.typ", {"check": check})


def test_a_value_is_never_markup_but_the_source_is(tmp_path):
    (tmp_path / "a.typ").write_text("{{ words }}")
    words = '" \\ #nothing @nowhere'
    assert typeset(fill_in(tmp_path / "a.typ", {"words": words}), tmp_path).startswith(b"%PDF")
    with pytest.raises(BuildFailed, match="Typst could not set the article"):
        typeset(words, tmp_path)
