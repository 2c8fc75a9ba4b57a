"""Kept runs, their exports, and links. The tests share one page and its runs, in order."""

import csv
import io
import json
import re
import zipfile
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from bench.lessons import settings
from e2e.driving import downloaded, press, show

SMALL = "dataset=rhyme&preset=mini&width=16&batch=4&steps=20&position=none&tied=true&backend=numpy&utm_source=mail"
NAME = '=1+1, "ä" <img src=x onerror=alert(1)>'


def train(page, steps, button="Train"):
    """Gives the run's history, as its checkpoint has it."""
    press(page, button)
    expect(page.get_by_text(f"Finished after {steps} steps")).to_be_visible()
    with zipfile.ZipFile(io.BytesIO(downloaded(page, "Download"))) as checkpoint:
        records = (json.loads(checkpoint.read(name)) for name in checkpoint.namelist() if name.endswith(".json"))
        return next(filter(None, map(history_in, records)))


def history_in(record):
    if isinstance(record, dict):
        return record.get("history") or next(filter(None, map(history_in, record.values())), None)


def table(page, name):
    return page.get_by_role("group", name=name, exact=True).locator("tbody tr")


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"{server}/?{SMALL}")
    return page


@pytest.fixture(scope="module")
def histories(page):
    """The first run is taken further. The second has another rate."""
    train(page, 20)
    first = train(page, 30, "Keep going")
    page.get_by_text("Advanced settings for the next run").click()
    page.get_by_label("Learning rate").fill("0.005")
    page.get_by_label("Weights that may change").fill("blocks.* embedding*")
    second = train(page, 20)
    show(page, "compare")
    page.get_by_label("Name of run 1").fill(NAME)
    return {NAME: first, "Run 2": second}


def test_runs_are_listed_with_what_differs_and_a_name_stays_text(page, histories):
    expect(table(page, "Runs")).to_have_count(2)
    differences = [r"Steps\s*30\s*20", r"Learning rate\s*0.025\s*0.005", r"Weights that may change\s*–\s*blocks"]
    expect(table(page, "What differs")).to_have_text([re.compile(row) for row in differences])
    expect(page.get_by_role("columnheader", name=NAME)).to_be_visible()
    expect(page.locator("main img")).to_have_count(0)


def test_the_csv_holds_each_step_of_each_run_and_no_formula(page, histories):
    rows = list(csv.DictReader(io.StringIO(downloaded(page, "Download CSV").decode("utf-8-sig"))))
    assert len(rows) == 50
    for name, history in zip([f"'{NAME}", "Run 2"], histories.values(), strict=True):
        own = [row for row in rows if row["run"] == name]
        np.testing.assert_allclose([float(row["loss"]) for row in own], history["losses"], atol=2e-5)
        scores = [(int(row["step"]), float(row["validation_loss"])) for row in own if row["validation_loss"]]
        np.testing.assert_allclose(scores, history["validation"], atol=2e-5)
        for step, seconds in history["clock"]:
            assert float(own[step - 1]["seconds"]) == pytest.approx(seconds, abs=1e-4)


COUNT_COLOURS = """async (bytes) => {
  const picture = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
  const pen = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
  pen.drawImage(picture, 0, 0);
  const pixels = new Uint32Array(pen.getImageData(0, 0, picture.width, picture.height * 0.7).data.buffer);
  return [1, 2, 3].map((n) => {
    pen.fillStyle = getComputedStyle(document.body).getPropertyValue(`--series-${n}`);
    pen.fillRect(0, 0, 1, 1);
    const [colour] = new Uint32Array(pen.getImageData(0, 0, 1, 1).data.buffer);
    return pixels.filter((pixel) => pixel === colour).length > 100;
  });
}"""


def test_the_png_draws_the_ticked_runs_by_step_or_by_seconds(page, histories):
    by_step = downloaded(page, "Download PNG")
    assert by_step.startswith(b"\x89PNG")
    assert page.evaluate(COUNT_COLOURS, list(by_step)) == [True, True, False]
    drawing = "document.querySelector('.chart canvas').toDataURL()"
    before = page.evaluate(drawing)
    page.get_by_label("Across").select_option("Seconds")
    expect(page.locator(".axis")).to_have_text("Seconds")
    page.get_by_label("Draw Run 2").press("Space")
    expect(page.get_by_text("Tick two runs")).to_be_visible()
    assert page.evaluate(COUNT_COLOURS, list(downloaded(page, "Download PNG"))) == [True, False, False]
    assert page.evaluate(drawing) != before


def test_energy_is_the_stated_power_times_the_time(page, histories):
    page.get_by_label("Power of this computer").fill("360")
    show(page, "train")
    expect(page.get_by_test_id("energy")).to_contain_text("draws 360 W")
    watt_hours = float(re.search(r"([\d.e-]+) Wh", page.get_by_test_id("energy").inner_text())[1])
    assert watt_hours == pytest.approx(histories["Run 2"]["clock"][-1][1] / 10, rel=0.01, abs=1e-4)


def test_a_copied_link_repeats_the_run_in_a_later_visit_beside_the_kept_runs(page, histories):
    press(page, "Copy the link")
    expect(page.get_by_text("Copied.")).to_be_visible()
    address = page.evaluate("navigator.clipboard.readText()")
    changed = {"seed": "0", "learning_rate": "0.005", "trainable": "blocks.*,embedding*"}
    assert dict(parse_qsl(urlsplit(address).query)) == dict(parse_qsl(SMALL.split("&backend")[0])) | changed
    page.goto(f"{address}&backend=numpy")
    assert train(page, 20)["losses"] == histories["Run 2"]["losses"]
    show(page, "compare")
    expect(table(page, "Runs")).to_have_count(3)
    expect(page.get_by_label("Name of run 1")).to_have_value(NAME)
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete Run 3")
    show(page, "train")
    expect(page.get_by_test_id("step")).to_be_visible()
    show(page, "compare")
    expect(table(page, "Runs")).to_have_count(2)


def test_a_link_sets_the_page_up_and_a_run_shows_its_time_left(page, server, histories):
    address = "?dataset=names&preset=mini&steps=100000&seed=1"
    page.goto(f"{server}/{address}&backend=numpy")
    press(page, "Train")
    expect(page.get_by_text(re.compile(r"about \d.* left"))).to_be_visible()
    assert settings(page.get_by_label("Link to these settings").input_value()) == settings(address)
    show(page, "compare")
    expect(page.get_by_role("button", name="Delete Run 3")).to_be_disabled()
    expect(page.get_by_text("different texts or tokens")).to_be_visible()
    show(page, "train")
    press(page, "Stop")


def test_runs_last_for_the_visit_where_storage_is_refused(new_page, server):
    page = new_page()
    page.add_init_script("""for (const name of ["indexedDB", "localStorage", "sessionStorage", "BroadcastChannel"])
        Object.defineProperty(window, name, { get() { throw new DOMException("No.", "SecurityError") } })""")
    page.goto(f"{server}/?{SMALL}")
    train(page, 20)
    show(page, "compare")
    expect(page.get_by_text("does not let the page store anything")).to_be_visible()
    expect(table(page, "Runs")).to_have_count(1)
    page.close()
