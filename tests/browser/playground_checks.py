"""The playground as a reader uses it. `playground_score_checks.py` compares its answers with Python's."""

import json
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from built_site import SITE, QuietHandler, serving
from playground_page import PAGE, Playground, link_to
from playground_tasks import READY
from playwright.sync_api import expect

SCREENS = [(1300, "light"), (1300, "dark"), (360, "light"), (360, "dark")]
SCRIPT = "<script>throw 1</script>"
MARKUP = "<img src=x onerror=a()> $x^2$ \\(y\\)"
PETS = {
    "labels": [
        {"name": SCRIPT, "examples": ["the dog barks at the postman", f"a puppy on a leash {MARKUP}"]},
        {"name": "money", "examples": ["pay the bank a fee"]},
    ]
}


def assert_whole_and_readable(page):
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    outside = """root => [...root.querySelectorAll("*")]
        .filter(each => each.getBoundingClientRect().right > root.getBoundingClientRect().right + 1)
        .map(each => each.outerHTML)"""
    assert page.eval_on_selector("#playground-app", outside) == []
    expect(page.locator("#playground-app :is(script, img, mjx-container)")).to_have_count(0)
    options = {"resultTypes": ["violations"], "preload": False}
    found = Axe().run(page, context="#playground-app", options=options).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"][:150]) for each in found] == []


@pytest.mark.parametrize("screen", SCREENS, ids=str)
def test_by_mouse(visit, screen):
    page = visit(PAGE, screen)
    app = Playground(page)
    assert list(app.scores("ataml")) == [label["name"] for label in READY[0]["labels"]]
    page.click("[name=another]")
    expect(app.text).to_have_value(READY[0]["tests"][1]["text"])

    page.select_option("[name=task]", "A task of your own")
    page.click("[name=add]")
    for row, label in zip((0, 2), PETS["labels"], strict=True):
        page.locator("[name=name]").nth(row).fill(label["name"])
        page.locator("[name=examples]").nth(row).fill("\n".join(label["examples"]))
    page.get_by_label("Remove label 2").click()
    app.text.fill("my dog zqxjv barks")
    meta = app.scores("ataml")
    expect(page.locator(".ataml .verdict")).to_have_text(f"It says “{SCRIPT}”.")
    expect(page.locator(".words .unknown")).to_have_text(["zqxjv"])

    page.get_by_label("random").click()
    assert app.scores("ataml")[SCRIPT] != pytest.approx(meta[SCRIPT], abs=0.001)
    page.get_by_label("meta-learned").click()
    assert app.scores("ataml") == meta

    for shading in "attention", "push":
        page.select_option("[name=shading]", shading)
        page.locator("[name=step]").click()  # In the middle.
        halfway = page.inner_html(".words")
        page.locator("[name=step]").click(position={"x": 2, "y": 8})
        assert page.inner_html(".words") != halfway
    assert app.scores("ataml") == {SCRIPT: 0.5, "money": 0.5}
    expect(page.locator(".ataml .verdict")).to_have_text("All labels are level.")

    page.locator("[name=step]").click()
    app.load_sentence_model()
    expect(page.locator(".sentence .verdict")).to_have_text(f"It says “{SCRIPT}”.")
    page.click("[name=share]")
    assert_whole_and_readable(page)


@pytest.mark.parametrize("screen", SCREENS, ids=str)
def test_by_keyboard(visit, screen):
    page = visit(PAGE, screen)
    app, keyboard = Playground(page), page.keyboard

    def tab_to(name):
        for _ in range(60):
            keyboard.press("Tab")
            if page.evaluate("document.activeElement.name") == name:
                assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none"
                return
        pytest.fail(f"Tab does not reach {name}")

    app.scores("ataml")
    tab_to("task")
    keyboard.press("End")
    for label in PETS["labels"]:
        tab_to("name")
        keyboard.type(label["name"])
        tab_to("examples")
        keyboard.type(label["examples"][0])
    tab_to("add")
    keyboard.press("Enter")
    expect(page.get_by_label("Name of label 3")).to_be_focused()
    tab_to("remove")
    keyboard.press("Space")
    expect(page.get_by_label("Name of label 2")).to_be_focused()

    tab_to("text")
    keyboard.type("a fee")
    app.scores("ataml")
    expect(page.locator(".ataml .verdict")).to_have_text("It says “money”.")
    keyboard.press("Control+a")
    keyboard.type("a dog barks")
    meta = app.scores("ataml")
    expect(page.locator(".ataml .verdict")).to_have_text(f"It says “{SCRIPT}”.")

    tab_to("start")
    keyboard.press("ArrowRight")
    assert app.scores("ataml") != meta
    for control, key in ("step", "ArrowLeft"), ("shading", "ArrowDown"):
        tab_to(control)
        before = page.inner_html(".ataml .result")
        keyboard.press(key)
        assert page.inner_html(".ataml .result") != before, control

    tab_to("load")
    keyboard.press("Enter")
    without_names = app.scores("sentence")
    keyboard.press("Space")  # The focus has moved to the box that adds the labels' names.
    assert app.scores("sentence") != without_names
    assert_whole_and_readable(page)


