"""The HTML page and the site's index, in headless Chromium with no network."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")

FITS = "document.documentElement.scrollWidth <= innerWidth"
DRAWN = "document.images.length && [...document.images].every(image => image.naturalWidth)"


@pytest.fixture(scope="module")
def page():
    troubles = []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        for event in ("console", "pageerror", "requestfailed", "dialog"):
            page.on(event, lambda trouble: troubles.append(trouble))
        yield page
    assert not troubles


def learners(page):
    return page.locator("#overall td.learner:visible").all_text_contents()


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_alone_sorts_filters_and_shows_each_score(
    page, report, awkward_names, tmp_path, width
):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(Path(shutil.copy(report / "index.html", tmp_path)).as_uri())
    page.wait_for_function(DRAWN)
    assert page.evaluate(FITS)
    assert page.text_content("h1") == "Leaderboard: <b>p_1</b> $"
    assert learners(page) == awkward_names

    for _ in range(2):
        page.click("#overall button:text-is('rel_error')")
    assert learners(page) == awkward_names[::-1]
    # The other machine's time is the least, but stays out of the order.
    page.click("#overall button:text-is('seconds')")
    assert learners(page) == [*awkward_names[-2::-1], awkward_names[-1]]

    page.fill("#filter", "sum, <script")
    assert learners(page) == [awkward_names[2], awkward_names[0]]
    page.select_option("#score", "kl")
    assert learners(page) == [awkward_names[0], awkward_names[2]]
    assert page.text_content("#grids h3").startswith("Median KL divergence")


def test_the_site_has_an_index_that_leads_to_each_board(page, report, awkward_names, tmp_path):
    script = Path(__file__).parents[2] / ".github/build_site.py"
    subprocess.run([sys.executable, script, report.parents[1], tmp_path, "."], check=True)
    page.goto((tmp_path / "index.html").as_uri())
    page.wait_for_function(DRAWN)
    assert page.evaluate(FITS) and awkward_names[0] in page.text_content("section p")
    page.click("h2 a")
    page.wait_for_selector("#grids table")
    assert learners(page) == awkward_names
