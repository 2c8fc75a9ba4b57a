"""Takes the manual's pictures again, from the built page: python -m e2e.pictures"""

import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

import chalklm
from bench.paths import ROOT, SITE
from e2e.browser import TIMEOUT_MS, launch_chromium
from e2e.driving import press, show
from tests.server.hosting import PUBLIC, Caller, Room, Server

NICKNAMES = ["Otter", "Finch", "Lynx", "Newt", "Heron", "Moth", "Vole", "Wren", "Pike", "Hare", "Toad", "Swift"]


def visit(browser, address, height=780):
    page = browser.new_page(locale="en-GB", viewport={"width": 1200, "height": height})
    page.set_default_timeout(TIMEOUT_MS)
    page.goto(address)
    expect(page.get_by_test_id("backend")).to_have_text("WebAssembly", timeout=TIMEOUT_MS)
    return page


def photograph(page, name):
    page.wait_for_timeout(3000)
    page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png")


def train(page):
    press(page, "Train")
    expect(page.locator(".run-status")).to_contain_text("Finished", timeout=TIMEOUT_MS)


def report(seed):
    """Of a real run. One pupil's learning rate is far too high."""
    names, steps = next(SITE.glob("assets/names-*.txt")), 200 + 40 * seed
    options = {"recipe": "v2", "learning_rate": 1.0 if seed == 4 else 0.002 * (1 + seed % 5)}
    history = chalklm.train(names, preset="mini", backend="wasm", steps=steps, seed=seed, **options).history
    curve = [(step + 10, float(history.losses[step : step + 10].mean())) for step in range(0, steps, 20)]
    figures = {"loss": curve[-1][1], "validation_loss": history.validation[-1][1], "step": steps, "steps": steps}
    return {"state": "idle", "backend": "wasm", "curve": curve, "validation_curve": history.validation} | figures


def main(folder):
    reports = [report(seed) for seed in range(len(NICKNAMES))]
    with sync_playwright() as playwright, launch_chromium(playwright, ["--disable-gpu"]) as browser:
        with Server(folder, "--data-dir", folder / "own") as server:
            page = visit(browser, f"{server.address}/?dataset=names&preset=mini")
            train(page)
            photograph(page, "train")
            show(page, "inside/token")
            page.get_by_role("button", name="Attention").first.click()
            page.get_by_label("Start a text").evaluate("box => scrollBy(0, box.getBoundingClientRect().top - 60)")
            photograph(page, "inside")
            page = visit(browser, f"{server.address}/#learn/predicting")
            press(page, "Next")
            press(page, "Set up the names")
            train(page)
            photograph(page, "lesson")
        with Server(folder, "--data-dir", folder / "class", "--public-url", PUBLIC) as server:
            room = Room(Caller([server], server.secret))
            pupils = [room.join(nickname) for nickname in NICKNAMES]
            page = visit(browser, f"{server.address}/#teach?secret={server.secret}", height=520)
            page.get_by_role("link", name="Board").click()
            for pupil, latest in zip(pupils, reports, strict=True):
                pupil.ask("POST", "/me/report", latest)
            photograph(page, "board")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
