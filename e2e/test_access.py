"""Every view, with a trained model in hand and its folds open: axe-core in both themes, and the width of the page.

CHALKLM_SCREENSHOTS names a folder for a picture of each.
"""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bench.paths import ROOT
from e2e.driving import show

SMALL = "dataset=rhyme&preset=mini&width=16&batch=4&steps=30&backend=numpy"
VIEWS = sorted(path.parent.name for path in (ROOT / "app" / "static" / "views").glob("*/view.ts"))
SCREENS = {"phone": (320, 640), "projector": (1920, 1080), "laptop": (1280, 720)}

# Until the view has drawn, and then nothing has changed for a moment.
SETTLE = """() => new Promise((settled) => {
  const main = document.querySelector("main");
  let timer;
  const wait = () => {
    for (const fold of main.querySelectorAll("details:not([open])")) fold.open = true;
    clearTimeout(timer);
    timer = setTimeout(() => (main.querySelector("h1") ? settled(observer.disconnect()) : wait()), 500);
  };
  const observer = new MutationObserver(wait);
  observer.observe(main, { childList: true, subtree: true });
  wait();
})"""
AXE = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"] });
  return violations.flatMap(({ id, impact, nodes }) =>
    nodes.slice(0, 4).map(({ html, failureSummary }) => `${impact} ${id}: ${html.slice(0, 160)} ${failureSummary}`));
}"""
SIDEWAYS = """async () => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame); // charts follow their boxes
  return document.documentElement.scrollWidth - document.documentElement.clientWidth;
}"""


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page(reduced_motion="reduce")
    page.goto(f"{server}/?{SMALL}")
    for steps in ("20", "30"):
        page.get_by_label("Steps", exact=True).fill(steps)
        page.get_by_role("button", name="Train", exact=True).press("Enter")
        expect(page.get_by_text(f"Finished after {steps} steps")).to_be_visible()
    show(page, "talk")
    page.get_by_label("Prompt", exact=True).fill("the ")
    page.get_by_role("button", name="Generate", exact=True).press("Enter")
    expect(page.get_by_test_id("completion")).not_to_be_empty()
    page.evaluate((ROOT / "node_modules" / "axe-core" / "axe.min.js").read_text("utf-8"))
    return page


def photograph(page, name):
    if folder := os.environ.get("CHALKLM_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name.replace('/', '-')}.png", full_page=True)


def faults(page, route):
    """The phone is measured in Finnish, whose words are the longer."""
    show(page, route)
    page.evaluate(SETTLE)
    language = page.get_by_role("banner").get_by_role("combobox")
    for screen, (width, height) in SCREENS.items():
        page.set_viewport_size({"width": width, "height": height})
        language.select_option("fi" if screen == "phone" else "en")
        if (excess := page.evaluate(SIDEWAYS)) > 0:
            yield f"{route} scrolls {excess} px sideways on a {screen}"
        photograph(page, f"{route}-{screen}")
    for theme in ("dark", "light"):
        page.get_by_role("banner").locator("[aria-pressed]").press("Enter")
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        yield from (f"{route}, {theme}: {fault}" for fault in page.evaluate(AXE))
        if theme == "dark":
            photograph(page, f"{route}-dark")


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_and_its_pages_pass_axe_and_fit_each_screen(page, view):
    found = list(faults(page, view))
    links = page.locator(f'main a[href^="#{view}/"]:not([aria-current])')
    for route in dict.fromkeys(link.get_attribute("href")[1:] for link in links.all()):
        found += faults(page, route)
    assert not found, "\n".join(found)
