"""The scores that the playground shows in Chromium, against the library's, on ten tasks."""

import numpy as np
import pytest
from playground_page import PAGE, Playground, link_to
from playground_tasks import queries, support_set, ten_tasks

from fewshot_lib.experiments.registry import METHODS
from fewshot_lib.methods.protocol import Checkpoint, Context
from fewshot_lib.site.playground.starts import read_start, starts_file
from fewshot_lib.site.playground.vectors import page_vectors

# Types each text in turn, and collects a panel's scores as soon as it has answered.
TYPE_EACH = """async ([panelName, texts]) => {
    const [panel, field] = [`.${panelName}`, "[name=text]"].map((each) => document.querySelector(each));
    const rows = [];
    for (const text of texts) {
        field.value = text;
        field.dispatchEvent(new Event("input"));
        while (panel.ariaBusy === "true") await new Promise((resolve) => setTimeout(resolve));
        const scores = panel.querySelectorAll(".result:not([hidden]) data");
        rows.push([...scores].map((each) => Number(each.value)));
    }
    return rows;
}"""


@pytest.fixture(scope="module")
def tasks():
    return ten_tasks()


@pytest.fixture(scope="module")
def page_table(tmp_path_factory):
    return page_vectors().write_for_python(tmp_path_factory.mktemp("playground") / "page.bin")


def scores_in_page(page, panel, task):
    page.evaluate("link => { location.hash = link.split('#')[1] }", link_to(task, queries(task)[0]))
    page.wait_for_function(
        "text => document.querySelector('[name=text]').value === text", arg=queries(task)[0]
    )
    return np.array(page.evaluate(TYPE_EACH, [panel, queries(task)]))


@pytest.mark.parametrize("start", ["meta", "random"])
def test_atamls_scores_equal_pythons_on_the_same_vectors(visit, tasks, page_table, start):
    page, learner = visit(PAGE), read_start(start, page_table, starts_file())
    page.check(f"[name=start][value={start}]")
    gaps = {}
    for task in tasks:
        expected = learner.adapt(support_set(task)).scores(queries(task))
        gaps[task["title"]] = float(np.abs(scores_in_page(page, "ataml", task) - expected).max())
    print(f"ATAML from the {start} start: the largest gap is {max(gaps.values()):.1e}")
    assert len(gaps) == 10 and all(gap < 0.001 for gap in gaps.values()), gaps


# Each has a page of its own, because a link that is opened again shows the text that was last typed there.
@pytest.mark.parametrize("name", ["sentence-prototypes", "sentence-prototypes-names"])
def test_the_sentence_method_gives_pythons_labels(visit, tasks, name):
    page = visit(PAGE)
    Playground(page).load_sentence_model()
    method = METHODS[name].method.model_copy(update={"corpus_free": True})
    learner = method.load(Checkpoint(), Context())
    page.set_checked("[name=names]", method.label_names)
    same = []
    for task in tasks:
        expected = learner.adapt(support_set(task)).scores(queries(task))
        same += list(scores_in_page(page, "sentence", task).argmax(axis=1) == expected.argmax(axis=1))
    print(f"{name}: the same label for {sum(same)} of {len(same)} texts")
    assert np.mean(same) >= 0.98