def test_a_link_carries_a_task_with_markup_as_text(visit):
    page = visit(link_to(PETS, MARKUP))
    scores = Playground(page).scores("ataml")
    assert list(scores) == [SCRIPT, "money"]
    page.click("[name=share]")
    link = urlsplit(page.input_value("[name=link]"))
    other = visit(f"{link.path[1:]}#{link.fragment}", "phone")
    assert Playground(other).scores("ataml") == scores
    assert other.input_value("[name=text]") == MARKUP
    assert_whole_and_readable(other)


def test_a_link_that_is_cut_off_says_so_and_leaves_a_ready_task(visit):
    page = visit(link_to(PETS, "a dog")[:-9])
    assert len(Playground(page).scores("ataml")) == len(READY[0]["labels"])
    expect(page.locator("#playground-app .notice")).to_contain_text("cut off")


def test_each_mistake_gets_a_message_and_no_stale_scores(visit):
    page = visit(link_to(PETS, "a dog"))
    app = Playground(page)
    for name, wrong, place, message in [
        ("Name of label 2", " ", ".problem", "Label 2 has no name"),
        ("Name of label 2", SCRIPT.upper(), ".problem", "Labels 1 and 2 are both called"),
        ("Examples of label 2", "\n", ".problem", "“money” has no example"),
        (
            "Examples of label 2",
            "The dog barks at the  postman",
            ".problem",
            f"also an example of “{SCRIPT}”",
        ),
        ("2. Type a new text", "word " * 200_000, ".ataml .verdict", "has 1000000 characters"),
    ]:
        field, scores = page.get_by_label(name), app.scores("ataml")
        right = field.input_value()
        field.fill(wrong)
        expect(page.locator(f"#playground-app {place}")).to_contain_text(message)
        expect(page.locator(".ataml .bars")).to_be_hidden()
        field.fill(right)
        assert app.scores("ataml") == scores

    app.load_sentence_model()
    app.text.fill("🐕 " + "dog " * 200)
    expect(page.locator(".ataml .notes")).to_contain_text("reads 64 words, and leaves out 136")
    expect(page.locator(".sentence .notes")).to_contain_text("first 128 word pieces of 1 text")
    expect(page.locator(".sentence .notes")).to_contain_text("such as emoji, in 1 text")


def test_ten_labels_are_the_most_and_a_look_at_another_task_loses_nothing(visit):
    page = visit(PAGE)
    for _ in range(10 - len(READY[0]["labels"])):
        page.click("[name=add]")
    expect(page.locator("[name=add]")).to_be_disabled()
    page.get_by_label("Name of label 10").fill("mine")
    page.select_option("[name=task]", index=1)
    page.select_option("[name=task]", index=0)
    expect(page.get_by_label("Name of label 10")).to_have_value("mine")


def test_removed_labels_are_put_back_and_a_ready_task_is_reset(visit):
    page = visit(PAGE, (360, "dark"))
    app, names = Playground(page), [label["name"] for label in READY[0]["labels"]]
    scores = app.scores("ataml")
    expect(page.locator("[name=reset]")).to_be_hidden()
    for number in 2, 1:
        page.get_by_label(f"Remove label {number}").click()
    page.get_by_label("Name of label 1").fill("mine")
    assert_whole_and_readable(page)
    for name in names[:2]:
        page.get_by_role("button", name=f"Put back “{name}”").click()
    assert list(app.scores("ataml")) == [*names[:2], "mine", *names[3:]]
    expect(page.locator("[name=undo]")).to_be_hidden()

    page.click("[name=reset]")  # Playwright answers its question with no.
    assert "mine" in app.scores("ataml")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("[name=reset]")
    assert app.scores("ataml") == scores


