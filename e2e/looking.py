"""Looks at the view that is open, with its folds open: axe-core in both themes, and the width of the page.

CHALKLM_SCREENSHOTS names a folder for a picture of each.
"""

import os
from pathlib import Path

from playwright.sync_api import expect

from bench.paths import ROOT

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


def photograph(page, name, whole=True):
    if folder := os.environ.get("CHALKLM_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name.replace('/', '-')}.png", full_page=whole)


def faults_on_screen(page):
    """The phone is measured in Finnish, whose words are the longer."""
    route = page.url.partition("#")[2]
    if not page.evaluate("'axe' in window"):
        page.evaluate((ROOT / "node_modules" / "axe-core" / "axe.min.js").read_text("utf-8"))
    page.evaluate(SETTLE)
    found = []
    language = page.get_by_role("banner").get_by_role("combobox")
    for screen, (width, height) in SCREENS.items():
        page.set_viewport_size({"width": width, "height": height})
        language.select_option("fi" if screen == "phone" else "en")
        if (excess := page.evaluate(SIDEWAYS)) > 0:
            found.append(f"{route} scrolls {excess} px sideways on a {screen}")
        photograph(page, f"{route}-{screen}")
    for theme in ("dark", "light"):
        page.get_by_role("banner").locator("[aria-pressed]").press("Enter")
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        found += [f"{route}, {theme}: {fault}" for fault in page.evaluate(AXE)]
        if theme == "dark":
            photograph(page, f"{route}-dark")
    return found
