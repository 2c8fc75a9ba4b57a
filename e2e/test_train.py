"""A newcomer's first visit, on WebGPU. The tests share one page and its model, in order."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from e2e.driving import press, show, step
from e2e.editing import train_gained

SMALL = "dataset=rhyme&preset=tiny&width=16&context=16&layers=1&batch=4&recipe=v2&rate=0.01&seed=1&backend=webgpu"


def visit(page, view):
    page.get_by_role("navigation", name="Main steps").get_by_role("link", name=view).click()


def generate(page, prompt="the "):
    """What the model writes with a fixed seed."""
    visit(page, "Talk")
    page.get_by_label("Prompt", exact=True).fill(prompt)
    if not page.get_by_label("Seed").is_visible():
        page.get_by_text("Advanced settings").click()
    page.get_by_label("Seed").fill("7")
    page.get_by_label("Length").fill("24")
    press(page, "Generate")
    expect(page.get_by_role("button", name="Generate", exact=True)).to_be_enabled()
    return page.get_by_test_id("completion").text_content()


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page()
    page.goto(f"{server}/?{SMALL}&steps=100000")
    return page


@pytest.fixture(scope="module")
def run(page):
    """Presses Train at once, and Stop when the model has learned something. Gives what was seen meanwhile."""
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_test_id("loss")).to_have_text(re.compile(r"\d"))
    first_loss = float(page.get_by_test_id("loss").inner_text())
    page.get_by_test_id("sample").wait_for()
    # The page answers while the worker trains.
    visit(page, "Model")
    expect(page.get_by_label("Width")).to_have_value("16")
    visit(page, "Train")
    expect(page.get_by_test_id("loss")).to_have_text(re.compile(r"^[01]\."))
    press(page, "Stop")
    expect(page.get_by_text("Stopped at step")).to_be_visible()
    return {"first loss": first_loss, "loss": float(page.get_by_test_id("loss").inner_text()), "step": step(page)}


@pytest.fixture(scope="module")
def text(page, run):
    return generate(page)


def test_the_loss_falls_on_webgpu_beside_a_chart_and_a_sample(page, run):
    visit(page, "Train")
    expect(page.get_by_test_id("backend")).to_have_text("WebGPU")
    assert run["loss"] < run["first loss"] - 0.5
    expect(page.get_by_role("img", name=f"in {run['step']} steps").locator("canvas")).to_be_visible()
    expect(page.get_by_test_id("sample")).to_have_text(re.compile("[a-z]"))


def test_an_uploaded_checkpoint_gives_the_same_text_in_a_new_page(page, new_page, server, run, text):
    assert len(text) == 24
    visit(page, "Train")
    with page.expect_response(lambda response: response.request.method == "POST") as upload:
        press(page, "Upload to the server")
    with page.expect_download() as download:
        press(page, "Download")
    stored = httpx.get(f"{server}/api/checkpoints/{upload.value.json()['id']}/file", trust_env=False)
    assert stored.content == download.value.path().read_bytes()

    other = new_page()
    other.goto(f"{server}/{page.get_by_role('link', name='This link opens it').get_attribute('href')}&{SMALL}")
    expect(other.get_by_test_id("step")).to_have_text(str(run["step"]))
    assert generate(other) == text
    other.close()


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def empty_file(page):
    visit(page, "Data")
    page.get_by_label("Drop files here").set_input_files(file("<b>essay.txt", b""))


def short_text(page):
    visit(page, "Data")
    page.get_by_label("Drop files here").set_input_files(file("note.txt", b"Hello there"))
    visit(page, "Train")
    press(page, "Train")


def heads_that_do_not_divide(page):
    visit(page, "Model")
    page.get_by_label("Heads", exact=True).fill("3")
    visit(page, "Train")
    press(page, "Train")


def damaged_checkpoint(page):
    visit(page, "Train")
    page.get_by_label("Open a checkpoint").set_input_files(file("mine.zip", b"PK\x03\x04 and no more"))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (empty_file, "<b>essay.txt is empty"),
        (short_text, "a context of 16 needs more"),
        (heads_that_do_not_divide, "among 3 heads"),
        (damaged_checkpoint, "mine.zip is not a zip file, or was cut short"),
    ],
)
def test_bad_input_gets_a_sentence_and_the_model_survives(page, text, mistake, cause):
    mistake(page)
    alert = page.get_by_role("alert").filter(has_text=cause)
    expect(alert).to_be_visible()
    expect(alert.locator("details")).to_have_count(0)  # which would hold a traceback
    assert generate(page) == text
    expect(page.get_by_role("alert")).to_have_count(0)  # so that is new text, not the last answer left standing


def test_a_stopped_run_goes_on(page, run):
    visit(page, "Train")
    assert step(page) == run["step"]
    press(page, "Keep going")
    press(page, "Go on as it began")  # another text has been chosen since
    expect(page.get_by_test_id("step")).not_to_have_text(str(run["step"]))
    press(page, "Stop")
    expect(page.get_by_text("Stopped at step")).to_be_visible()
    assert step(page) > run["step"]


def test_an_edit_to_the_python_trains_on_webgpu(page, run):
    """Here, because most of its shaders have been compiled. Last, since it replaces the model."""
    visit(page, "Data")
    page.get_by_role("radio", name="rhyme").check()
    visit(page, "Model")
    page.get_by_label("Heads", exact=True).fill("2")
    visit(page, "Train")
    page.get_by_label("Steps", exact=True).fill("30")
    show(page, "code")
    train_gained(page)
    expect(page.get_by_test_id("backend")).to_have_text("WebGPU")
