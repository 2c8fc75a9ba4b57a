"""Files that @genai-fi/nanogpt saved, against the ids and logits that it gave for them; and our exports, in it."""

import json
import os
import random
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy

import chalklm
from bench.paths import ROOT
from chalklm.data import Turn
from chalklm.data.framing import encode_conversation
from chalklm.files.opening import ModelFiles, open_model
from e2e.servers import serve_folder
from tests.foreign.checkpoints import PROMPT, save
from tests.foreign.samples import UNICODE, unzipped

TOLERANCES = {"v1-rope": 1e-4, "v2-char": 1e-4, "v2-char-f16": 5e-3, "v2-bpe": 1e-4, "v2-bpe-lora": 1e-4}

IN_THE_WORKER = """
from chalklm.commands import device, library, talk
from pathlib import Path
if not session.opening or (await session.backend()).name != argument["backend"]:
    await device.open(session, argument["backend"])
await library.open_bytes(session, "m.zip", Path("m.zip").read_bytes())
found = [await talk.logits(session, text) for text in argument["texts"]]
[(await session.backend()).name, [{"ids": each.ids, "logits": each.logits.tolist()} for each in found]]
"""
IN_THE_PEER = """async ([bytes, texts, scored]) => {
    const { TeachableLLM } = await import("/main.js");
    await TeachableLLM.selectBackend("webgl");
    const llm = TeachableLLM.loadModel(new Blob([new Uint8Array(bytes)]));
    await new Promise((resolve, reject) => (llm.on("error", reject), llm.on("loaded", resolve)));
    // SwiftShader's sines are good to three places only, so the peer works its table of them out again on the CPU.
    await TeachableLLM.selectBackend("cpu");
    llm.model.ropeCache = new llm.model.ropeCache.constructor(llm.config);
    await TeachableLLM.selectBackend("webgl");
    const ids = texts.map((text) => llm.tokeniser.encode(text));
    const { default: asTensor } = await import("/inference/tokenisePrompt.js");
    const prompt = await asTensor({ encodeConversation: () => llm.tokeniser.encode(scored) }, 64, []);
    const logits = (await llm.model.forward({ training: false }, prompt).array())[0].at(-1);
    llm.dispose();
    return { ids, logits };
}"""


@pytest.fixture(scope="module")
def models(shared):
    return shared / "peer-models"


@pytest.fixture(scope="module")
def peer(new_page):
    with serve_folder(ROOT / "node_modules" / "@genai-fi" / "nanogpt" / "dist") as address:
        page = new_page()
        page.goto(address)
        yield lambda path, texts, scored: page.evaluate(IN_THE_PEER, [list(path.read_bytes()), texts, scored])


def expected(models, name):
    return json.loads((models / f"{name.removesuffix('-f16')}.json").read_bytes())


def opened(path):
    with open_model([ModelFiles(path.name, {path.name: path})]) as found:
        return found


def run(*words):
    command = [sys.executable, "-m", "chalklm", *map(str, words), "--backend", "numpy"]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT / "app/py")}
    )
    assert done.returncode == 0, done.stderr
    return done


def check(case, found, name):
    assert found["ids"] == case["ids"]
    np.testing.assert_allclose(found["logits"], case["logits"], rtol=0, atol=TOLERANCES[name])


@pytest.mark.parametrize("name", TOLERANCES)
def test_ids_masks_and_logits_on_numpy(models, name):
    path, wanted = models / f"{name}.zip", expected(models, name)
    model, tokeniser = chalklm.load(path, backend="numpy"), opened(path).tokeniser
    for case in wanted["cases"]:
        check(case, {"ids": tokeniser.encode(case["text"]).tolist(), "logits": model.logits(case["text"])}, name)
    chat = wanted["conversation"]
    ids, mask = encode_conversation([Turn(**turn) for turn in chat["turns"]], tokeniser)
    assert (ids.tolist(), mask.tolist()) == (chat["tokens"], chat["mask"])


@pytest.mark.parametrize("name", TOLERANCES)
@pytest.mark.parametrize("backend", ["webgpu", "webgl"])
def test_ids_and_logits_in_chromium(models, harness, backend, name):
    cases = expected(models, name)["cases"]
    argument = {"backend": backend, "texts": [case["text"] for case in cases]}
    used, found = harness.run(IN_THE_WORKER, {"m.zip": (models / f"{name}.zip").read_bytes()}, argument)
    assert used == backend
    for case, each in zip(cases, found, strict=True):
        check(case, each, name)