def test_a_test_text_shows_its_label_and_whether_the_answer_is_right(visit):
    page = visit(PAGE)
    app, right = Playground(page), 0
    for test in READY[0]["tests"]:
        scores = app.scores("ataml")
        expect(page.locator(".truth")).to_contain_text(f"“{test['label']}”")
        is_right = max(scores, key=scores.get) == test["label"]
        expect(page.locator(".ataml .verdict")).to_contain_text("is right" if is_right else "is wrong")
        right += is_right
        page.click("[name=another]")
    expect(page.locator(".ataml .race")).to_contain_text(f"it gets {right} right")
    app.text.fill("a text of my own")
    expect(page.locator(".truth")).to_be_empty()
    expect(page.locator(".ataml .verdict")).not_to_contain_text("That is")


def test_a_text_with_no_known_word_gets_no_label(visit):
    page = visit(link_to(PETS, "a dog"))
    app = Playground(page)
    app.load_sentence_model()
    for text, panel in ("zqxjv", "ataml"), ("?!", "ataml"), ("🐕", "sentence"):
        app.text.fill(text)
        expect(page.locator(f".{panel}[aria-busy=false] .verdict")).to_contain_text("gives no label")
        expect(page.locator(f".{panel} .bars")).to_be_hidden()


def test_the_link_is_copied_or_else_selected(visit):
    page = visit(PAGE)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("[name=share]")
    page.click("[name=copy]")
    expect(page.locator(".copied")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == page.input_value("[name=link]")
    page.evaluate("delete Navigator.prototype.clipboard")  # As on a host without HTTPS.
    page.click("[name=copy]")
    expect(page.locator("[name=link]")).to_be_focused()


@pytest.fixture
def watched_site(browser):
    """A page, the site's address, the paths that its server is asked for, and answers in place of files."""
    asked, replaced = [], {}

    class Handler(QuietHandler):
        def do_GET(self):
            asked.append(self.path)
            name = self.path.rpartition("/")[2]
            if name not in replaced:
                return super().do_GET()
            self.send_response(200 if replaced[name] else 404)
            self.end_headers()
            self.wfile.write(replaced[name].encode())

    with serving(handler=Handler) as address, browser.new_page() as page:
        yield page, address, asked, replaced


def test_typing_sends_nothing_and_the_large_model_waits_to_be_asked_for(watched_site):
    page, address, asked, _ = watched_site
    page.goto(address + PAGE, wait_until="networkidle")
    app = Playground(page)
    app.scores("ataml")
    assert not any("fetched/sentence" in path for path in asked)
    files = [SITE / urlsplit(path).path[1:] for path in asked if "favicon" not in path]
    assert sum(file.stat().st_size for file in files) < 10e6

    size = sum(path.stat().st_size for path in SITE.glob("_static/playground/fetched/sentence/*"))
    expect(page.locator("[name=load]")).to_contain_text(f"{size / 1e6:.0f} MB")
    app.load_sentence_model()
    assert page.eval_on_selector("progress", "bar => bar.position") > 0.99
    assert len(page.workers) == 2

    asked.clear()
    requests = []
    page.context.on("request", requests.append)
    page.get_by_label("Examples of label 1").fill("a secret example")
    app.text.press_sequentially(" and a secret")
    page.click("[name=share]")
    assert app.scores("ataml") and app.scores("sentence")
    assert asked == requests == []
    assert page.url == address + PAGE
    assert page.context.cookies() == []
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("[name=clear]")
    assert "secret" not in json.dumps(page.context.storage_state())


def test_a_site_built_without_its_downloads_says_what_is_missing(watched_site):
    page, address, _, replaced = watched_site
    replaced["contents.json"] = json.dumps({"ataml": False, "sentence_bytes": None})
    page.goto(address + PAGE)
    expect(page.locator(".ataml")).to_contain_text("built without the word vectors")
    expect(page.locator(".sentence")).to_contain_text("built without MiniLM")
    expect(page.locator("[name=load]")).to_be_hidden()


@pytest.mark.parametrize("file", ["model_quantized.onnx", "onnxruntime.js", "sentence-worker.js"])
def test_a_download_that_fails_can_be_tried_again(watched_site, file):
    page, address, _, replaced = watched_site
    replaced[file] = ""
    page.goto(address + PAGE)
    page.click("[name=load]")
    expect(page.locator(".sentence .verdict")).to_contain_text(file, timeout=60_000)
    replaced.clear()
    Playground(page).load_sentence_model()
    expect(page.locator(".sentence .verdict")).to_contain_text("It says")


def test_opened_from_the_disk_it_says_what_to_run(browser):
    with browser.new_page() as page:
        page.goto((SITE / PAGE).as_uri())
        expect(page.locator("#playground-app")).to_contain_text("make serve", use_inner_text=True)
        expect(page.locator("[name=text]")).to_be_hidden()
