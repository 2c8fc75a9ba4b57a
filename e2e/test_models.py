"""The model library, in one page. Hugging Face is played by files of our own."""

import re
import zipfile

import numpy as np
import pytest
from gguf import GGUFReader
from playwright.sync_api import expect

import chalklm
from tests.foreign.checkpoints import save
from tests.foreign.samples import changed, last_logits, peer_files, referring, save_gpt2, website, zipped

PEER = peer_files()


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page()
    page.goto(f"{server}/?backend=numpy&dataset=rhyme#models")
    return page


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "little-gpt2"
    return folder, *save_gpt2(folder)


def choose(page, content, name="model.zip"):
    file = {"name": name, "mimeType": "application/zip", "buffer": content}
    page.get_by_label("Choose or drop a model's files").set_input_files(file)


def fetch(page, address):
    page.get_by_label("Address or Hugging Face repository").fill(address)
    page.get_by_role("button", name="Fetch and open").click()


def holds(page, name):
    expect(page.get_by_role("heading", name=re.compile(rf"Take “{name}( \d)?” to another tool"))).to_be_visible()


def export(page, tool, path):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Export for {tool}").click()
    download.value.save_as(path)
    return path


def test_a_ready_model_answers_at_once(page):
    page.get_by_role("button", name="Talk to Helper").click()
    page.get_by_label("Message").fill("What is 27 + 15?")
    page.get_by_label("Temperature").fill("0")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_test_id("completion")).to_have_text("27 + 15 = 42")
    page.get_by_role("link", name="Library").click()
    holds(page, "helper")
    expect(page.get_by_role("button", name="Export for @genai-fi/nanogpt")).to_be_disabled()
    expect(page.get_by_text("choose the recipe “Classic v2 (ReLU², AdamW)” and characters")).to_be_visible()
    expect(page.get_by_text("embedding_norm is True")).to_be_hidden()
    page.get_by_text("What differs").last.click()
    expect(page.get_by_text("embedding_norm is True")).to_be_visible()


def test_a_peer_file_opens_and_leaves_again_and_a_bad_one_changes_nothing(page, tmp_path):
    choose(page, zipped(PEER))
    holds(page, "visitor")
    choose(page, zipped(PEER)[:-50], "cut.zip")
    expect(page.get_by_role("alert")).to_contain_text("cut.zip is not a zip file, or was cut short")
    with zipfile.ZipFile(export(page, "@genai-fi/nanogpt", tmp_path / "out.zip")) as archive:
        assert archive.read("model.safetensors") == PEER["model.safetensors"]


def test_a_peer_file_trains_on_with_the_text_in_the_page(page):
    page.get_by_role("link", name="Train").click()
    page.get_by_role("button", name="Keep going").click()
    expect(page.get_by_test_id("step")).to_have_text("300")
    expect(page.get_by_role("button", name="Keep going")).to_be_visible()
    page.get_by_role("link", name="Library").click()
    holds(page, "visitor")


def test_a_warning_lasts_as_long_as_its_model(page):
    gains = {name: np.ones(16, np.float32) for name in ("block_0_rms1", "block_0_rms2", "final_rms_norm")}
    learned = changed(PEER, "config.json", model_type="GenAI_NanoGPT_v1", useRope=False)
    choose(page, zipped(changed(learned, "model.safetensors", **gains)))
    expect(page.get_by_text("is missing its position table")).to_be_visible()
    choose(page, zipped(PEER))
    expect(page.get_by_text("is missing its position table")).to_be_hidden()


def test_a_reference_waits_for_consent_and_failed_downloads_are_named(page):
    pages = {"/base.zip": zipped(PEER), "/cut.zip": (b"PK", 1000), "/huge.zip": (b"PK", 1 << 40), "/down.zip": 503}
    with website(pages) as (site, asked):
        pages["/changes.zip"] = zipped(referring(PEER, f"{site}/base.zip"))
        fetch(page, f"{site}/changes.zip")
        expect(page.get_by_text(f"only changes to the model at {site}/base.zip")).to_be_visible()
        assert asked == ["/changes.zip"]
        page.get_by_role("button", name="Fetch it").click()
        holds(page, "changes")
        causes = {"cut": "cut.zip failed", "huge": "larger than the limit", "down": "status 503", "none": "no model at"}
        for name, cause in causes.items():
            fetch(page, f"{site}/{name}.zip")
            expect(page.get_by_role("alert")).to_contain_text(cause)
    holds(page, "changes")


