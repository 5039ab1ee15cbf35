import csv
import io
import re
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup

from fewshot_lib.experiments.options import Options
from fewshot_lib.experiments.records import read_record, write_record
from fewshot_lib.experiments.statistics import Estimate
from fewshot_lib.figures.intervals import plot_scores
from fewshot_lib.figures.tables import as_csv, as_html, render
from fewshot_lib.studies.answers import Difference, answer
from fewshot_lib.studies.paper import TABLES, paper_figures
from fewshot_lib.studies.scores import gaps, scores, split_sizes, table_specs, tally

SAMPLE = read_record(Path(__file__).parents[1] / "experiments" / "record-format-1.json")
MEANS = {"ataml-tcn-att": 60, "ataml-lstm-att": 50, "constant": 30, "mean-vectors": 40}


def made_up(profile, diverged=None, number=8, ataml=None):
    """A table of invented scores: a mean, less 1 in one episode and plus 1 in the next."""
    options = Options(profile=profile, n_way=5, k_shot=1)
    records = []
    for spec in table_specs(TABLES[number], options):
        values = [MEANS.get(spec.method, 45) + (-1) ** i for i in range(4)]
        values = ataml if ataml is not None and spec.method == "ataml-tcn-att" else values
        fields = {"result": dict.fromkeys(["micro_f1", "macro_f1"], values), "diverged": None}
        fields = {"result": {}, "diverged": "a loss was infinite"} if spec.method == diverged else fields
        records.append(SAMPLE.model_copy(update={"spec": spec, "key": spec.key(), "curve": [], **fields}))
    return scores(TABLES[number], options, records)


def test_every_figure_of_the_paper_has_a_cell():
    total = 0
    for number, layout in TABLES.items():
        runs = {(spec.method, spec.n_way, spec.k_shot) for spec in table_specs(layout, Options())}
        assert {key[:3] for key in paper_figures(number)} <= runs
        total += len(paper_figures(number))
    assert total == 312
    assert paper_figures(3)["ataml-tcn-att", 5, 1, "micro_f1"] == 66.3


def test_csv_has_one_cell_a_row(cache):
    rows = list(csv.reader(io.StringIO(as_csv(made_up("quick")))))
    assert ",".join(rows[0]) == "table,method,corpus,n_way,k_shot,metric,mean,ci95,episodes,paper"
    # The standard error is 1 / √3, and t(0.975, 3) is 3.182.
    assert ",".join(rows[1]) == "8,ataml-lstm-att,minireuters,5,1,micro_f1,50.00,1.84,4,38.0"
    assert len(rows) == 1 + 4 * 2


def test_a_page_offers_its_table_as_the_command_prints_it(cache):
    table = made_up("full")
    links = re.findall(r'download="table-8-[\w-]+\.(\w+)" href="data:[^,]+,([^"]+)"', as_html(table))
    assert {ending: unquote(text) for ending, text in links} == {
        "csv": as_csv(table),
        "tex": render(table, "latex"),
    }


def test_only_the_full_profile_prints_bold(cache):
    assert (
        as_html(made_up("full")).count("<strong>60.0</strong>")
        == as_html(made_up("full")).count("<strong>")
        == 2
    )
    assert r"\textbf{60.0 $\pm$ 1.8}" in render(made_up("full"), "latex")
    assert "<strong>" not in as_html(made_up("quick"))


def test_latex_keeps_narrow_with_grouped_headings_and_the_papers_figures_on_a_line_below(cache):
    start, _, rest = render(made_up("full"), "latex").partition("\\toprule\n")
    assert "Table 8" not in start and r"\label{tab:table-8-" in start
    assert rest.splitlines()[:6] == [
        r" & \multicolumn{1}{c}{5-way micro-F1} & \multicolumn{1}{c}{5-way macro-F1} \\",
        r"\cmidrule(lr){2-2} \cmidrule(lr){3-3}",
        r" & 1-shot & 1-shot \\",
        r"\midrule",
        r"ATAML LSTM (A) & 50.0 $\pm$ 1.8 & 50.0 $\pm$ 1.8 \\",
        r" & \footnotesize paper 38.0 & \footnotesize paper 30.3 \\",
    ]


