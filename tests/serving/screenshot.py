"""Retakes docs/images/page.png with the model inside the package: `make screenshot`."""

import io
from pathlib import Path

from browser import chromium, resize
from local_service import LocalReplica, serving
from PIL import Image
from test_page import Page

from rl_summ import Summarizer

CHECKOUT = Path(__file__).parents[2]
WIDTH = 1100

if __name__ == "__main__":
    with serving(LocalReplica(Summarizer.load())) as url, chromium() as browser:
        resize(browser, WIDTH, 1200)
        browser.get(url)
        page = Page(browser)
        page.paste((CHECKOUT / "examples/article.txt").read_text(encoding="utf-8"))
        page["#summarize"].click()
        page.summary()
        page.run("document.querySelector('#text').scrollTop = 0")
        image = Image.open(io.BytesIO(browser.get_screenshot_as_png())).convert("RGB")
        image = image.crop((0, 0, WIDTH, page["body"].rect["height"]))
    image.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        CHECKOUT / "docs/images/page.png", optimize=True
    )
