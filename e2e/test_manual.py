"""The manual as the page's Help, and what its pages say will happen in the browser."""

import re

import pytest
from playwright.sync_api import expect

from e2e.cells import outputs
from e2e.classroom import TEXT, as_file, choose_file
from e2e.driving import field, press, run_in_hand, show, train, unfold
from tests.docs.pages import ROOT, block_for, blocks


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page()
    page.asked = []
    page.context.on("request", lambda request: page.asked.append(request.url))
    page.goto(f"{server}/?dataset=names&preset=mini&steps=20&backend=wasm")
    expect(page.get_by_test_id("backend")).to_have_text("WebAssembly")
    return page


def test_help_loads_when_asked_for_and_searches_under_the_servers_policy(page, server):
    assert not [url for url in page.asked if "/help/" in url]
    press(page, "Dark colours")
    refused = []
    page.context.on("console", lambda message: "Security Policy" in message.text and refused.append(message.text))
    with page.expect_popup() as opening:
        page.get_by_role("link", name="Help", exact=True).click()
    manual = opening.value
    expect(manual.locator("body")).to_have_attribute("data-theme", "dark")
    manual.get_by_placeholder("Search").fill("WhatsApp")
    manual.keyboard.press("Enter")
    manual.locator("#search-results").get_by_role("link", name="Train on your own text").first.click()
    expect(manual.get_by_role("heading", level=1)).to_contain_text("Train on your own text")
    manual.close()
    assert not refused
    assert all(url.startswith(server) for url in page.asked if url.startswith("http"))


def test_the_programmers_file_runs_in_the_notebook_and_as_the_pages_model(page):
    [source] = [block.text for block in blocks(ROOT / "docs" / "tutorials" / "programmer.md") if block.mark == "file"]
    show(page, "notebook")
    field(page, "Open").set_input_files([as_file("tiny.py", source), as_file("book.txt", TEXT)])
    expect(page.get_by_role("region", name="tiny")).to_be_visible()
    expect(page.get_by_text("A cell can now open book.txt.")).to_be_visible()
    press(page, "Run all")
    expect(outputs(page).first).to_contain_text(re.compile(r"step 200: loss 0\."))

    show(page, "code")
    page.locator(".cm-content", has_text="A GPT: it reads tokens").click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text(source)
    expect(page.get_by_text("This is the original.")).to_have_count(0)
    train(page, 20)
    assert "class Tiny" in run_in_hand(page)["files"]["model.py"].decode()
    show(page, "inside/token")
    expect(page.get_by_role("button", name="Layer 1: Attention")).to_be_visible()


def test_the_example_of_a_lesson_can_be_played(page):
    show(page, "learn")
    unfold(page, "For teachers")
    choose_file(page, "Open a lesson file", "pirates.md", block_for(__file__, "markdown"))
    panel = page.get_by_role("complementary", name="Lesson")
    expect(panel).to_contain_text("Pirate names")
    press(panel, "Next")
    press(panel, "Set up the pirates")
    expect(panel).to_contain_text("It is set up.")
    train(page, 300)
    expect(panel.get_by_role("img", name="Done", exact=True)).to_be_visible()


def test_the_example_of_the_harness(harness):
    exec(block_for(__file__, "python"), names := {})
    names["test_the_worker_has_numpy"](harness)