def test_the_missing_position_table_is_told(models):
    assert "missing its position table" in run("generate", models / "v1-learned.zip", "--max-tokens", 3).stderr


def test_the_command_line_inspects_a_file(models):
    case = expected(models, "v2-bpe-lora")["cases"][-1]
    found = run("inspect", models / "v2-bpe-lora.zip", "--text", case["text"], "--json").stdout
    check(case, json.loads(found), "v2-bpe-lora")


def test_the_optimiser_and_log_are_taken_up(models):
    members, run = unzipped((models / "v2-char.zip").read_bytes()), opened(models / "v2-char.zip").run
    moments = safetensors.numpy.load(members["optimizer.safetensors"])["block_1_mlpOut/m"]
    for column, moment in enumerate(("mean", "square")):
        np.testing.assert_array_equal(run.arrays[f"blocks.1.mlp.down.weight/{moment}"], moments[..., column])
    last = json.loads(members["training_log.json"])[-1]
    assert run.record["history"]["losses"][last["step"] - 1 :] == [last["trainingMetrics"]["loss"]]


@pytest.mark.parametrize("name", [*TOLERANCES, "v1-learned"])
def test_training_goes_on_from_each_file_and_then_from_ours(models, shared, name, tmp_path):
    text, out = tmp_path / "text.txt", tmp_path / "out.zip"
    text.write_bytes((shared / "data" / "shakespeare.txt").read_bytes()[:20_000])
    run("train", text, "--resume", models / f"{name}.zip", "--steps", 4, "--stop-at", 2, "--out", out)
    half = opened(out)
    model = chalklm.load(out, backend="numpy")
    model.train_on(2, text)
    model.save(out)
    whole = opened(out)
    losses = whole.run.record["history"]["losses"]
    assert len(losses) == (404 if name == "v2-char" else 4)
    # The adapter was trained on conversations and has forgotten plays. The rest start far ahead of a new model.
    assert losses[-1] < (losses[0] / 2 if name.endswith("lora") else 0.85 * np.log(whole.config.vocab_size))
    assert np.array_equal(half.weights["embedding"], whole.weights["embedding"]) == name.endswith("lora")


@pytest.mark.parametrize("name", ["v1-rope", "v2-char", "v2-bpe-lora"])
def test_the_peer_opens_its_model_after_our_export_and_cuts_text_as_we_do(models, peer, name, tmp_path):
    chalklm.load(models / f"{name}.zip", backend="numpy").export(tmp_path / "out.zip", "genai")
    chance, case = random.Random(0), expected(models, name)["cases"][0]
    parts = ["the", "er", "in", "e", " ", " ", " ", "\n", "\t", ".", "!", "'", "é", "\u00a0", "😀"]
    texts = UNICODE + ["".join(chance.choices(parts, k=12)) for _ in range(300)]
    found, ours = peer(tmp_path / "out.zip", texts, case["text"]), opened(models / f"{name}.zip").tokeniser
    assert found["ids"] == [ours.encode(text).tolist() for text in texts]
    np.testing.assert_allclose(found["logits"], case["logits"], rtol=0, atol=1e-4)


def test_the_peer_gives_the_logits_of_a_model_of_ours(peer, tmp_path):
    """In f16 they are those of the same weights, rounded."""
    model, tokeniser = save(tmp_path / "m.zip", "v2", adapter=True)
    whole, half = tmp_path / "f32.zip", tmp_path / "f16.zip"
    with pytest.warns(UserWarning, match="emoji"):
        model.export(whole, "genai")
        model.export(half, "genai", f16=True)
    rounded = chalklm.load(whole, backend="numpy")
    rounded.set_weights({name: values.astype(np.float16) for name, values in rounded.weights().items()})
    for file, same in [(whole, model), (half, rounded)]:
        found = peer(file, [PROMPT], PROMPT)
        assert found["ids"] == [tokeniser.encode(PROMPT).tolist()]
        np.testing.assert_allclose(found["logits"][: tokeniser.size], same.logits(PROMPT)[: tokeniser.size], atol=1e-4)
