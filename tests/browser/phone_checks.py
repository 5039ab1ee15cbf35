"""At 360 pixels, nothing of a formula, a table, a listing or a figure is out of a reader's reach."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from built_site import PAGES
from playwright.sync_api import expect

PHONE = (360, "light")

# Whatever sticks out of a box that cuts it off must be in a box that scrolls, and that says so.
FAULTS = """() => {
  const faults = [];
  for (const item of document.querySelectorAll("article :is(mjx-container > svg, table, .drawing > svg)")) {
    const fault = (why) => faults.push(`${why}: ${item.closest("[class]").outerHTML.slice(0, 120)}`);
    if (!item.checkVisibility()) continue;
    let { left, right } = item.getBoundingClientRect();
    for (let box = item.parentElement; box; box = box.parentElement) {
      const frame = box.getBoundingClientRect();
      const overflow = box === document.documentElement ? "hidden" : getComputedStyle(box).overflowX;
      if (overflow === "visible" || (left > frame.left - 2 && right < frame.right + 2)) continue;

      if (left < frame.left - 2 || !["auto", "scroll"].includes(overflow)) {
        fault("cut off");
        break;
      }
      if (!(box.nextElementSibling?.matches(".scroll-sign") && box.nextElementSibling.checkVisibility())) {
        fault("scrolls with no sign");
      }
      if (item.matches("table")) {
        box.scrollLeft = box.scrollWidth;
        const row = item.querySelector("tbody tr");
        const name = row.firstElementChild.getBoundingClientRect();
        if (name.left < frame.left - 2) fault("loses its row names");
        else if (name.width > 0.7 * frame.width) fault("its row names hide its figures");
        const others = [...item.querySelectorAll("tbody tr > :not(:first-child)")];
        const widest = Math.max(...others.map((cell) => cell.getBoundingClientRect().width));
        if (name.width + widest > frame.width + 2) fault("a column is never whole");
        box.scrollLeft = 0;
      }
      ({ left, right } = frame);
    }
  }

  const shown = (query) => [...document.querySelectorAll(query)].filter((each) => each.checkVisibility());
  for (const block of shown("article .highlight pre")) {
    const fault = (why) => faults.push(`${why}: ${block.textContent.slice(0, 60)}`);
    if (block.scrollWidth > block.clientWidth + 2 && !block.nextElementSibling?.checkVisibility()) {
      fault("scrolls with no sign");
    }
    if (!/\\n.*  /.test(block.textContent.trim())) continue;
    const height = block.scrollHeight;
    block.style.setProperty("white-space", "pre", "important");
    if (block.scrollHeight < height) fault("wraps out of shape");
  }
  // A forest plot is read across, from a name to its dot. So it must be legible with no enlarging.
  for (const plot of shown("article .drawing[aria-label^=Forest] > svg")) {
    if (plot.getScreenCTM().a * 8.5 < 9) faults.push("too small to read whole: a forest plot");
  }
  for (const frame of shown("article iframe")) {
    const { scrollWidth, clientWidth, scrollHeight, clientHeight } = frame.contentDocument.documentElement;
    const signed = getComputedStyle(frame.parentElement, "::after").content.includes("Scroll");
    if (scrollWidth > clientWidth + 1) faults.push(`cut off: ${frame.title}`);
    if (scrollHeight > clientHeight + 1 && !signed) faults.push(`scrolls with no sign: ${frame.title}`);
  }
  return faults;
}"""


def faults_of(page):
    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0, timeout=30_000)
    page.evaluate("document.querySelectorAll('article details').forEach(folded => folded.open = true)")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.evaluate(FAULTS)


@pytest.mark.parametrize("name", PAGES)
def test_no_formula_or_table_is_clipped(visit, name):
    assert faults_of(visit(name, PHONE)) == []


@pytest.mark.parametrize(
    ("name", "style", "fault"),
    [
        ("minireuters", ".scores .scroll { overflow-x: hidden !important }", "cut off"),
        ("minireuters", ".scroll-sign { display: none !important }", "scrolls with no sign"),
        ("minireuters", ".scores th { position: static !important }", "loses its row names"),
        ("minireuters", ".scores tbody th { min-width: 20rem !important }", "its row names hide its figures"),
        ("network", "div.math { font-size: 3rem; overflow-x: hidden !important }", "cut off"),
        ("network", "div.math { font-size: 3rem } .scroll-sign { display: none }", "scrolls with no sign"),
        ("reference/playground", ".table td + td { max-width: none !important }", "a column is never whole"),
        ("ataml", "pre { white-space: pre-wrap !important }", "wraps out of shape"),
        ("field", ".cell_output pre { white-space: pre-wrap !important; width: 9rem }", "wraps out of shape"),
        ("ataml", "pre + .scroll-sign { display: none }", "scrolls with no sign"),
        ("holds", ".for-wide { display: block !important }", "too small to read whole"),
        ("own-data", ".own-report::after { content: none !important }", "scrolls with no sign"),
        ("own-data", ".own-report iframe { width: 12rem !important }", "cut off"),
    ],
)
def test_the_check_fails_on_a_page_that_is_spoilt(visit, name, style, fault):
    page = visit(f"book/{name}.html", PHONE)
    page.add_style_tag(content=style)
    assert fault in {each.partition(":")[0] for each in faults_of(page)}


def test_a_figure_opens_larger_on_a_tap_and_from_the_keyboard(visit):
    page = visit("book/index.html", PHONE)
    figure = page.locator(".drawing > svg").first
    fitted = figure.bounding_box()["width"]
    figure.click()
    assert figure.bounding_box()["width"] > 2 * fitted
    assert faults_of(page) == []
    page.locator("button.enlarge").first.press("Enter")
    assert figure.bounding_box()["width"] == fitted


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize(
    ("name", "link"),
    [
        ("minireuters", ".scores td a[href]"),
        ("benchmark", ".leaderboard td a[href]"),
        ("holds", ".outcome a"),
    ],
)
def test_the_page_behind_a_cell_fits_is_readable_and_leads_back(visit, theme, name, link):
    page = visit(f"book/{name}.html", (360, theme))
    title = page.locator(f"div.scores:has({link.split(' ', 1)[1]}) .title").first.inner_text()
    page.locator(link).first.click()
    page.wait_for_url("**/runs/*")
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []
    page.click(f"nav a[href*='{name}.html#']")
    expect(page.locator(":target")).to_have_text(title)
