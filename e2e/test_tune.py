"""Steering a run, fine-tuning and talking, on the page. The tests share one page and its model, in order."""

import json
import re

import pytest
from playwright.sync_api import expect

SMALL = "dataset=rhyme&preset=tiny&width=32&context=16&layers=1&batch=2&steps=20&rate=0.02&backend=numpy"
ANSWERS = {"cat?": "Miaow <b>", "rat?": "Eek"}


def visit(page, view):
    page.get_by_role("banner").get_by_role("link", name=view).click()


def button(where, name):
    return where.get_by_role("button", name=name, exact=True)


def field(where, label):
    return where.get_by_label(label, exact=True)


def written(page, action="Generate"):
    expect(page.get_by_role("log")).to_have_attribute("aria-busy", "false")
    expect(button(page, action)).to_be_visible()
    return page.get_by_test_id("completion").last.text_content()


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page()
    page.goto(f"{server}/?{SMALL}")
    return page


def test_a_run_is_planned_measured_and_taken_further(page):
    page.get_by_text("Advanced settings for the next run").click()
    field(page, "Micro-batches").fill("3")
    expect(page.get_by_text("cannot be cut into 3 equal micro-batches")).to_be_visible()
    field(page, "Micro-batches").fill("2")
    expect(page.get_by_test_id("estimate")).to_contain_text("Micro-batches: 2")
    field(page, "Keep the best weights").check()
    button(page, "Train").click()
    expect(page.get_by_text("Finished after 20 steps")).to_be_visible()

    page.get_by_text("More measures and controls").click()
    for name in "perplexity", "accuracy", "bits", "rateNow", "gradientNorm", "speed", "memory":
        expect(page.get_by_test_id(name)).to_have_text(re.compile(r"^\d"))
    assert page.get_by_test_id("memory").inner_text() in page.get_by_test_id("estimate").inner_text()
    field(page, "Further steps").fill("10")
    button(page, "Go on").click()
    expect(page.get_by_text("Finished after 30 steps")).to_be_visible()
    button(page, "Measure weights and gradients").click()
    expect(page.get_by_role("rowheader", name="blocks.0.mlp.up.weight")).to_have_count(2)
    button(page, "Use the best weights").click()
    expect(page.get_by_text("now has its weights from step 30")).to_be_visible()


def test_a_run_changes_rate_pauses_resumes_and_is_thrown_away(page):
    field(page, "Steps").fill("100000")
    button(page, "Train").click()
    expect(page.get_by_test_id("rateNow")).to_have_text("0.0200")
    field(page, "Peak learning rate").fill("0.005")
    button(page, "Change the learning rate").click()
    expect(page.get_by_test_id("rateNow")).to_have_text("0.00500")
    button(page, "Stop").click()
    expect(page.get_by_text("Stopped at step")).to_be_visible()
    stopped = page.get_by_test_id("step").inner_text()
    button(page, "Keep going").click()
    expect(page.get_by_test_id("step")).not_to_have_text(stopped)
    button(page, "Stop").click()
    button(page, "Throw this run away").click()
    expect(page.get_by_text("Finished after 30 steps")).to_be_visible()


def test_single_steps_stop_and_retry(page):
    visit(page, "Talk")
    field(page, "Prompt").fill("the ")
    page.get_by_text("Advanced settings").click()
    field(page, "Seed").fill("3")
    field(page, "Temperature").fill("2")
    field(page, "Length").fill("20")
    button(page, "Generate").click()
    whole = written(page)
    assert len(whole) == 20
    button(page, "Try again").click()
    assert written(page) != whole

    button(page, "Wipe the board").click()
    for count in 1, 2, 3:
        button(page, "One token").click()
        assert written(page) == whole[:count]
    field(page, "Length").fill("17")
    button(page, "Write more").click()
    assert written(page) == whole
    page.get_by_text("How sure was it of each token?").click()
    field(page, "Which token").fill("2")
    expect(page.get_by_test_id("token")).to_have_text(whole[1].replace(" ", "·").replace("\n", "↵"))
    expect(page.get_by_test_id("draw")).to_have_text(re.compile(r"^0\.\d+$"))
    page.get_by_text("How sure was it of each token?").click()

    field(page, "Length").fill("100000")
    button(page, "Generate").click()
    expect(page.get_by_test_id("completion")).to_have_text(re.compile(r".{20}", re.DOTALL))
    button(page, "Stop").click()
    assert written(page).startswith(whole)
    field(page, "Length").fill("20")
    field(page, "Temperature").fill("0")


