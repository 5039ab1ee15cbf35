"""Reload and Back on the two interactive pages, with and without the browser's page cache."""

import pytest
from built_site import launch
from playground_page import PAGE, Playground, link_to
from playground_tasks import READY

# What each control is set to, and what the page shows for it.
STATE = """root => ({
    controls: [...root.querySelectorAll("input, select, textarea")].filter((each) => each.name !== "link")
        .map((each) => ["radio", "checkbox"].includes(each.type) ? each.checked : each.value),
    shown: [...root.querySelectorAll(".verdict, .words, .bars, .story, output")]
        .map((each) => each.innerHTML),
})"""


@pytest.fixture(scope="module", params=[True, False], ids=["page cache", "no page cache"])
def cache(request):
    return request.param


@pytest.fixture(scope="module")
def own_browser(browser, cache):
    with launch(browser.browser_type, page_cache=cache) as own:
        yield own


@pytest.fixture
def page(own_browser):
    with own_browser.new_context(viewport={"width": 1300, "height": 800}) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context.new_page()
    assert errors == []


@pytest.fixture(params=["reload", "back"])
def come_again(request, page, address, cache):
    """Reloads the page, or leaves it and goes back. It returns once the page is ready."""

    def again(ready):
        here = page.url
        page.evaluate("window.survived = true")
        if request.param == "reload":
            page.reload()
        else:
            page.goto(address + "book/reference/bibliography.html")
            page.go_back(wait_until="commit")  # A page from the cache fires no load event.
        page.wait_for_function(
            "([here, ready]) => location.href === here && document.readyState === 'complete'"
            " && document.querySelector(ready)",
            arg=[here, ready],
        )
        assert page.evaluate("window.survived ?? false") == (cache and request.param == "back")

    return again


def state(page, root):
    return page.evaluate(f"({STATE})(document.querySelector('{root}'))")


def drawn_again(page, root, control):
    """The state after the page has been told to read its controls anew."""
    page.evaluate(
        "name => document.querySelector(name).dispatchEvent(new Event('input', {bubbles: true}))", control
    )
    page.wait_for_function("!document.querySelector('[aria-busy=true]')")
    return state(page, root)


def test_a_typed_task_stays_and_the_controls_match_the_answer(page, address, come_again):
    page.goto(address + PAGE)
    page.select_option("[name=task]", "A task of your own")
    for row, (name, example) in enumerate([("<b>pets", "a dog barks"), ("money", "pay a fee")]):
        page.locator("[name=name]").nth(row).fill(name)
        page.locator("[name=examples]").nth(row).fill(example)
    page.fill("[name=text]", "my puppy")
    page.click("[name=share]")
    page.check("[name=start][value=random]")
    page.select_option("[name=shading]", "attention")
    page.locator("[name=step]").fill("3")
    Playground(page).scores("ataml")

    come_again(".ataml[aria-busy=false]")
    after = state(page, "#playground-app")
    typed = ["A task of your own", "<b>pets", "a dog barks", "money", "pay a fee", "my puppy"]
    assert after["controls"][:6] == typed
    assert drawn_again(page, "#playground-app", ".starts") == after


@pytest.mark.parametrize("then_choose", [None, READY[1]["title"]])
def test_edits_to_a_shared_task_stay(page, address, come_again, then_choose):
    page.goto(address + link_to(READY[0], "a text"))
    page.get_by_label("Name of label 1").fill("mine")
    shared = page.input_value("[name=task]")
    page.select_option("[name=task]", then_choose or shared)
    Playground(page).scores("ataml")
    before = state(page, "#playground-app")

    page.click(".bd-sidebar-secondary a[href='#things-to-try']")
    page.go_back()
    assert drawn_again(page, "#playground-app", ".starts") == before
    come_again(".ataml[aria-busy=false]")
    assert state(page, "#playground-app") == before

    fresh = page.context.new_page()
    fresh.goto(address + link_to(READY[0], "a text"))
    assert "mine" in Playground(fresh).scores("ataml")
    assert "You have edited" in fresh.inner_text(".notice")


def test_the_explorers_controls_match_its_picture(page, address, come_again):
    page.goto(address + "book/attention.html")
    for name in "episode", "story", "method", "weights":
        page.select_option(f".explorer [name={name}]", index=1)
    page.fill(".explorer [name=step]", "2")

    come_again(".explorer .story span")
    assert state(page, ".explorer") == drawn_again(page, ".explorer", ".explorer")


def test_a_second_tab_follows_the_first_and_loses_nothing(visit, address):
    first = visit(PAGE)
    with first.expect_popup() as opened:
        first.evaluate("open(location.href)")
    second = opened.value
    Playground(second).scores("ataml")
    first.get_by_label("Name of label 1").fill("first")
    second.wait_for_selector(".ataml bdi:text-is('first')")
    second.get_by_label("Name of label 2").fill("second")
    first.reload()
    assert list(Playground(first).scores("ataml"))[:2] == ["first", "second"]
