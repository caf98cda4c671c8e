import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import relmark
from relmark.reporting.plots import precision_recall
from relmark.reporting.quality import calibration_error

FOUNDERS = "/business/company/founders"


@pytest.fixture
def browse(require):
    """Open a page in Chromium, and fail on any script error or request beyond the file itself."""
    require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        page, trouble = browser.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
        yield lambda path: page.goto(path.resolve().as_uri()) and page
        assert not trouble


def test_the_page_can_be_searched_and_explored(example, browse):
    page = browse(relmark.report(relmark.label(example).run, "report.html", "example/gold.jsonl"))
    assert page.locator(".plots figcaption").all_inner_texts()[:2] == ["Precision and recall", "Calibration"]
    page.fill("#search", "pneumonia lomax")
    assert page.locator("article").count() == 1
    assert page.locator("article mark.tail").inner_text() == "Ashcombe"
    assert "log-odds" in page.locator("article details").first.inner_text()
    page.fill("#rule-search", "verb_on_path")
    page.locator("#rule-rows tr").first.click()
    assert page.inner_text("#graph-title") == "verb_on_path"
    page.locator("#graph g.fires-with").first.click()
    assert page.inner_text("#graph-title") != "verb_on_path"


def test_users_text_stays_text(here, row, browse):
    markup = "</script><img src=x onerror=alert(1)>"
    corpus = [row(f"😀 {markup} {{Ada}} founded [Kelp]", id=markup)]
    kb = [{"head": "Kelp", "relation": markup, "tail": "Ada"}]
    labels = relmark.label(relmark.Inputs(corpus, kb=kb, parser="none", neural=False))
    page = browse(relmark.report(labels.run, "report.html"))
    assert page.locator("img").count() == 0
    assert page.inner_text("article p") == corpus[0]["text"]
    assert page.inner_text("article mark.head") == "Kelp"
    assert markup in page.inner_text("#relations")


def test_the_plots_figures():
    probability, truth = np.array([0.95, 0.95, 0.65, 0.15]), np.array([True, False, True, False])
    assert precision_recall(probability, truth, 4).line == [(0.25, 0.5), (0.5, 2 / 3), (0.5, 0.5)]
    assert calibration_error(probability, truth) == pytest.approx((2 * 0.45 + 0.35 + 0.15) / 4)
