"""Drives the page as a user does, and reads what it shows and stores."""

import re
import time
from pathlib import Path

from playwright.sync_api import expect

from e2e.browser import TIMEOUT_MS

SMALL = "dataset=names&preset=mini&width=16&batch=4&recipe=v2&rate=0.01&seed=1"
ENDLESS = f"{SMALL}&steps=1000000"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def show(page, view):
    page.evaluate("view => location.hash = view", view)


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return Path(download.value.path()).read_bytes()


def step(page):
    return int(page.get_by_test_id("step").inner_text())


def wait_past(page, number):
    page.wait_for_function(
        "number => parseInt(document.querySelector('[data-testid=step]')?.textContent) > number", arg=number, polling=50
    )


def train_and_stop(page, steps):
    """Gives the loss."""
    press(page, "Train")
    wait_past(page, steps)
    stop(page)
    return float(page.get_by_test_id("loss").inner_text())


def stop(page):
    press(page, "Stop")
    expect(page.get_by_text("Stopped at step")).to_be_visible()


def restored_step(page, cause=""):
    notice = page.get_by_text(re.compile(f"{cause}.*is back, as it was saved at step"))
    return int(re.sub(r"\D", "", notice.inner_text().rpartition("step")[2]))


def saves(page):
    """The entries in the page's storage, oldest first."""
    script = """async () => {
        const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
        if (!(await indexedDB.databases()).some(({ name }) => name === "chalklm-saves")) return [];
        const database = await done(indexedDB.open("chalklm-saves"));
        const entries = await done(database.transaction("entries").objectStore("entries").getAll());
        database.close();
        return entries.sort((a, b) => a.time - b.time);
    }"""
    return page.evaluate(script)


def eventually(page, look):
    """The first answer that is not empty."""
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while not (found := look()):
        assert time.monotonic() < deadline
        page.wait_for_timeout(300)
    return found


def wait_for_save(page, wanted=lambda entry: True):
    return eventually(page, lambda: [entry for entry in saves(page) if wanted(entry)])[-1]
