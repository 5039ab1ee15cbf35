import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from fewshot_lib.experiments.options import Options
from fewshot_lib.figures.chapter import Chapter
from fewshot_lib.figures.tables import as_html
from fewshot_lib.site.evidence import add_evidence
from fewshot_lib.studies import scores
from fewshot_lib.studies.results import results


def write_chapter(site, name, parameters, page):
    cell = nbformat.v4.new_code_cell(
        f"# Parameters\n{parameters}", metadata={"tags": ["injected-parameters"]}
    )
    for folder in ("book", "_sources/book"):
        (site / folder).mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), site / f"_sources/book/{name}.ipynb")
    (site / f"book/{name}.html").write_text(page, "utf-8")


def read(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Two chapters that were executed with different parameters, as after `fewshot book --only`."""
    site = tmp_path_factory.mktemp("site")
    table = Chapter(Options(profile="full"), started=0).table(8)
    gaps = as_html(scores.gaps(table, ("ataml-lstm-att", "ataml-tcn-att")))
    write_chapter(site, "new", 'profile = "full"\njobs = 2\n', as_html(table) + gaps)
    write_chapter(site, "old", 'profile = "smoke"\nseed = 3\n', gaps + '<a data-record="gone-0.json">1</a>')
    add_evidence(site)
    return site


def test_each_cell_leads_to_a_page_with_its_score(site):
    cells = read(site / "book/new.html").select_one("table").select("tbody td")
    assert len(cells) == 4 * 8
    for cell in cells:
        scores = read(site / "book" / cell.a["href"]).select(".scores dd")
        assert cell.a.text.split() in [score.text.split() for score in scores]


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
