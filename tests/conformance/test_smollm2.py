"""SmolLM2-135M-Instruct, which these tests download from Hugging Face, against `transformers`."""

import random
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from playwright.sync_api import expect
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

import chalklm
from e2e.browser import Harness
from e2e.driving import press
from e2e.test_real_models import answer_to, stand_in_for_the_hub
from tests.conformance.test_distilgpt2 import OPEN_THE_FILES
from tests.foreign.samples import UNICODE, last_logits, pages_of, website

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "What is the capital of France?"
TEXT = "In 1917,  2 rivers met.<|im_end|> Hyvää"
IN_THE_WORKER = """
import pyodide_js
from chalklm.commands import talk
scores = await talk.logits(session, argument)
{"ids": scores.ids, "logits": scores.logits.tolist(), "heap": pyodide_js._module.HEAPU8.length}
"""
ON_WASM = """
from chalklm.commands import device
await device.open(session, "wasm")
None
"""


@pytest.fixture(scope="module")
def ours():
    return chalklm.load(REPOSITORY, backend="numpy")


@pytest.fixture(scope="module")
def folder(ours):
    return Path(hf_hub_download(REPOSITORY, "config.json")).parent


@pytest.fixture(scope="module")
def theirs(folder):
    """AutoTokenizer, from version 5, leaves out the step of tokenizer.json that parts digits. This class keeps it."""
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    return model, PreTrainedTokenizerFast.from_pretrained(folder)


@pytest.fixture(scope="module")
def reply(theirs):
    model, tokeniser = theirs
    chat = [{"role": "user", "content": QUESTION}]
    prompt = tokeniser.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    written = model.generate(**prompt, max_new_tokens=16, do_sample=False)[0, prompt["input_ids"].shape[1] :]
    assert written[-1] == tokeniser.eos_token_id
    return tokeniser.decode(written[:-1])


def test_ids_on_varied_unicode(ours, theirs, shared):
    chance, tokeniser = random.Random(0), ours._session.need_run().tokeniser
    known = [character for character in map(chr, range(0x20000)) if character.isprintable() or character.isspace()]
    parts = [*"  \n'sa1.\x04", "'ll", "<|im_end|>"]
    texts = ["".join(chance.choice(chance.choice([known, parts])) for _ in range(30)) for _ in range(500)]
    for text in [*UNICODE, *texts, (shared / "data" / "shakespeare.txt").read_text("utf-8")[:100_000]]:
        assert tokeniser.encode(text).tolist() == theirs[1].encode(text, verbose=False)


def test_logits_and_the_greedy_reply(ours, theirs, reply):
    np.testing.assert_allclose(ours.logits(TEXT), last_logits(theirs[0], theirs[1].encode(TEXT)), rtol=0, atol=1e-3)
    assert ours.chat(QUESTION, temperature=0) == reply


def test_ids_and_logits_in_chromium(theirs, folder, new_page, harness_address):
    harness = Harness(page := new_page(), harness_address)
    harness.run(ON_WASM)
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('input'), {type: 'file', multiple: true}))"
    )
    page.locator("input").set_input_files([file for file in folder.iterdir() if file.is_file()])
    page.locator("input").evaluate(OPEN_THE_FILES)
    found = harness.run(IN_THE_WORKER, argument=TEXT)
    page.close()
    wanted = last_logits(theirs[0], found["ids"])
    print(f"Python heap: {found['heap'] / 1e6:.0f} MB. Logits differ by {np.abs(found['logits'] - wanted).max():.1e}")
    assert found["ids"] == theirs[1].encode(TEXT)
    np.testing.assert_allclose(found["logits"], wanted, rtol=0, atol=1e-3)
    assert found["heap"] < 4 * theirs[0].num_parameters()


def test_the_page_offers_it_and_gives_the_greedy_reply(folder, reply, new_page, server):
    with website(pages_of(folder, f"/{REPOSITORY}/resolve/main")) as (site, asked):
        stand_in_for_the_hub(page := new_page(), site)
        page.goto(f"{server}/?backend=wasm&dataset=rhyme#models")
        press(page, "Talk to SmolLM2")
        expect(page.get_by_text("Opened smollm2.")).to_be_visible()
        asked.clear()
        page.reload()
        expect(page.get_by_text("smollm2 is back")).to_be_visible()
        expect(answer_to(page, QUESTION, 16)).to_have_text(reply)
        assert not asked
    page.close()