def test_a_prompt_may_hold_characters_that_the_model_has_never_seen(page):
    texts = []
    for prompt in "The c😎at!", "the cat":
        field(page, "Prompt").fill(prompt)
        expect(page.get_by_test_id("respelt").locator("code")).to_have_text(["T → t", "!", "😎"] * (not texts))
        button(page, "Generate").click()
        texts.append(written(page))
    assert texts[0] == texts[1] != ""
    field(page, "Prompt").fill("the ")


def test_beams_and_embeddings(page):
    page.get_by_text("What is the likeliest way to go on?").click()
    field(page, "Tokens ahead").fill("1")
    button(page, "Search").click()
    expect(page.get_by_test_id("beam")).to_have_count(4)
    words = [text.split() for text in page.get_by_test_id("beam").all_text_contents()]
    assert max(map(len, words)) == 1 and len(words[0][0]) > 1
    page.get_by_text("Which sentences does it find alike?").click()
    field(page, "Sentences").fill("the cat\na rat\nthe cat")
    button(page, "Compare them").click()
    cosines = page.get_by_role("row", name="1. the cat").get_by_role("cell")
    expect(cosines).to_have_text(["1.00", re.compile(r"0\.\d\d"), "1.00"])


def test_a_model_learns_written_conversations_and_answers_them(page):
    visit(page, "Fine-tune")
    button(page, "Remove conversation 3").click()
    for number, (question, answer) in enumerate(ANSWERS.items(), 1):
        conversation = page.get_by_role("group", name=f"Conversation {number}")
        conversation.get_by_role("textbox", name="You").fill(question)
        conversation.get_by_role("textbox", name="Model").fill(answer)
    with page.expect_download() as download:
        button(page, "Save as a file").click()
    assert json.loads(download.value.path().read_text().splitlines()[1])["messages"][1]["content"] == "Eek"
    expect(page.get_by_text("never seen these characters: < > ? E M b i k w")).to_be_visible()
    field(page, "Steps").fill("120")
    page.get_by_text("Advanced settings").click()
    field(page, "Batch").fill("3")
    button(page, "Fine-tune").click()
    expect(page.get_by_text("Finished after 120 steps")).to_be_visible()
    expect(page.get_by_test_id("sample")).to_contain_text("› rat?")

    page.get_by_role("link", name="Compare before and after").click()
    for question, answer in ANSWERS.items():
        field(page, "Message").fill(question)
        field(page, "Message").press("Enter")
        assert written(page, "Send") == answer
        assert len(page.get_by_test_id("before").text_content()) == 20
        button(page, "Wipe the board").click()
    page.get_by_text("Advanced settings").click()
    field(page, "Top-p").fill("5")
    field(page, "Message").fill("hen?")
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_be_visible()
    expect(field(page, "Message")).to_have_value("hen?")
    field(page, "Top-p").fill("")


def test_adapters_are_saved_opened_renamed_merged_and_deleted(page):
    visit(page, "Fine-tune")
    tuned, second = (page.get_by_role("group", name=name, exact=True) for name in ("tuned", "tuned 2"))
    with page.expect_download() as download:
        button(tuned, "Save alone").click()
    field(page, "Open an adapter").set_input_files(download.value.path())
    button(second, "Detach").click()
    expect(page.get_by_text("In use")).to_have_count(0)
    button(second, "Rename").click()
    field(second, "New name").fill("<i>pets</i>")
    field(second, "New name").press("Enter")
    for row, action in (tuned, "Delete"), (page.get_by_role("group", name="<i>pets</i>"), "Merge"):
        button(row, action).click()
        expect(row).to_contain_text("for good?")
        button(row, action).click()
        expect(row).to_have_count(0)

    visit(page, "Talk")
    field(page, "Message").fill("rat?")
    button(page, "Send").click()
    assert written(page, "Send") == "Eek"
    visit(page, "Fine-tune")
    button(page, "Undo the fine-tuning").click()
    visit(page, "Train")
    expect(page.get_by_text("Finished after 30 steps")).to_be_visible()


def test_a_model_that_ends_at_once_says_so(page):
    """Last, since it replaces the model."""
    visit(page, "Data")
    words = {"name": "words.jsonl", "mimeType": "text/plain", "buffer": b'{"text": "hen"}\n' * 200}
    page.get_by_label("Drop files here").set_input_files(words)
    visit(page, "Train")
    field(page, "Steps").fill("40")
    button(page, "Train").click()
    expect(page.get_by_text("Finished after 40 steps")).to_be_visible()
    visit(page, "Talk")
    for prompt, rest in ("h", "en"), ("hen", ""):
        field(page, "Prompt").fill(prompt)
        button(page, "Generate").click()
        assert written(page) == rest
        expect(page.get_by_text("chose to end here")).to_have_count(0 if rest else 1)
