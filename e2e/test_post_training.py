"""Picking answers and writing a reward, on the ready model Helper with no GPU. The tests share one page, in order."""

import json
import re

import pytest
from playwright.sync_api import expect

from chalklm.models.code import original_source
from e2e.classroom import choose_file
from e2e.driving import downloaded, field, my_model, press, show, train, unfold, wait_for_save

FAILING = "def reward(question, answer):\n    words = answer.split()\n    return words[99]\n"
SHORT = "def reward(question, answer):\n    return -1 - len(answer)\n"


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page()
    page.goto(f"{server}/?backend=wasm#models")
    press(page, "Talk to Helper")
    expect(page.get_by_label("Message")).to_be_visible()
    return page


def write(page, file, source):
    page.get_by_role("textbox", name=file).press("ControlOrMeta+a")
    page.keyboard.insert_text(source)


def test_picks_are_learnt_and_kept(page):
    show(page, "tune/dpo")
    expect(page.get_by_text("There are no picks yet")).to_be_visible()
    press(page, "Ask")
    pair = page.get_by_role("group", name="Which is better?")
    for count in (1, 2):
        expect(pair).to_have_attribute("aria-busy", "false")
        pair.get_by_role("button").nth(count - 1).click()
        expect(page.get_by_text(f"Your picks: {count}")).to_be_visible()
    field(page, "Steps").fill("3")
    train(page, 3, "Fine-tune")
    expect(page.get_by_test_id("figure")).to_have_text([re.compile("^chosen"), re.compile("^rejected")])
    expect(page.get_by_test_id("sample")).to_contain_text("› Tell me about the sea")
    page.reload()
    expect(page.get_by_text("is back, as it was saved at step 3")).to_be_visible()
    field(page, "Steps").fill("4")
    train(page, 4, "Keep going")
    unfold(page, "Your picks: 2")
    rows = [json.loads(line) for line in downloaded(page, "Save as a file").splitlines()]
    assert [list(row) for row in rows] == [["prompt", "chosen", "rejected"]] * 2
    press(page, "Remove pick 1")
    press(page, "Keep going")
    expect(page.get_by_text("The picks have changed")).to_be_visible()


def test_a_rewards_mistake_is_shown_at_its_line(page):
    page.get_by_role("link", name="Reward it").click()
    write(page, "reward.py", FAILING)
    field(page, "Steps").fill("3")
    press(page, "Fine-tune")
    expect(page.get_by_test_id("code-error")).to_contain_text("Line 3 IndexError")
    expect(page.get_by_test_id("code-error")).to_contain_text("The question was 'Tell me about the")
    write(page, "reward.py", SHORT)
    expect(page.get_by_test_id("code-error")).to_be_hidden()


def test_an_edited_reward_and_loop_run_and_come_back_after_a_reload(page):
    unfold(page, "The loop that runs: reinforce.py")
    write(page, "reinforce.py", original_source("reinforce").replace("**figures}", '"step": i, **figures}'))
    train(page, 3, "Fine-tune")
    expect(page.get_by_test_id("reward")).to_have_text(re.compile(r"^[-−]\d"))
    expect(page.get_by_test_id("divergence")).to_have_text(re.compile(r"^\d"))
    expect(page.get_by_test_id("sample")).to_contain_text(re.compile(r"› Tell me about the \w+\s+\[-\d+\] "))
    wait_for_save(page, lambda entry: entry["name"] == "helper tuned tuned" and entry["edited"])
    page.reload()
    expect(page.get_by_text("is back, as it was saved at step 3")).to_be_visible()
    expect(page.get_by_role("textbox", name="reward.py")).to_contain_text("return -1 - len(answer)")
    field(page, "Steps").fill("5")
    train(page, 5, "Keep going")
    expect(page.get_by_test_id("figure")).to_have_text(re.compile(r"^step 4"))
    field(page, "Start from an example").select_option("sea_careless")
    press(page, "Keep going")
    expect(page.get_by_text("other Python than the editor holds")).to_be_visible()
    press(page, "Go on as it began")
    expect(page.locator(".run-status")).to_contain_text("Finished after 8 steps")
    expect(page.get_by_role("textbox", name="reward.py")).to_contain_text("return -1 - len(answer)")


def test_the_result_talks_and_compares(page):
    page.get_by_role("link", name="Compare before and after").click()
    page.get_by_label("Message").fill("Hello")
    press(page, "Send")
    expect(page.get_by_test_id("before")).to_be_attached()
    expect(page.get_by_role("log")).to_have_attribute("aria-busy", "false")
    show(page, "compare")
    expect(page.get_by_role("row", name=re.compile("^Method"))).to_contain_text("reinforce")
    expect(page.get_by_text("its loss does not say how good the model is")).to_be_visible()
    expect(my_model(page, "helper tuned tuned")).to_be_visible()


def test_it_is_undone_after_a_reload_and_its_file_brings_its_reward_back(page):
    show(page, "train")
    expect(page.get_by_test_id("reward")).to_have_text(re.compile(r"^[-−]\d"))
    saved = downloaded(page, "Download")
    show(page, "tune/reinforce")
    press(page, "Undo the fine-tuning")
    expect(page.get_by_text("helper tuned is in hand again")).to_be_visible()
    field(page, "Start from an example").select_option("sea_careless")
    show(page, "train")
    choose_file(page, "Open a checkpoint", "short.zip", saved)
    press(page, "Run this code")
    expect(page.get_by_text("Opened helper tuned tuned")).to_be_visible()
    show(page, "tune/reinforce")
    expect(page.get_by_role("textbox", name="reward.py")).to_contain_text("return -1 - len(answer)")
