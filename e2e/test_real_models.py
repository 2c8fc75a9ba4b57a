"""A large chat model in the page, from its download to its fine-tuning and back. The tests share one page, in order.

The model is random, and just too large to be saved whole. A local server plays Hugging Face.
"""

import re
import threading

import pytest
from playwright.sync_api import expect

import chalklm
from e2e.driving import field, my_model, press, show, unfold, wait_for_save
from tests.foreign.llamas import save_llama
from tests.foreign.samples import breaking, pages_of, website

AT = "/school/big/resolve/main"
WEIGHTS = f"{AT}/model.safetensors"
SHAPE = {"hidden_size": 256, "num_hidden_layers": 2, "intermediate_size": 13_000, "dtype": "bfloat16", "spread": 0.05}


def stand_in_for_the_hub(page, site):
    """It sends the browser on to another host, as Hugging Face does."""

    def send_on(route):
        there = route.request.url.replace("https://huggingface.co", site)
        route.fulfill(status=302, headers={"Location": there, "Access-Control-Allow-Origin": "*"})

    page.route("https://huggingface.co/**", send_on)


def answer_to(page, question, tokens):
    show(page, "talk")
    field(page, "Message").fill(question)
    unfold(page, "Advanced settings")
    field(page, "Temperature").fill("0")
    field(page, "Length").fill(str(tokens))
    press(page, "Send")
    return page.get_by_test_id("completion").last


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "big"
    save_llama(folder, **SHAPE)
    return folder


@pytest.fixture(scope="module")
def hub(folder):
    with website(pages := pages_of(folder, AT)) as (site, asked):
        yield site, pages, asked


@pytest.fixture(scope="module")
def page(new_page, server, hub):
    page = new_page()
    stand_in_for_the_hub(page, hub[0])
    page.goto(f"{server}/?backend=wasm&dataset=rhyme#models")
    return page


def fetch(page, address):
    show(page, "models")
    field(page, "Address or Hugging Face repository").fill(address)
    press(page, "Fetch and open")


def said_by(model):
    return model.chat("the cat?", max_tokens=6, temperature=0)


def test_a_download_says_that_it_fits_and_goes_on_after_a_break_and_a_reload(page, hub, folder):
    pages, content, starts, gate = hub[1], hub[1][WEIGHTS], [], threading.Event()
    pages[WEIGHTS] = breaking(content, [None, 20_000_000, 0], starts, gate)
    field(page, "Weights of a model from Hugging Face").select_option("8")
    fetch(page, "school/big")
    expect(page.get_by_text(re.compile(r"It will fit: it takes about 2\d\.\d MB"))).to_be_visible()
    expect(page.get_by_text(re.compile(r"^20(\.0)? MB of 4"))).to_be_visible()
    gate.set()
    expect(page.get_by_role("alert")).to_contain_text("model.safetensors failed")
    page.reload()
    fetch(page, "school/big")
    expect(page.get_by_text("Opened big.")).to_be_visible()
    assert starts == [0, 0, starts[2], 0, starts[2]]  # its head is fetched first each time
    assert starts[2] >= 8 << 20
    expect(answer_to(page, "the cat?", 6)).to_have_text(said_by(chalklm.load(folder, backend="numpy", bits=8)))


def test_what_cannot_be_opened_is_named_and_the_model_in_hand_stays(page, hub):
    pages = hub[1]
    small = {path: content for path, content in pages.items() if path != WEIGHTS}
    for name in "pickled", "cut":
        pages |= {path.replace("big", name): content for path, content in small.items()}
    pages["/school/gated/resolve/main/config.json"] = "401 GatedRepo"
    pages["/school/pickled/resolve/main/pytorch_model.bin"] = b"PK"
    pages["/school/cut/resolve/main/model.safetensors"] = breaking(b"\xff" * 3_000_000, [], starts := [])
    for name, cause in {"gated": "is gated", "pickled": "only as pytorch_model.bin", "cut": "is damaged"}.items():
        fetch(page, f"school/{name}")
        expect(page.get_by_role("alert")).to_contain_text(cause)
    assert len(starts) == 1
    expect(my_model(page, "big")).to_contain_text("In hand")


def test_it_is_looked_into_and_its_file_is_shown(page):
    show(page, "inside")
    expect(page.get_by_text("Layer 2").first).to_be_visible()
    show(page, "code")
    press(page, "Show that file")
    expect(field(page, "The model's Python")).to_contain_text("A Llama:")
    press(page, "Back to the original")


def test_its_fine_tuning_is_stored_small_and_comes_back_with_no_download(page, hub, tmp_path):
    show(page, "tune")
    field(page, "Steps").fill("2")
    unfold(page, "Advanced settings")
    field(page, "Batch").fill("1")
    press(page, "Fine-tune")
    expect(page.get_by_text("Finished after 2 steps")).to_be_visible()
    entry = wait_for_save(page, lambda entry: entry["step"] == 2)
    assert entry["bytes"] < 10_000_000
    hub[2].clear()
    page.reload()
    expect(page.get_by_text("is back, as it was saved at step 2")).to_be_visible()
    my_model(page, "big").get_by_role("button", name="Open").click()
    expect(my_model(page, "big")).to_contain_text("In hand")
    with page.expect_download() as download:
        my_model(page, entry["name"]).get_by_role("button", name="Download").click()
    download.value.save_as(tmp_path / "tuned.zip")
    tuned = chalklm.load(tmp_path / "tuned.zip", backend="numpy")
    assert list(tuned.adapters) == ["tuned"]
    expect(answer_to(page, "the cat?", 6)).to_have_text(said_by(tuned))
    assert not hub[2]


def test_a_folder_from_this_computer_comes_back_too_until_its_files_are_removed(page, folder):
    show(page, "models")
    field(page, "Weights of a model from Hugging Face").select_option("null")
    page.get_by_label("Choose a folder").set_input_files(folder)
    wait_for_save(page, lambda entry: entry["base"]["address"]["url"].startswith("local:"))
    expect(page.get_by_text("Opened big 2.")).to_be_visible()
    page.reload()
    expect(page.get_by_text("big 2 is back")).to_be_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    removers = page.get_by_role("button", name="Remove big")
    removers.last.click()
    expect(removers).to_have_count(1)
    my_model(page, "big 2").get_by_role("button", name="Open").click()
    expect(page.get_by_role("alert")).to_contain_text("no longer in this browser")