def test_a_gpt2_folder_opens_and_its_export_loads_in_transformers(page, gpt2, tmp_path):
    from transformers import AutoModelForCausalLM

    folder, theirs, _ = gpt2
    page.get_by_label("Choose a folder").set_input_files(folder)
    holds(page, "little-gpt2")
    with zipfile.ZipFile(export(page, "transformers", tmp_path / "out.zip")) as archive:
        archive.extractall(tmp_path / "out")
    again = AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    np.testing.assert_array_equal(last_logits(again, [5, 300, 7]), last_logits(theirs, [5, 300, 7]))
    assert chalklm.load(tmp_path / "out.zip", backend="numpy").weights().keys() >= {"positions"}


def test_a_llama_leaves_for_ollama_and_its_adapter_goes_to_peft_and_back(page, tmp_path):
    ours, _ = save(tmp_path / "m.zip", "llama", "llama-bpe", "conversations", adapter=True)
    page.get_by_role("link", name="Library").click()
    choose(page, (tmp_path / "m.zip").read_bytes())
    holds(page, "model")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the Modelfile").click()
    name = download.value.suggested_filename.removesuffix(".Modelfile")
    ours.export(tmp_path / f"{name}.gguf", "gguf")
    assert download.value.path().read_bytes() == (tmp_path / f"{name}.Modelfile").read_bytes()
    found, wanted = (GGUFReader(x) for x in (export(page, "Ollama", tmp_path / "page"), tmp_path / f"{name}.gguf"))
    for tensor, twin in zip(found.tensors, wanted.tensors, strict=True):
        np.testing.assert_allclose(tensor.data, twin.data, atol=1e-6)
    with zipfile.ZipFile(export(page, "peft", tmp_path / "out.zip")) as archive:
        archive.extractall(tmp_path / "out")
    page.get_by_role("link", name="Fine-tune").first.click()
    page.get_by_label("Open an adapter").set_input_files(tmp_path / "out" / "adapter_config.json")
    expect(page.get_by_role("alert").last).to_contain_text("Choose both together")
    page.get_by_label("Open an adapter").set_input_files(sorted((tmp_path / "out").glob("adapter_*")))
    expect(page.get_by_role("group", name="peft").get_by_role("button", name="Detach")).to_be_visible()
    page.get_by_role("link", name="Library").click()


def test_a_repository_shows_progress_and_is_kept_for_the_next_visit(page, gpt2, server):
    held, asked = [], []

    def answer(route):
        asked.append(name := route.request.url.removeprefix("https://huggingface.co/school/far-gpt2/resolve/main/"))
        if name == "model.safetensors" and not held:
            return held.append(route)
        found = {"path": gpt2[0] / name} if (gpt2[0] / name).exists() else {"status": 404}
        route.fulfill(**found, headers={"Access-Control-Allow-Origin": "*"})

    page.route("https://huggingface.co/**", answer)
    with page.expect_request("**/model.safetensors"):
        fetch(page, "school/far-gpt2")
    expect(page.get_by_role("progressbar", name="Downloading far-gpt2")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("progressbar", name="Downloading far-gpt2")).to_be_hidden()
    fetch(page, "school/far-gpt2")
    expect(page.get_by_role("button", name="Remove far-gpt2")).to_be_visible()
    assert asked.count("config.json") == asked.count("model.safetensors") == 2
    asked.clear()

    page.goto(f"{server}/?backend=numpy&model=school/far-gpt2#models")
    page.get_by_role("button", name="Fetch it").click()
    expect(page.get_by_text("Opened far-gpt2.")).to_be_visible()
    assert not asked
    page.get_by_role("button", name="Remove far-gpt2").click()
    expect(page.get_by_text("Kept in this browser", exact=True)).to_be_hidden()
