"""PyTorch's spelling in the page: one of our notebooks, and an nn.Module as the editor's model file."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from e2e.cells import outputs, run_all, run_cell
from e2e.driving import downloaded, press, run_in_hand, show, train
from e2e.looking import photograph
from tests.notebook.course import losses, verdicts

SMALL = "dataset=rhyme&preset=tiny&width=16&heads=2&context=16&layers=2&batch=4&seed=1&steps=30&backend=wasm"


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page()
    page.goto(f"{server}/?{SMALL}&example=pytorch#notebook")
    return page


def test_the_first_notebook_runs_as_it_is(page):
    page.get_by_role("link", name="Counting bigrams").click()
    expect(page.get_by_role("heading", name="Counting bigrams")).to_be_visible()
    shown = "\n".join(run_all(page))
    counted, learnt = losses(shown)
    assert verdicts(shown) == ["waiting"] * 3 and 2 < counted < 2.6 and abs(learnt - counted) < 0.05
    expect(outputs(page).get_by_role("img")).to_have_count(2)
    photograph(page, "notebook-bigrams")


def test_an_nn_module_trains_talks_and_is_looked_into(page):
    show(page, "code")
    train(page, 30)
    assert b"nn.Module" in run_in_hand(page)["files"]["model.py"]
    page.reload()
    expect(page.get_by_text("is back, as it was saved at step 30")).to_be_visible()
    show(page, "talk")
    press(page, "Generate")
    expect(page.get_by_test_id("completion").last).to_contain_text("at")
    show(page, "inside")
    expect(page.get_by_role("main")).to_contain_text("Layer 2")
    photograph(page, "inside-pytorch")
    show(page, "notebook")
    assert run_cell(page, "weights['blocks.1.attention.qkv.weight'].shape") == "(48, 16)"


def test_the_original_model_downloads_as_pytorch(page):
    show(page, "code")
    press(page, "Back to the original")
    train(page, 30)
    show(page, "models")
    expect(page.get_by_text("runs on one GPU")).to_be_visible()
    names = zipfile.ZipFile(io.BytesIO(downloaded(page, "Export for PyTorch"))).namelist()
    assert {"model.py", "train.py", "model.safetensors", "tokenizer.json"} <= set(names)
