"""Drives the page as a user does, and reads what it shows and stores."""

import io
import json
import re
import time
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from e2e.browser import TIMEOUT_MS

SMALL = "dataset=names&preset=mini&width=16&batch=4&recipe=v2&rate=0.01&seed=1"
ENDLESS = f"{SMALL}&steps=1000000"
WORKSPACE = "chalklm-workspace-default"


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
    """The entries of My models, as they are stored, oldest first."""
    script = """async (name) => {
        const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
        if (!(await indexedDB.databases()).some((database) => database.name === name)) return [];
        const database = await done(indexedDB.open(name));
        const range = IDBKeyRange.bound(["models"], ["models", []]);
        const entries = await done(database.transaction("entries").objectStore("entries").getAll(range));
        database.close();
        return entries.sort((a, b) => a.time - b.time);
    }"""
    return page.evaluate(script, WORKSPACE)


def my_models(page):
    """Opens Library, and gives the rows of My models."""
    show(page, "models")
    page.get_by_role("heading", name="My models").wait_for()
    return page.get_by_role("list", name="My models").get_by_role("listitem")


def my_model(page, name):
    return my_models(page).and_(page.get_by_label(name, exact=True))


def field(where, label):
    return where.get_by_label(label, exact=True)


def unfold(page, title):
    page.locator("summary", has_text=title).evaluate("summary => summary.parentElement.open = true")


def paste(page, text):
    """Gives the name that the page has for it."""
    show(page, "data")
    unfold(page, "paste")
    page.get_by_role("textbox", name="Pasted text").fill(text)
    press(page, "Use this text")
    name = " ".join(re.findall(r"\w+", text)[:4])
    expect(page.get_by_test_id("data-name")).to_have_text(name)
    return name


def train(page, steps, button="Train"):
    """To the end of a schedule of this length."""
    press(page, button)
    expect(page.locator(".run-status")).to_contain_text(f"Finished after {steps} step")


def run_in_hand(page):
    """What the checkpoint of the model in hand says of its shape, its run and its code."""
    show(page, "train")
    with zipfile.ZipFile(io.BytesIO(downloaded(page, "Download"))) as saved:
        found = {name: saved.read(name) for name in saved.namelist()}
    records = [json.loads(found[name]) for name in ("chalklm.json", "config.json", "run.json")]
    return records[0] | records[1] | records[2] | {"files": found}


def eventually(page, look):
    """The first answer that is not empty."""
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while not (found := look()):
        assert time.monotonic() < deadline
        page.wait_for_timeout(300)
    return found


def wait_for_save(page, wanted=lambda entry: True):
    return eventually(page, lambda: [entry for entry in saves(page) if wanted(entry)])[-1]
