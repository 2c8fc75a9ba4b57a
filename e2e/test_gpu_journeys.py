"""Fine-tuning, Talk, Look inside and a change of back end, in the page on each GPU back end, with the device lost.

What the page shows is compared with the same work done on NumPy, outside the browser. The tests share a page, in order.
"""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import chalklm
from chalklm.commands import train as commands
from chalklm.data.dataset import ReadOptions
from chalklm.training.tuning import Request
from e2e.driving import (
    downloaded,
    field,
    press,
    restored_step,
    show,
    step,
    stop,
    train,
    unfold,
    wait_for_save,
    wait_past,
)
from e2e.machines import OLD_IPAD, PLAIN_WEBGPU, alter_worker, lose_device

SMALL = "dataset=rhyme&preset=mini&width=8&heads=1&context=8&batch=2&recipe=v2&rate=0.02&seed=1&steps=12"
TITLES = {"webgpu": "WebGPU", "webgl": "WebGL2"}
ENDLESS, RATE, LOST = 1_000_000, 0.0005, "The graphics card stopped answering"


@pytest.fixture(scope="module", params=TITLES)
def backend(request):
    return request.param


@pytest.fixture(scope="module")
def page(new_page, server, backend):
    page = new_page(reduced_motion="reduce")
    alter_worker(page, PLAIN_WEBGPU if backend == "webgpu" else OLD_IPAD)  # which listen for `lose_device`
    page.goto(f"{server}/?{SMALL}&backend={backend}")
    train(page, 12)
    yield page
    page.close()


def in_hand(page, folder):
    show(page, "train")
    (folder / "model.zip").write_bytes(downloaded(page, "Download"))
    return chalklm.load(folder / "model.zip", backend="numpy")


@pytest.fixture(scope="module")
def models(page, backend, tmp_path_factory):
    """Before and after a fine-tuning, in the middle of which the device was lost."""
    base = in_hand(page, tmp_path_factory.mktemp("base"))
    show(page, "tune")
    page.locator("select:has(option[value=chosen])").select_option("chosen")
    field(page, "Steps").fill(str(ENDLESS))
    unfold(page, "Advanced settings")
    field(page, "Learning rate").fill(str(RATE))
    field(page, "Batch").fill("2")
    press(page, "Fine-tune")
    wait_for_save(page, lambda entry: entry["origin"] == "tuned")
    lose_device(page)
    back = restored_step(page, LOST)
    show(page, "train")
    wait_past(page, back + 2)
    stop(page)
    expect(page.get_by_test_id("backend")).to_have_text(TITLES[backend])
    return base, in_hand(page, tmp_path_factory.mktemp("tuned"))


def test_a_fine_tuning_outlives_a_lost_device_and_takes_the_steps_that_numpy_takes(page, models, datasets):
    base, tuned = models
    assert tuned.adapters.attached == "tuned" and len(tuned.history.losses) == step(page)
    base._read([datasets / "rhyme.txt"], None, None, ReadOptions())
    request = Request(changes={"steps": ENDLESS, "learning_rate": RATE, "batch": 2})
    base._wait(commands.finetune(base._session, request, until=step(page), samples=False))
    np.testing.assert_allclose(tuned.history.losses, base.history.losses, atol=1e-3)


def generate(page, length):
    show(page, "talk")
    field(page, "Prompt").fill("the cat ")
    unfold(page, "Advanced settings")
    for name, value in {"Seed": 3, "Temperature": 1, "Length": length}.items():
        field(page, name).fill(str(value))
    press(page, "Generate")


def writes_and_looks_as_numpy_does(page, model):
    generate(page, 20)
    expect(page.get_by_role("log")).to_have_attribute("aria-busy", "false")
    wanted = model.generate("the cat ", seed=3, temperature=1, max_tokens=20)
    assert page.get_by_test_id("completion").last.text_content() == wanted

    show(page, "inside")
    field(page, "Start a text").fill("the r")
    expect(page.get_by_role("listbox", name="Tokens")).to_have_text("the·r")
    expect(page.get_by_test_id("forward-pass")).to_have_attribute("aria-busy", "false")
    odds = np.exp(model.logits("the r")[10:])  # after the special tokens
    bars = page.locator(".probability-bars button > :last-child").all_inner_texts()
    np.testing.assert_allclose(
        [float(bar.strip("% ")) for bar in bars[:4]], 100 * np.sort(odds / odds.sum())[:-5:-1], atol=0.11
    )


def test_the_tuned_model_writes_and_is_seen_inside(page, models):
    writes_and_looks_as_numpy_does(page, models[1])


def test_it_moves_to_the_other_back_end_and_back(page, models, backend):
    for name in sorted(TITLES, key=backend.__eq__):
        show(page, "device")
        page.get_by_label("Back end").select_option(name)
        expect(page.get_by_test_id("backend")).to_have_text(TITLES[name])
        writes_and_looks_as_numpy_does(page, models[1])


def test_a_device_that_is_lost_while_it_writes_loses_no_model(page, models, backend):
    generate(page, 100_000)
    expect(page.get_by_test_id("completion").last).to_have_text(re.compile(r".{25}", re.DOTALL))
    lose_device(page)
    expect(page.get_by_text(re.compile(f"{LOST}.*saved at step {len(models[1].history.losses):,}"))).to_be_visible()
    expect(page.get_by_test_id("backend")).to_have_text(TITLES[backend])
    writes_and_looks_as_numpy_does(page, models[1])
