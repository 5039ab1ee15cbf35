"""A deck's Markdown."""

import base64

import pytest
from bs4 import BeautifulSoup
from IPython.display import HTML

from fewshot_lib.course.slides.deck import read_deck
from fewshot_lib.errors import UserError

VALUES = {"third": 100 / 3, "word": "<b>$x$ & *y*", "figure": lambda: HTML("<svg></svg>")}
LECTURE = """\
# A title

## First

```python
## Not a slide: {{ third }}
```

### A small heading

::: notes
Say {{ third }}.
:::

## Second

::: answer
Yes.
:::
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "deck.md").write_bytes(text.encode(encoding))
        return read_deck(tmp_path / "deck.md", VALUES)

    return read


def parsed(slide):
    return BeautifulSoup(slide, "html.parser")


def test_headings_start_slides_and_blocks_become_notes_and_answers(read):
    deck = read(LECTURE)
    title, first, second = map(parsed, deck.slides)
    assert deck.title == title.h1.text == "A title"
    assert first.pre.text == "## Not a slide: {{ third }}\n"
    assert first.select_one("aside.notes").text.strip() == "Say 33.3."
    assert second.select_one(".answer.fragment").text.strip() == "Yes."


def test_a_file_from_windows_gives_the_same_deck(read):
    assert read(LECTURE.replace("\n", "\r\n"), "utf-8-sig") == read(LECTURE)


def test_a_figure_stays_a_figure_and_text_stays_text(read):
    slide = parsed(read("# T\n\n{{ figure() }}\n\nSee {{ word }}").slides[0])
    assert slide.svg is not None
    assert slide.p.text == "See <b>$x$ & *y*" and slide.b is None


def test_formulas_are_left_whole_and_prices_are_not_formulas(read):
    slide = parsed(read("# T\n\n$a_1 < {{b}}_2 * c$ costs $5 or $6\n\n$$\\frac{a}{b}$$").slides[0])
    formulas = [formula.text.strip() for formula in slide.select(".math")]
    assert formulas == [r"\(a_1 < {{b}}_2 * c\)", r"\[\frac{a}{b}\]"]
    assert slide.p.text.endswith(" costs $5 or $6")


def test_a_picture_is_put_into_the_page(read, tmp_path):
    (tmp_path / "my café.png").write_bytes(b"pixels")
    address = parsed(read("# T\n\n![A photo](<my café.png>)").slides[0]).img["src"]
    assert address == f"data:image/png;base64,{base64.b64encode(b'pixels').decode()}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must start with the deck's title"),
        ("## First", "must start with the deck's title"),
        ("# T\n\none\ntwo {{ thrid }}", "line 4: `thrid` failed: 'thrid' is undefined"),
        ("# T\n\n| a |\n|---|\n| 1 |\n| {{ 1 / 0 }} |", "line 6: `1 / 0` failed: division by zero"),
        ("# T\n\n{{ figure( }}", "line 3: `figure(` failed"),
        ("# T\n\n{{ figure }}", "line 3: `figure` failed: it is a function"),
        ("# T\n\n::: note\nA secret\n:::", "line 3: unknown block 'note'; choose from notes"),
        (
            "# T\n\n::: notes\nSay\n\n## Next\n\n::: notes\nMore\n:::",
            "line 6: this slide starts inside a block",
        ),
        ("# T\n\n![](gone.png)", "line 3: there is no picture at"),
    ],
)
def test_a_mistake_is_named_in_one_line(read, text, message):
    with pytest.raises(UserError) as caught:
        read(text)
    assert "deck.md" in str(caught.value) and message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_another_encoding_is_refused(read):
    with pytest.raises(UserError, match="not in UTF-8"):
        read("# Café", "cp1252")
