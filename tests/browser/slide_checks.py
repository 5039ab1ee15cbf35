"""The slide decks of the built book, opened from the disk as in a room with no network."""

import re

import pytest
from built_site import SITE
from playwright.sync_api import expect

FOLDER = SITE / "slides"
DECKS = sorted(path.name for path in FOLDER.glob("*.html"))

# What is wrong with the slide in view. A figure gives way to text, so crowding shows as a small figure.
FAULTS = """() => {
    const sheet = document.querySelector("section.present .sheet"), frame = sheet.getBoundingClientRect();
    const style = getComputedStyle(sheet), faults = new Set();
    const right = frame.right - parseFloat(style.paddingRight) + 1;
    const bottom = frame.bottom - parseFloat(style.paddingBottom) + 1;
    for (const part of sheet.querySelectorAll(":not(svg *)")) {
        if (part.closest("mjx-assistive-mml, .keys")) continue;
        const box = part.getBoundingClientRect();
        if (box.right > right) faults.add("too wide");
        if (box.bottom > bottom) faults.add("too tall");
    }
    for (const block of sheet.querySelectorAll("pre, .column")) {
        if (block.scrollWidth > block.clientWidth + 1) faults.add("too wide");
        if (block.scrollHeight > block.clientHeight + 8) faults.add("too tall");
    }
    for (const figure of sheet.querySelectorAll(".drawing > svg")) {
        // Pixels to a point. At 1.7, a figure's smallest letters are 16 pixels high.
        if (figure.getScreenCTM().a < 1.7) faults.add("small figure");
    }
    if (sheet.querySelector(".math:not(:has(mjx-container)), [data-mjx-error]")) faults.add("bad formula");
    if (sheet.querySelector('mjx-container [fill="red"]')) faults.add("bad formula");
    return [...faults];
}"""


@pytest.fixture
def problems():
    """Errors in the page, and requests for anything outside the folder of slides. Any fails the test."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def open_deck(browser, problems):
    context = browser.new_context(viewport={"width": 1280, "height": 720})

    def refuse(route):
        problems.append(f"asked for {route.request.url}")
        route.abort()

    context.route(lambda url: not url.startswith(FOLDER.as_uri()), refuse)
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("console", lambda line: line.type == "error" and problems.append(line.text))

    def open_page(name, query=""):
        page = context.new_page()
        page.goto((FOLDER / name).as_uri() + query)
        page.wait_for_selector(".reveal.ready")
        return page

    yield open_page
    context.close()


def faults(page):
    """By the number of the slide, with its answer shown."""
    found = {}
    for place in range(page.evaluate("Reveal.getTotalSlides()")):
        page.evaluate("place => Reveal.slide(place, 0, 99)", place)
        found[place + 1] = page.evaluate(FAULTS)
    return {number: names for number, names in found.items() if names}


def test_the_book_has_seven_decks():
    assert len(DECKS) == 7


@pytest.mark.parametrize("name", DECKS)
def test_every_slide_fits(open_deck, name):
    assert faults(open_deck(name)) == {}


@pytest.mark.parametrize(
    ("slide", "addition", "fault"),
    [
        ("h1", "<p>a line</p>" * 12, "too tall"),
        ("h1", f"<pre><code>{'x' * 90}</code></pre>", "too wide"),
        (".drawing", "<p>a line</p>" * 3, "small figure"),
        ("h1", r'<p class="math">\(\frca{1}{2}\)</p>', "bad formula"),
    ],
)
def test_a_spoilt_slide_is_found(open_deck, slide, addition, fault):
    page = open_deck(DECKS[0])
    sheet = page.locator(f".sheet:has({slide})").first
    sheet.evaluate("(sheet, html) => sheet.insertAdjacentHTML('beforeend', html)", addition)
    page.evaluate("MathJax.typesetPromise(['.math'])")
    assert list(faults(page).values()) == [[fault]]


def test_a_request_to_another_host_is_found(open_deck, problems, address):
    page = open_deck(DECKS[0])
    page.evaluate("address => fetch(address).catch(() => {})", address)  # Our own server, on loopback.
    assert f"asked for {address}" in problems
    problems.clear()


def test_an_answer_waits_for_a_key(open_deck):
    page = open_deck(DECKS[0])
    answer = page.locator(".answer").first
    answer.evaluate("answer => Reveal.slide(Reveal.getIndices(answer.closest('section')).h)")
    expect(answer).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(answer).to_be_visible()


def test_arrows_turn_the_slides_and_a_link_leads_back_to_the_book(visit):
    page = visit(f"slides/{DECKS[0]}", (800, "light"))
    for arrow, place in ("next slide", 1), ("previous slide", 0):
        page.get_by_role("button", name=arrow).click()
        assert page.evaluate("Reveal.getIndices().h") == place
    page.get_by_role("link", name="The book").click()
    expect(page.locator("article h1")).to_contain_text("Seven lectures")


def test_the_speakers_window_follows_the_slides(open_deck):
    page = open_deck(DECKS[0])
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    for _ in range(2):
        notes = page.locator("section.present .notes p").first
        expect(notes).to_be_hidden()
        expect(popup.value.locator(".speaker-controls-notes")).to_contain_text(
            notes.text_content(), timeout=30_000
        )
        page.keyboard.press("ArrowRight")


def printed_pages(page, link):
    page.get_by_role("link", name=link).click()
    page.wait_for_selector(".pdf-page")
    return len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))


@pytest.mark.parametrize("name", DECKS)
def test_a_pdf_has_a_page_for_each_slide_and_for_each_answer(open_deck, name):
    page = open_deck(name)
    expected = page.locator(".sheet, .answer").count()
    assert printed_pages(page, "lay out for printing") == expected


def test_a_pdf_with_the_notes_has_two_pages_for_each_slide(open_deck):
    page = open_deck(DECKS[0])
    expected = 2 * page.locator(".sheet").count()
    assert printed_pages(page, "with the notes") == expected
