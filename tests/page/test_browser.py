"""The page in a real browser: Chromium, through Playwright."""

import re
import shutil
import sys

import pytest
from serving import serving
from support import LOCAL, fresh_copy, need, run

pytestmark = pytest.mark.slow
PHONE = {"width": 320, "height": 640}
# For each element with text, this gives its colour and the first background behind it.
COLOURS = """[...document.querySelectorAll("body *")]
    .filter(e => [...e.childNodes].some(n => n.nodeType == 3) && e.checkVisibility())
    .map(e => {
        let behind = e;
        while (getComputedStyle(behind).backgroundColor == "rgba(0, 0, 0, 0)")
            behind = behind.parentElement;
        const style = getComputedStyle(e);
        const colour = e.closest("svg") ? style.fill : style.color;
        return [colour, getComputedStyle(behind).backgroundColor];
    })"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    need(path, "this needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def tab(browser):
    """It fails the test on a dialog, on anything that the policy blocks, and on any other fetch."""
    page = browser.new_page()
    problems = []

    def check_console(message):
        if "status of 400" not in message.text:
            problems.append(message.text)

    def check_request(request):
        if not request.is_navigation_request():
            problems.append(request.url)

    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("console", check_console)
    page.on("request", check_request)
    yield page
    page.close()
    assert problems == []


def press_enter(tab):
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def tab_to(tab, selector):
    target = tab.locator(selector).first
    for _ in range(60):
        if target.evaluate("e => e == document.activeElement"):
            assert target.evaluate("e => getComputedStyle(e).outlineStyle") == "solid"
            return
        tab.keyboard.press("Tab")
    pytest.fail(f"the keyboard does not reach {selector}")


def titles(tab):
    return tab.locator("h2 a").all_inner_texts()


def use_by_keyboard(tab, address):
    tab.goto(address)
    tab.wait_for_selector("input:focus")
    tab.keyboard.type("coal")
    press_enter(tab)
    assert tab.url == f"{address}?q=coal" and titles(tab)[0] == "Pit 124"
    tab_to(tab, "summary")
    assert not tab.get_by_text("miner*").is_visible()
    tab.keyboard.press("Enter")
    assert tab.get_by_text("miner*").is_visible()
    tab_to(tab, "select")
    tab.keyboard.press("End")
    tab_to(tab, ".order button")
    press_enter(tab)
    tab_to(tab, "a[rel=next]")
    press_enter(tab)
    second_page = [f"Pit {number}" for number in range(10, 20)]
    assert titles(tab) == second_page
    tab_to(tab, "h2 a")
    press_enter(tab)
    assert tab.locator("mark").count() == 11
    tab.go_back()
    tab.reload()
    assert titles(tab) == second_page and tab.input_value("input") == "coal"
    assert tab.input_value("select") == "year:desc"
    tab_to(tab, ".terms a")
    press_enter(tab)
    assert tab.inner_text("h1") == "Postings of coal"
    for _ in range(3):
        tab.go_back()
    assert titles(tab)[0] == "Pit 124" and tab.input_value("select") == ""


def test_by_keyboard_alone_with_back_and_reload(tab, served):
    use_by_keyboard(tab, served.address)


def test_from_an_installed_wheel(tab, index, tmp_path):
    source = fresh_copy(tmp_path)
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    scripts = tmp_path / "venv/bin"
    run(scripts / "pip", "wheel", "-w", tmp_path, source)
    run(scripts / "pip", "install", *tmp_path.glob("*.whl"))
    shutil.rmtree(source)
    with serving(index, command=[scripts / "invindex-search"], cwd=tmp_path) as served:
        use_by_keyboard(tab, served.address)


def luminance(colour):
    """This is the formula of WCAG 2."""
    channels = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def assert_readable(tab, scheme):
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab.url
    background = tab.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (luminance(background) < 0.5) == (scheme == "dark")
    for colours in tab.evaluate(COLOURS):
        darker, lighter = sorted(map(luminance, colours))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (tab.url, colours)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_view_is_readable_on_a_phone(tab, served, scheme):
    tab.set_viewport_size(PHONE)
    tab.emulate_media(color_scheme=scheme)
    views = ["", "?q=trap+coal+whael", f"?q={'x' * 300}+(", "term?term=coal"]
    for view in [*views, "document?name=whale&q=snow"]:
        tab.goto(served.address + view)
        tab.click("summary")
        assert_readable(tab, scheme)


def test_markup_stays_text(tab, served, records):
    (markup,) = [name for name in records if "script" in name]
    tab.goto(f"{served.address}?q=trap")
    tab.click("h2 a")
    assert tab.inner_text(".about") == markup and tab.locator("img, script").count() == 0


def test_the_policy_stops_markup_that_would_get_through(browser, served):
    page = browser.new_page()
    page.goto(served.address)
    page.evaluate("""document.body.innerHTML = '<p onclick="window.ran = true">x</p>'""")
    page.click("p")
    assert page.evaluate("window.ran") is None


def test_arabic_runs_from_the_right_and_chinese_has_its_language(tab, served):
    tab.goto(f"{served.address}?q=الفهرس")
    assert tab.locator("li:dir(rtl)").count() == tab.locator("input:dir(rtl)").count() == 1
    tab.goto(f"{served.address}document?name=مقال&q=يبني+build")
    middle = tab.viewport_size["width"] / 2
    arabic, english = (mark.bounding_box()["x"] for mark in tab.locator("mark").all())
    assert english < middle < arabic
    tab.fill("input", "倒排索引")
    press_enter(tab)
    assert tab.locator("mark:lang(zh)").all_inner_texts() == ["倒排索引"]


@pytest.mark.parametrize(
    ("name", "folder", "option", "word", "title"),
    [
        ("20news", "sci.space", "--input=mail", "pacastro", "Commercial Space News #22"),
        ("corpora", "wikipedia", "--input=wikipedia", "myrmidons", "Achilles"),
        ("chinese", "utf8", "--positions", "诸葛亮", "三国演义.txt"),
    ],
)
def test_real_corpora(tab, corpus, out, name, folder, option, word, title):
    LOCAL.launch("--store", option, corpus(name) / folder, out)
    tab.set_viewport_size(PHONE)
    with serving(out) as served:
        tab.goto(served.address)
        assert_readable(tab, "light")
        tab.fill("input", word)
        press_enter(tab)
        assert_readable(tab, "light")
        assert titles(tab)[0] == title
        tab.click("h2 a")
        assert_readable(tab, "light")
        assert tab.inner_text("#match").lower() == word
        assert 0 < tab.locator("#match").bounding_box()["y"] < PHONE["height"]
