"""Changing train.py in the page. The tests share one page, in order."""

import pytest
from playwright.sync_api import expect

from bench.paths import ROOT
from e2e.driving import downloaded, field, press, restored_step, run_in_hand, show, step, train
from e2e.editing import GAINED, draft, write

LINK = "dataset=rhyme&preset=mini&width=16&batch=2&steps=10&recipe=v2&backend=wasm"
ORIGINAL = (ROOT / "app/py/chalklm/training/train.py").read_text("utf-8")
YIELD, GRADIENTS = 'yield {"loss": loss}', "        gradients = grad("
DOUBLED = ORIGINAL.replace(YIELD, 'yield {"loss": loss, "<b>twice": 2 * i}')


def tab(page, name):
    show(page, "code")
    page.get_by_role("group", name="Files").get_by_role("button", name=name).click()


def write_loop(page, source):
    tab(page, "train.py")
    page.get_by_role("textbox", name="The training loop's Python").press("ControlOrMeta+a")
    page.keyboard.insert_text(source)


def loop(page):
    tab(page, "train.py")
    return downloaded(page, "Download train.py").decode()


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page()
    page.goto(f"{server}/?{LINK}#code")
    return page


def test_an_edited_loop_trains_draws_its_figure_and_comes_back_after_a_reload(page):
    assert loop(page) == ORIGINAL
    write_loop(page, DOUBLED)
    train(page, 10)
    expect(page.get_by_role("img", name="A chart of <b>twice, which goes from 0 to 18.0.")).to_be_visible()
    page.reload()
    assert restored_step(page) == 10 and loop(page) == DOUBLED
    expect(page.get_by_test_id("figure")).to_contain_text("<b>twice 18.0")
    train(page, 15, "Keep going")
    expect(page.get_by_role("img", name="A chart of <b>twice, which goes from 0 to 28.0.")).to_be_visible()
    assert run_in_hand(page)["files"]["train.py"].decode() == DOUBLED


@pytest.mark.parametrize(
    ("added", "cause"),
    [("loss = loss + nothing", "nothing"), *[("while True: loss = loss + 1", "loop")] * 2],
    ids=["a mistake", "an endless loop", "the same again"],
)
def test_a_mistake_is_shown_at_its_line_in_its_file_and_the_model_stays(page, added, cause):
    write_loop(page, DOUBLED.replace(GRADIENTS, f"        {added}\n{GRADIENTS}") + f"# {page.evaluate('Date.now()')}")
    tab(page, "gpt.py")
    press(page, "Train")
    expect(page.get_by_test_id("code-error")).to_contain_text(cause)
    expect(page.locator(".cm-line:has(.cm-lintRange-error)")).to_contain_text(added)
    expect(page.locator(".run-status")).to_contain_text("Finished after 15 steps")
    expect(page.get_by_text("Python stopped")).to_have_count(0)


def test_a_checkpoint_and_a_link_show_both_files_before_either_runs(page, new_page, server):
    write_loop(page, DOUBLED)
    tab(page, "gpt.py")
    write(page, GAINED)
    train(page, 10)
    press(page, "Link to this code")
    link = field(page, "The link").input_value()
    show(page, "train")
    saved = {"name": "both.zip", "mimeType": "application/zip", "buffer": downloaded(page, "Download")}

    other = new_page()
    other.goto(f"{server}/?{LINK}")
    for agreement in "Run this code", "Use this code":
        if agreement == "Run this code":
            other.get_by_label("Open a checkpoint").set_input_files(saved)
        else:
            for name in "gpt.py", "train.py":
                tab(other, name)
                press(other, "Back to the original")
            show(other, link.partition("#")[2])
        code = other.get_by_role("dialog").get_by_role("textbox")
        expect(code).to_contain_text("A GPT")
        other.locator("dialog .cm-scroller").evaluate("box => box.scrollTo(0, 1e6)")
        expect(code).to_contain_text("<b>twice")
        press(other, agreement)
        expect(
            other.get_by_text("Opened rhyme" if agreement == "Run this code" else "the model, edited")
        ).to_be_visible()
        assert loop(other) == DOUBLED
        tab(other, "gpt.py")
        assert draft(other) == GAINED
    assert step(other) == 0
    other.context.close()


def test_an_example_with_two_files_fills_both_and_compare_names_the_loop(page):
    tab(page, "train.py")
    examples = field(page, "Start from an example")
    expect(examples.get_by_role("option").filter(has_text="_")).to_have_count(0)  # each has a title
    examples.select_option("experts")
    field(page, "Steps").fill("3")
    train(page, 3)
    expect(page.get_by_test_id("figure")).to_contain_text("balanc")
    tab(page, "gpt.py")
    expect(examples).to_have_value("experts")
    expect(examples.get_by_role("option").filter(has_text="_")).to_have_count(0)
    show(page, "compare")
    expect(page.get_by_role("rowheader", name="Loop’s Python")).to_be_visible()
