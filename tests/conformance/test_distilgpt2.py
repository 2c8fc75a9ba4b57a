"""DistilGPT-2, which these tests download from Hugging Face, against `transformers`."""

import json
import random
import shutil

import numpy as np
import pytest
import safetensors.numpy
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import chalklm
from e2e.browser import Harness
from tests.foreign.samples import UNICODE, last_logits

REPOSITORY = "distilbert/distilgpt2"
TEXT = "The capital of Finland is"
WINDOW = 8  # a software GPU would take minutes over the real 1,024

IN_THE_WORKER = """
import numpy as np, pyodide_js
from chalklm.commands import talk
from chalklm.devices.profiling import run_on
from chalklm.training import TrainSettings

held, backend = session.need_run(), await session.backend()
scores = await talk.logits(session, argument["text"])
held.model.adapters.create("new")
held.model.adapters.attach("new")
tokens = np.array(argument["tokens"], np.uint16)
settings = TrainSettings(steps=2, batch=1, learning_rate=1e-3, warmup=0, decay=0.0, precision="f32")
run = run_on(tokens, held.model, settings, backend)
async for _ in run.train():
    pass
{
    "ids": scores.ids,
    "logits": scores.logits.tolist(),
    "losses": list(run.history.losses),
    "buffers": len(backend.buffers.variables[held.model.embedding.node]),
    "heap": pyodide_js._module.HEAPU8.length,
}
"""
WITH_DEFAULT_LIMITS = """
import asyncio
from chalklm.backends import open_backend
session.opening = asyncio.ensure_future(open_backend("webgpu", await host.openWebGPU(True)))
(await session.backend()).name
"""
OPEN_THE_FILES = """async (input) => {
    const files = Object.fromEntries([...input.files].map((file) => [file.name, file]));
    await harness.connection.call("library.open", { sources: [{ name: "distilgpt2", files }] });
}"""


@pytest.fixture(scope="module")
def ours():
    return chalklm.load(REPOSITORY, backend="numpy")


@pytest.fixture(scope="module")
def theirs():
    return AutoModelForCausalLM.from_pretrained(REPOSITORY), AutoTokenizer.from_pretrained(REPOSITORY)


def test_ids_on_varied_unicode(ours, theirs, shared):
    chance, tokeniser = random.Random(0), ours._session.need_run().tokeniser
    # Characters that Unicode 14, the oldest that a supported Python has, does not know are left out.
    known = [character for character in map(chr, range(0x20000)) if character.isprintable() or character.isspace()]
    parts = [*"  \n'sa1.", "'ll", "<|endoftext|>"]
    texts = ["".join(chance.choice(chance.choice([known, parts])) for _ in range(30)) for _ in range(500)]
    for text in [*UNICODE, *texts, (shared / "data" / "shakespeare.txt").read_text("utf-8")[:100_000]]:
        assert tokeniser.encode(text).tolist() == theirs[1].encode(text, verbose=False)
        assert tokeniser.decode(tokeniser.encode(text)) == text.replace("<|endoftext|>", "")


def test_logits_and_greedy_text(ours, theirs):
    model, tokeniser = theirs
    for text in (TEXT, UNICODE[2]):
        np.testing.assert_allclose(ours.logits(text), last_logits(model, tokeniser.encode(text)), rtol=0, atol=1e-3)
    written = model.generate(**tokeniser(TEXT, return_tensors="pt"), max_new_tokens=6, do_sample=False)
    assert TEXT + ours.generate(TEXT, max_tokens=6, temperature=0) == tokeniser.decode(written[0])


def test_its_export_with_an_adapter_gives_our_logits(theirs, tmp_path):
    ours = chalklm.load(REPOSITORY, backend="numpy")
    (tmp_path / "text.txt").write_text(f"{TEXT} a whale. " * 20)
    ours.finetune(tmp_path / "text.txt", steps=2, batch=1, window=16, validate_every=0)
    ours.export(tmp_path / "out", "transformers")
    ids = AutoTokenizer.from_pretrained(tmp_path / "out").encode(TEXT)
    exported = last_logits(AutoModelForCausalLM.from_pretrained(tmp_path / "out"), ids)
    np.testing.assert_allclose(exported, ours.logits(TEXT), rtol=0, atol=1e-3)
    assert np.abs(exported - last_logits(theirs[0], ids)).max() > 0.1
    shutil.rmtree(tmp_path / "out")


def test_it_streams_to_webgpu_in_chromium_and_takes_lora_steps(theirs, new_page, harness_address, tmp_path):
    """Within WebGPU's default limits, where the embedding is larger than a binding."""
    model, tokeniser = theirs
    weights = {name: weight.numpy() for name, weight in model.transformer.state_dict().items()}
    safetensors.numpy.save_file(
        weights | {"wpe.weight": weights["wpe.weight"][:WINDOW]}, tmp_path / "model.safetensors"
    )
    (tmp_path / "config.json").write_text(json.dumps(model.config.to_dict() | {"n_positions": WINDOW}))
    tokeniser.save_pretrained(tmp_path)
    harness = Harness(page := new_page(), harness_address)
    assert harness.run(WITH_DEFAULT_LIMITS) == "webgpu"
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('input'), {type: 'file', multiple: true}))"
    )
    page.locator("input").set_input_files(list(tmp_path.iterdir()))
    page.locator("input").evaluate(OPEN_THE_FILES)
    tokens = [*tokeniser.encode(f"{TEXT} Helsinki, of"), 50256]  # the last is from the embedding's second buffer
    assert len(tokens) == WINDOW + 1
    found = harness.run(IN_THE_WORKER, argument={"text": TEXT, "tokens": tokens})
    page.close()
    (tmp_path / "model.safetensors").unlink()
    print(f"Python heap: {found['heap'] / 1e6:.0f} MB")
    assert found["buffers"] > 1
    assert found["heap"] < 10**9
    assert found["ids"] == tokeniser.encode(TEXT)
    np.testing.assert_allclose(found["logits"], last_logits(model, found["ids"]), rtol=0, atol=1e-3)
    first = model(torch.tensor([tokens]), labels=torch.tensor([tokens])).loss.item()
    assert found["losses"][0] == pytest.approx(first, abs=1e-3)
    assert found["losses"][1] < first
