"""A user's words stay text in a plot."""

from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup

from fewshot_lib.experiments.records import read_record
from fewshot_lib.figures.diagrams import draw_attentive_network
from fewshot_lib.figures.plane import plot_embeddings

SAMPLE = read_record(Path(__file__).parents[1] / "experiments" / "record-format-1.json")
WORDS = ["$5 to $10", r"$\nonsense{$", r"a \$ b $", "_other", "<b>&"]


@pytest.fixture(autouse=True)
def text_as_text():
    with plt.rc_context({"svg.fonttype": "none"}):
        yield


def drawn_texts(figure):
    return {text.get_text() for text in BeautifulSoup(figure.data, "html.parser").select("text")}


def test_labels_in_a_legend():
    result = {
        "points": [[i, -i] for i in range(10)],
        "label": WORDS * 2,
        "role": ["support"] * 5 + ["query"] * 5,
        "variance": 0.5,
    }
    assert set(WORDS) <= drawn_texts(plot_embeddings([SAMPLE.model_copy(update={"result": result})]))


def test_words_in_a_diagram():
    assert set(WORDS) <= drawn_texts(draw_attentive_network(WORDS))
