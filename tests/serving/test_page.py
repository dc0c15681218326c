"""The page, in a real browser."""

import csv
import os
from pathlib import Path

import made_files
import pytest
from browser import chromium, resize
from commands import until
from documents import SAMPLE
from local_service import LocalReplica, serving
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from uploads import partly_scanned_pdf

from rl_summ import Summarizer
from rl_summ.inference.summary import Summary
from rl_summ.serving.http import room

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

    def drop(self, *paths):
        data = {"items": [], "files": paths, "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            self.browser.execute_cdp_cmd("Input.dispatchDragEvent", {"type": kind, "x": 100, "y": 200, "data": data})

    def error(self):
        until(lambda: self["#status"].text != "Summarizing…" and self["#status"].text + self["#error"].text)
        return self["#error"].text

    def summary(self):
        assert not self.error()
        return self.texts("#summary .sentence span")

    def is_in_view(self, selector):
        """Whether a click at its start would reach it."""
        script = """const target = document.querySelector(arguments[0]), [box] = target.getClientRects();
            return target.contains(document.elementFromPoint(box.x + 5, box.y + 5))"""
        return self.run(script, selector)

    def downloaded(self, folder, name):
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        self["#download"].click()
        return until(lambda: (folder / name).exists() and (folder / name).read_text(encoding="utf-8-sig"))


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
    page["#summarize"].click()

    assert page.summary() == list(summary.lines)
    scores = [float(each.split()[-1]) for each in page.texts("#summary a")]
    assert scores == pytest.approx([each.score for each in summary.sentences], abs=0.006)
    assert " ".join(page.texts("#source section > *")).split() == summary.document.split()
    assert page.texts("#source mark") == [summary.document[each.start : each.end] for each in summary.sentences]
    assert page["#source del"].value_of_css_property("text-decoration-line") == "line-through"
    assert page["#source mark.copy"].value_of_css_property("background-color") == "rgba(219, 232, 254, 1)"
    page.run("document.querySelectorAll('#source del').forEach(each => each.remove())")
    assert list(map(letters, page.texts("#source mark"))) == [letters(each.text) for each in summary.sentences]
    assert page["#summary"].rect["x"] + page["#summary"].rect["width"] <= page["#source"].rect["x"]

    fetched = page.run("return performance.getEntriesByType('resource').map(each => each.name)")
    assert sorted(fetched) == [f"{url}/{name}" for name in ("page.css", "page.js", "result.js", "summarize")]
    assert page.browser.get_log("browser") == []


def letters(text):
    return "".join(filter(str.isalnum, text.lower()))


def test_it_works_by_keyboard_alone(page, replica):
    text = "The council met on Monday. It voted to repair the old bridge. The repairs will cost two million pounds."
    page.press(Keys.TAB, Keys.TAB, text, Keys.TAB, Keys.TAB, "S")  # The link, the text, the file, the kind of length.
    ActionChains(page.browser).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
    page.press("1", Keys.TAB, Keys.TAB, "What will it cost?", Keys.ENTER)
    assert page.summary() == list(replica.summarizer.summarize(text, sentences=1, query="What will it cost?").lines)
    page.press(*[Keys.TAB] * 5, Keys.ENTER)  # A sentence leads to its source.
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
    page["#summarize"].click()
    assert page.summary() == list(replica.summarizer.summarize(text, copy_only=True, **asked).lines)


def test_a_users_markup_stays_text(page, save):
    text = 'The `<img src=x onerror="document.title=1">` tag & the `</p><script>` tag broke the page on Monday.'
    page.paste(text)
    page["#summarize"].click()
    assert "<img" in page.summary()[0] and page.texts("#source") == [text.replace("`", "")]
    page["#file"].send_keys(save("<b>x.txt", made_files.png()))
    page["#summarize"].click()
    assert "<b>x.txt is not text" in until(lambda: page["#error"].text)
    assert not page["#result"].is_displayed()
    assert page.texts("main img, main script, main b") == [] and page.browser.title == "rl-summ"


def test_a_dropped_pdf_fits_a_phone(page, save):
    resize(page.browser, 360, 740)
    page.drop(save("a.pdf", made_files.pdf()))
    assert page.summary() and ", page " in page.texts("#summary a")[0]
    assert made_files.CAUSE in page.texts("#source")[0]
    assert page.run("return document.documentElement.scrollWidth") == 360
    assert page["#summary"].rect["y"] < page["#source"].rect["y"]


def test_it_asks_for_the_token_when_there_is_one(page, replica):
    with serving(replica, token="secret") as url:
        page.browser.get(url)
        page.paste("It rained.")
        page["#summarize"].click()
        until(page["#token"].is_displayed)
        assert "needs its token" in page.error()
        for token in ("guess", "гость"):
            page["#token"].send_keys(token, Keys.ENTER)
            assert "token is wrong" in page.error()
            page["#token"].clear()
        page["#token"].send_keys("secret", Keys.ENTER)
        assert page.summary() == ["It rained."]


def test_a_table_shows_every_row_and_asks_for_what_it_needs(page, save, tmp_path):
    table = "id,north,south\n=1+1,The café shut.,It was dry.\nb,It froze.,It was hot.\n"
    assert not page["#encoding"].is_displayed() and not page["#text_column"].is_displayed()
    page.drop(save("a.csv", table.encode("cp1252")))
    assert "“Text column”" in page.error()
    page.browser.switch_to.active_element.send_keys("north", Keys.ENTER)
    assert page.summary() == ["It froze."] and "“Encoding”" in page["#summary"].text
    page["#encoding"].send_keys("cp1252", Keys.ENTER)
    assert page.summary() == page.texts("#source p") == ["The café shut.", "It froze."]
    assert page.texts("#summary h3") == ["=1+1", "b"]
    saved = list(csv.reader(page.downloaded(tmp_path, "summaries.csv").splitlines()))
    assert saved == [["id", "summary", "error"], ["'=1+1", "The café shut.", ""], ["b", "It froze.", ""]]
    page.drop(save("b.txt", "The café opened."))
    until(lambda: page.summary() == ["The café opened."])


def test_a_summary_can_be_selected_copied_and_saved(page, tmp_path):
    page.paste(SAMPLE[0]["article"])
    page["#summarize"].click()
    summary = "\n".join(page.summary())
    ActionChains(page.browser).click_and_hold(page["#summary span"]).move_by_offset(-80, 0).release().perform()
    selected = page.run("return getSelection().toString()")
    assert len(selected) > 3 and selected in summary
    assert page.downloaded(tmp_path, "summary.txt") == summary + "\n"
    page["#copy"].click()
    page["#text"].clear()
    page["#text"].send_keys(Keys.CONTROL, "v")
    assert page["#text"].get_property("value") == summary


def test_a_file_that_was_saved_again_is_named(page, save):
    page.drop(path := save("a.txt", "It rained."))
    assert page.summary() == ["It rained."]
    Path(path).write_text("It snowed all day.")
    os.utime(path, (0, Path(path).stat().st_mtime + 5))
    page["#summarize"].click()
    assert "a.txt was changed" in page.error()
    page["#file"].send_keys(path)
    page["#summarize"].click()
    assert page.summary() == ["It snowed all day."]


@pytest.mark.parametrize("size", [(1280, 900), (360, 740)])
def test_the_end_of_a_long_summary_is_seen_with_its_source(page, size):
    resize(page.browser, *size)
    page.paste("\n\n".join(row["article"] for row in SAMPLE[:12]))
    Select(page["#unit"]).select_by_value("sentences")
    page["#amount"].send_keys("0", Keys.ENTER)  # After the usual 3.
    last = len(page.summary()) - 1
    assert not page.is_in_view(f"#pick-0-{last}")
    page["#summary .sentence:last-child a"].click()
    assert page.is_in_view("#summary .sentence:last-child a") and page.is_in_view(f"#pick-0-{last}")


def test_the_source_reads_as_its_author_saw_it(page, save):
    hebrew = "המועצה התכנסה ביום שני והחליטה לתקן את הגשר."
    table = "| Part | Cost |\n|---|---|\n| Deck | 4 |"
    page.drop(save("a.md", f"# Bridge\n\nThe **council** met at [the hall](a.html).\n\n{hebrew}\n\n{table}"))
    assert page.summary()
    assert page.texts("#source :is(h4, p, td)") == [
        *("Bridge", "The council met at the hall.", hebrew),
        *("Part", "Cost", "Deck", "4"),
    ]
    assert page.texts("#source p:dir(rtl)") == [hebrew]


def test_several_files_answer_one_question_or_say_that_they_do_not(page, save, monkeypatch):
    page["#query"].send_keys("How many passengers were on the ferry?")
    page.drop(save("library.txt", SAMPLE[0]["article"]), save("ferry.txt", SAMPLE[1]["article"]))
    [at] = [at for at, line in enumerate(page.summary()) if "184" in line]
    assert page.texts("#summary a")[at].startswith("ferry.txt, ") and not page.texts("#summary .note")
    assert page.texts("#source h3") == ["library.txt", "ferry.txt"]
    assert "184" in page.texts(f"#source section:last-child #pick-0-{at}")[0]
    monkeypatch.setattr(Summary, "seems_unanswered", True)  # How well the model judges that is not the page's matter.
    page["#summarize"].click()
    page.summary()
    assert "Nothing here seems to answer" in page["#summary .note"].text


def test_it_says_what_was_left_out(page, save):
    page.drop(save("a.pdf", partly_scanned_pdf()))
    assert page.summary() and "scan" in page["#warnings"].text


def test_a_busy_or_stopped_service_gets_a_plain_message(page, replica, monkeypatch):
    monkeypatch.setattr(room, "REQUESTS_A_REPLICA", 0)
    with serving(replica) as url:
        page.browser.get(url)
        page.paste("It rained.")
        page["#summarize"].click()
        assert page.error().startswith("The service is busy")
    page["#summarize"].click()
    assert page.error().startswith("The service is not running")
    page.run("fetch = async () => new Response('Path /summarize not found. Ping /-/routes', {status: 404})")
    page["#summarize"].click()  # As Serve's proxy answers after the application is deleted.
    assert page.error().startswith("The service is not running")


def test_it_follows_a_dark_theme(page):
    def brightness(name):
        return int(page["body"].value_of_css_property(name).split(",")[1])

    assert brightness("color") < 60 < 200 < brightness("background-color")
    dark = [{"name": "prefers-color-scheme", "value": "dark"}]
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": dark})
    try:
        assert brightness("background-color") < 60 < 200 < brightness("color")
    finally:
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_a_file_can_be_sent_from_the_apis_docs(page, url, save):
    def found(selector):
        return until(lambda: page.texts(selector) and page[selector])

    page.browser.get(f"{url}/docs")
    found(".opblock-post .opblock-summary-control").click()
    found(".try-out__btn").click()
    Select(found(".body-param-content-type select")).select_by_value("multipart/form-data")
    found("input[type=file]").send_keys(save("a.txt", "It rained."))
    found(".execute").click()
    assert '"summary": "It rained."' in found(".live-responses-table .highlight-code").text
