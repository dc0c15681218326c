"""The page, in a real browser."""

import made_files
import pytest
from browser import chromium, resize
from commands import until
from documents import SAMPLE
from local_service import LocalReplica, serving
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from rl_summ import Summarizer

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def replica():
    return LocalReplica(Summarizer.load())


@pytest.fixture(scope="module")
def url(replica):
    with serving(replica) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


class Page:
    def __init__(self, browser):
        self.browser, self.run = browser, browser.execute_script

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector)

    def paste(self, text):
        self["#text"].click()
        self.browser.execute_cdp_cmd("Input.insertText", {"text": text})

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def summary(self):
        until(lambda: self["#result"].is_displayed() or self["#error"].is_displayed())
        assert not self["#error"].text
        return self.texts("#summary .sentence span")


@pytest.fixture
def page(browser, url):
    resize(browser, 1280, 900)
    browser.get_log("browser")
    browser.get(url)
    return Page(browser)


def test_picks_and_cuts_are_marked_in_the_source(page, replica, url):
    texts = [f"😀 {row['article']}" for row in SAMPLE]  # JavaScript counts this as two characters.
    summaries = replica.summarizer.summarize_many(texts)
    summary = next(each for each in summaries if {"copy", "rewrite"} == {one.action for one in each.sentences})
    page.paste(summary.document)
    page["button"].click()

    assert page.summary() == list(summary.lines)
    scores = [float(each.split()[-1]) for each in page.texts("#summary small")]
    assert scores == pytest.approx([each.score for each in summary.sentences], abs=0.006)
    assert page.texts("#source") == [summary.document]
    assert page.texts("#source mark") == [summary.document[each.start : each.end] for each in summary.sentences]
    assert page["#source del"].value_of_css_property("text-decoration-line") == "line-through"
    assert page["#source mark.copy"].value_of_css_property("background-color") == "rgba(219, 232, 254, 1)"
    page.run("document.querySelectorAll('#source del').forEach(each => each.remove())")
    assert list(map(letters, page.texts("#source mark"))) == [letters(each.text) for each in summary.sentences]
    assert page["#summary"].rect["x"] + page["#summary"].rect["width"] <= page["#source"].rect["x"]

    fetched = page.run("return performance.getEntriesByType('resource').map(each => each.name)")
    assert sorted(fetched) == [f"{url}/{name}" for name in ("page.css", "page.js", "summarize")]
    assert page.browser.get_log("browser") == []


def letters(text):
    return "".join(filter(str.isalnum, text.lower()))


def test_it_works_by_keyboard_alone(page, replica):
    text = "The council met on Monday. It voted to repair the old bridge. The repairs will cost two million pounds."
    page.press(Keys.TAB, Keys.TAB, text, Keys.TAB, Keys.TAB, "S")  # The link, the text, the file, the kind of length.
    ActionChains(page.browser).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
    page.press("1", Keys.TAB, Keys.TAB, "What will it cost?", Keys.ENTER)
    assert page.summary() == list(replica.summarizer.summarize(text, sentences=1, query="What will it cost?").lines)
    page.press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER)  # A sentence leads to its source.
    assert page.browser.switch_to.active_element == page["#source mark"]
    controls = page.browser.find_elements("css selector", "textarea, input, select, button")
    assert all(each.accessible_name for each in controls if each.is_displayed())


@pytest.mark.parametrize("unit, amount, asked", [("words", 25, {"words": 25}), ("ratio", 60, {"ratio": 0.6})])
def test_a_length_and_copy_only_reach_the_model(page, replica, unit, amount, asked):
    page.paste(text := SAMPLE[0]["article"])
    Select(page["#unit"]).select_by_value(unit)
    page["#amount"].clear()
    page["#amount"].send_keys(amount)
    page["#copy-only"].click()
    page["button"].click()
    assert page.summary() == list(replica.summarizer.summarize(text, copy_only=True, **asked).lines)


def test_a_users_markup_stays_text(page, save):
    text = 'The `<img src=x onerror="document.title=1">` tag & the `</p><script>` tag broke the page on Monday.'
    page.paste(text)
    page["button"].click()
    assert "<img" in page.summary()[0] and page.texts("#source") == [text]
    page["#file"].send_keys(save("<b>x.txt", made_files.png()))
    page["button"].click()
    assert "<b>x.txt is not text" in until(lambda: page["#error"].text)
    assert not page["#result"].is_displayed()
    assert page.texts("main img, main script, main b") == [] and page.browser.title == "rl-summ"


def test_a_dropped_pdf_fits_a_phone(page, save):
    resize(page.browser, 360, 740)
    data = {"items": [], "files": [save("a.pdf", made_files.pdf())], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        page.browser.execute_cdp_cmd("Input.dispatchDragEvent", {"type": kind, "x": 100, "y": 200, "data": data})
    assert page.summary() and ", page " in page.texts("#summary small")[0]
    assert made_files.CAUSE in page.texts("#source")[0]
    assert page.run("return document.documentElement.scrollWidth") == 360
    assert page["#summary"].rect["y"] < page["#source"].rect["y"]


def test_it_asks_for_the_token_when_there_is_one(page, replica):
    with serving(replica, "secret") as url:
        page.browser.get(url)
        page.paste("It rained.")
        page["button"].click()
        until(page["#token"].is_displayed)
        page.press("secret", Keys.ENTER)
        assert page.summary() == ["It rained."]