def test_a_small_profile_shows_the_recorded_full_figure(cache, published):
    assert "full 60.0" not in render(made_up("quick"), "md")
    for record in made_up("full").record:
        write_record(record)
    assert "60.0 ± 1.8 (full 60.0, paper 59.8)" in render(made_up("quick"), "md")


def test_a_diverged_run_is_shown_as_diverged(cache):
    table = made_up("full", diverged="ataml-tcn-att")
    assert render(table, "md").count("diverged (paper") == 2
    assert "ATAML TCN (A) & diverged & diverged" in render(table, "latex")
    assert as_csv(table).count(",diverged,,0,") == as_html(table).count(">diverged<") == 2
    assert ">diverged<" in as_html(gaps(table, TABLES[8].methods))


def test_a_tally_counts_only_the_gaps_that_exclude_zero(cache):
    # The LSTM has 51, 49, 51, 49. So the gaps are 10 ± 0, 20 ± 0, -10 ± 0, 1 ± 9.2, -1 ± 9.2 and none.
    ours = [[61, 59, 61, 59], [71, 69, 71, 69], [41, 39, 41, 39], [57, 45, 57, 45], [55, 43, 55, 43], []]
    assert tally([made_up("full", ataml=values) for values in ours], "ataml-tcn-att", "ataml-lstm-att") == (
        "ATAML TCN (A) is clearly ahead of ATAML LSTM (A) in 2 of 5 comparisons, and clearly behind in 1."
    )


def test_a_plot_survives_a_diverged_run(cache):
    assert "diverged" in plot_scores(made_up("quick", diverged="ataml-tcn-att")).data


def test_a_stand_in_is_captioned_as_one(cache):
    table = made_up("full", number=2)
    assert table.attrs["title"].endswith("on ministack-multi")
    assert "the paper's figures come from other data" in table.attrs["notes"]
    assert "other data" not in made_up("full").attrs["notes"]


def test_table_5_is_counted_from_the_corpora_in_use():
    assert list(split_sizes(Options()).score) == [15, 5, 11, 30, 10, 15]
    full = split_sizes(Options(profile="full"))
    assert list(full.score) == list(full.paper)


def test_cells_keep_their_order_a_missing_one_is_empty_and_a_repeated_one_counts_once():
    rows = [("z", "b", "2", Estimate(1, 2)), ("z", "a", "1", 1234), ("y", "a", "1", Difference(3, 1))]
    table = answer(rows * 2, "name group column value", title="T", notes="N")
    page = BeautifulSoup(as_html(table), "html.parser")
    shown = [["".join(cell.text.split()) for cell in row.select("th, td")] for row in page.select("tr")]
    assert shown == [["", "b", "a"], ["2", "1"], ["z", "1.0±2.0", "1,234"], ["y", "", "+3.0±1.0"]]


def test_words_stay_text_in_every_place_of_every_format():
    words = "**a** <b> {$}"
    table = answer([[words] * 4], "name group column value", title=words, notes=words)
    assert as_html(table).count("**a** &lt;b&gt; {$}") == 6
    assert render(table, "md").count(r"\*\*a\*\* \<b\> {\$}") == 6
    assert render(table, "latex").count(r"**a** \textless{}b\textgreater{} \{\$\}") == 6


def test_a_quick_table_has_fewer_episodes_at_five_shots_and_says_so(cache):
    def episodes(**asked):
        specs = table_specs(TABLES[1], Options(**asked))
        return {k: {spec.episodes for spec in specs if spec.k_shot == k} for k in (1, 5)}

    assert episodes() == {1: {100, 12, 5}, 5: {45, 6, 3}}
    assert episodes(episodes=20) == {1: {20}, 5: {20}}
    assert episodes(profile="full") == {1: {600, 60, 30}, 5: {600, 60, 30}}

    fields = {"result": {"accuracy": [40, 60]}, "curve": []}
    records = [
        SAMPLE.model_copy(update={"spec": spec, **fields}) for spec in table_specs(TABLES[1], Options())
    ]
    notes = scores(TABLES[1], Options(), records).attrs["notes"]
    assert "over 100 test episodes. Only the first 12" in notes
    assert "At 5 shots, where a score is steadier, the episodes are cut to 45, 6 and 3." in notes
