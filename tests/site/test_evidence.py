import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from fewshot_lib.experiments.options import Options
from fewshot_lib.figures.chapter import Chapter
from fewshot_lib.figures.tables import as_html
from fewshot_lib.figures.verdict_tables import show_verdicts
from fewshot_lib.site.evidence import add_evidence
from fewshot_lib.studies import leaderboard, scores
from fewshot_lib.studies.results import results
from fewshot_lib.studies.verdicts import verdicts


def write_chapter(site, name, parameters, page):
    cell = nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})
    for folder in ("book", "_sources/book"):
        (site / folder).mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), site / f"_sources/book/{name}.ipynb")
    (site / f"book/{name}.html").write_text(page, "utf-8")


def read(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Chapters that were executed with different parameters, as after `fewshot book --only`."""
    site = tmp_path_factory.mktemp("site")
    table = Chapter(Options(profile="full"), started=0).table(8)
    gaps = as_html(scores.gaps(table, ("ataml-lstm-att", "ataml-tcn-att")))
    write_chapter(site, "new", 'profile = "full"\njobs = 2\n', as_html(table) + gaps)
    write_chapter(site, "old", 'profile = "smoke"\nseed = 3\n', gaps + '<a data-record="gone-0.json">1</a>')
    rows = [
        leaderboard.standing(row)
        for row in leaderboard.ROWS
        if row.method in ("tfidf-ridge", "hybrid-protonet")
    ]
    boards = leaderboard.boards(leaderboard.joined([*rows, leaderboard.from_elsewhere()]))
    write_chapter(site, "boards", "", "".join(map(as_html, boards)))
    write_chapter(site, "claims", "", show_verdicts(verdicts("hybrid")).data)
    add_evidence(site)
    return site


def test_each_cell_leads_to_a_page_with_its_score(site):
    cells = read(site / "book/new.html").select_one("table").select("tbody td")
    assert len(cells) == 4 * 8
    for cell in cells:
        scores = read(site / "book" / cell.a["href"]).select(".scores dd")
        assert cell.a.text.split() in [score.text.split() for score in scores]


def test_our_leaderboard_scores_lead_to_their_runs_and_each_page_leads_back(site):
    for table in read(site / "book/boards.html").select("div.scores"):
        back = f"../book/boards.html#{table.select_one('.title')['id']}"
        assert not table.select(".reference a") and not table.select(
            "tbody tr:not(.reference) td:not(:has(a))"
        )
        for link in table.select("td a")[::5]:
            page = read(site / "book" / link["href"])
            assert page.select_one(".scores dd").text.split()[0] == link.text
            runs = [read(site / "runs" / run["href"]) for run in page.select("dt a", limit=1)]
            assert all(each.select(f'nav a[href="{back}"]') for each in [page, *runs])


def test_a_verdict_leads_to_its_comparisons(site):
    links = read(site / "book/claims.html").select(".outcome a")
    pages = [read(site / "book" / link["href"]) for link in links]
    pages = pages[::2]  # A verdict's two answers lead to one page.
    assert links and [each.text for page in pages for each in page("strong")] == [link.text for link in links]
    shown = [page.select("h2 + dl > dd:first-of-type") for page in pages]
    assert sorted(gap.text for gaps in shown for gap in gaps) == sorted(map(str, verdicts("hybrid").gap))


def test_a_cell_whose_record_is_gone_is_no_link(site):
    assert not read(site / "book/old.html").select("a[href]")


def test_each_chapter_gets_the_parameters_that_it_was_executed_with(site):
    commands = [read(site / f"book/{name}.html").select("code.again")[-1].text for name in ("new", "old")]
    assert commands == [
        "papermill book/new.ipynb out.ipynb -p profile full",
        "papermill book/old.ipynb out.ipynb -p profile smoke -p seed 3",
    ]


def test_the_csv_has_every_published_score(site):
    offered = pd.read_csv(site / "results.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(offered, results(), check_dtype=False, atol=0.0051)
