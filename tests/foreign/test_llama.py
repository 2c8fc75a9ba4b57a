"""The Llama family, against `transformers`."""

import io
import json
import os
import random
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch

import chalklm
from bench.paths import ROOT
from chalklm.commands import inside, learnt, library, workspace
from chalklm.errors import ChalkError
from chalklm.files.opening import ModelFiles
from chalklm.graph import Packed
from chalklm.models.code import original_source
from chalklm.models.config import LLAMA
from tests.foreign.llamas import make_tokeniser, save_llama
from tests.foreign.samples import last_logits, unzipped
from tests.small import TEXT

STRETCHED = {"rope_theta": 100.0, "factor": 4.0, "original_max_position_embeddings": 32}
LLAMA3 = STRETCHED | {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0}
YARN = STRETCHED | {"rope_type": "yarn"}
MODELS = {
    "llama": {},
    "smollm2": {"tie_word_embeddings": True, "dtype": "bfloat16", "rms_norm_eps": 1e-2},
    "shards": {"shard": "30KB", "dtype": "float16", "num_key_value_heads": 4},
    "attention bias": {"attention_bias": True, "num_key_value_heads": 1},
    "mlp bias": {"mlp_bias": True},
    "qwen2": {"kind": "qwen2"},
    "qwen3": {"kind": "qwen3", "head_dim": 12},
    "linear": {"rope_parameters": {"rope_type": "linear", "rope_theta": 500.0, "factor": 2.0}},
    "llama3": {"rope_parameters": LLAMA3},
    "yarn": {"kind": "qwen3", "head_dim": 16, "rope_parameters": YARN},
    "tuned yarn": {"rope_parameters": YARN | {"beta_fast": 3, "beta_slow": 0.5, "mscale": 2, "mscale_all_dim": 1}},
}
PROMPT = TEXT[:90]


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_bytes(json.dumps(json.loads(path.read_bytes()) | changes).encode())


@pytest.mark.parametrize("name", MODELS)
def test_the_logits_are_those_of_transformers(name, tmp_path):
    theirs, learner = save_llama(tmp_path / name, **MODELS[name])
    wanted = last_logits(theirs, learner.encode(PROMPT).ids)
    model = chalklm.load(tmp_path / name, backend="numpy")
    np.testing.assert_allclose(model.logits(PROMPT), wanted, atol=1e-4)
    model.save(tmp_path / "saved.zip")
    np.testing.assert_array_equal(
        chalklm.load(tmp_path / "saved.zip", backend="numpy").logits(PROMPT), model.logits(PROMPT)
    )


@pytest.mark.parametrize(("rope", "key"), [(LLAMA3, "rope_type"), (YARN, "type")])
def test_the_older_layout_of_rope_is_read(rope, key, tmp_path):
    theirs, learner = save_llama(tmp_path, rope_parameters=dict(rope))
    scaling = {key if name == "rope_type" else name: x for name, x in rope.items() if name != "rope_theta"}
    edit_config(tmp_path, rope_parameters=None, rope_scaling=scaling, rope_theta=100)
    found = chalklm.load(tmp_path, backend="numpy").logits(PROMPT)
    np.testing.assert_allclose(found, last_logits(theirs, learner.encode(PROMPT).ids), atol=1e-4)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rope_parameters": {"rope_type": "longrope"}}, "rope_type to 'longrope'"),
        ({"rope_scaling": {"type": "dynamic", "factor": 2}}, "rope_type to 'dynamic'"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"hidden_act": "gelu"}, "hidden_act"),
        ({"use_sliding_window": True}, "use_sliding_window"),
        ({"model_type": "gemma3"}, "type 'gemma3'"),
        ({"num_key_value_heads": 3}, "damaged.*kv_heads"),
        ({"intermediate_size": 48}, "damaged.*gate_proj"),
        ({"num_hidden_layers": 1}, "no place for the weight 'model.layers.1"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(changes, cause, tmp_path):
    save_llama(tmp_path)
    edit_config(tmp_path, **changes)
    with pytest.raises(ChalkError, match=cause):
        chalklm.load(tmp_path, backend="numpy")


def test_only_a_llama_asks_more_of_its_reader_than_the_first_release_had(tmp_path):
    save_llama(tmp_path / "llama")
    chalklm.load(tmp_path / "llama", backend="numpy").save(tmp_path / "llama.zip")
    assert json.loads(unzipped((tmp_path / "llama.zip").read_bytes())["chalklm.json"])["requires"] == ["options-2"]
    released = ROOT / "tests/released/0.1/bpe.zip"
    chalklm.load(released, backend="numpy").save(tmp_path / "gpt.zip")
    before, after = (unzipped(path.read_bytes()) for path in (released, tmp_path / "gpt.zip"))
    assert json.loads(after["config.json"]) == json.loads(before["config.json"])
    assert not json.loads(after["chalklm.json"])["requires"]


CHAT = [{"role": "user", "content": "the cat?"}, {"role": "assistant", "content": "it sat on the mat"}]


@pytest.fixture(scope="module")
def smol(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smol")
    return folder, *save_llama(folder, **MODELS["smollm2"])


def storages(model):
    return {weight.storage for weight in model._session.need_run().model.parameters().values() if weight.ndim == 2}


@pytest.mark.parametrize(("bits", "storage"), [(None, "bf16"), (8, "q8"), (16, "bf16"), (32, "f32")])
def test_matrices_keep_their_bits_through_tuning_and_a_checkpoint(bits, storage, smol, tmp_path):
    folder, _, learner = smol
    theirs = type(smol[1]).from_pretrained(folder, dtype=torch.float32)
    for name, weight in theirs.named_parameters():
        if bits == 8 and weight.ndim == 2:
            turned = (lambda x: x) if "embed" in name else np.transpose
            weight.data = torch.tensor(turned(Packed.of(turned(weight.detach().numpy()), "q8").numbers()))
    model = chalklm.load(folder, backend="numpy", bits=bits)
    np.testing.assert_allclose(model.logits(PROMPT), last_logits(theirs, learner.encode(PROMPT).ids), atol=1e-4)
    model.finetune(CHAT, steps=2)
    model.save(tmp_path / "tuned.zip")
    again, members = (
        chalklm.load(tmp_path / "tuned.zip", backend="numpy"),
        unzipped((tmp_path / "tuned.zip").read_bytes()),
    )
    assert storages(model) == storages(again) == {storage}
    np.testing.assert_array_equal(again.logits(PROMPT), model.logits(PROMPT))
    assert len(members["adapter-tokenisers.json"]) < 100
    if storage == "bf16":
        assert torch.equal(
            safetensors.torch.load(members["model.safetensors"])["embedding"], theirs.lm_head.weight.bfloat16()
        )


@pytest.mark.parametrize("bad", [float("nan"), float("inf"), -float("inf")])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_16_bit_weights_that_are_not_numbers_are_refused(bad, dtype, smol, tmp_path):
    shutil.copytree(smol[0], tmp_path, dirs_exist_ok=True)
    weights = {name: x.to(dtype) for name, x in safetensors.torch.load_file(smol[0] / "model.safetensors").items()}
    weights["model.layers.1.mlp.up_proj.weight"][3, 4] = bad
    safetensors.torch.save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(ChalkError, match=r"up_proj.* not numbers"):
        chalklm.load(tmp_path, backend="numpy")


def test_a_chat_is_that_of_transformers_and_tuning_teaches_an_answer(smol):
    folder, theirs, _ = smol
    tokeniser, model = make_tokeniser(), chalklm.load(folder, backend="numpy")
    prompt = tokeniser.apply_chat_template(CHAT[:1], add_generation_prompt=True, return_tensors="pt")
    written = theirs.generate(**prompt, max_new_tokens=12, do_sample=False, suppress_tokens=[1])
    wanted = tokeniser.decode(written[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)
    assert model.chat("the cat?", max_tokens=12, temperature=0) == wanted
    model.finetune(CHAT, steps=60, learning_rate=0.01)
    assert model.chat("the cat?", temperature=0) == "it sat on the mat"


def test_looking_inside_shows_what_transformers_computes(tmp_path):
    theirs, learner = save_llama(tmp_path, **MODELS["qwen3"])
    theirs.set_attn_implementation("eager")
    with torch.no_grad():
        wanted = theirs(torch.tensor([learner.encode("the cat sat").ids]), output_attentions=True)
    look = chalklm.load(tmp_path, backend="numpy").look("the cat sat")
    np.testing.assert_allclose(look.attention, torch.cat(wanted.attentions)[:, :, -1].numpy(), atol=1e-5)


def test_an_edited_llama_py_trains_and_is_blamed_at_its_own_line():
    source, options = (
        original_source("model", "llama"),
        {"text": TEXT, "preset": "mini", "steps": 2, "backend": "numpy"},
    )
    assert "blocks.0.mlp.gate.weight" in chalklm.train(code=source, **options, **LLAMA, kv_heads=1).weights()
    broken = source.replace("config.inner_width, config.width, writes", "7, config.width, writes")
    with pytest.raises(ChalkError, match=r"model.py, line .* This happened in blocks.0.mlp.down"):
        chalklm.train(code=broken, **options, **LLAMA)


@pytest.mark.parametrize("mode", ["lora", "last-layer"])
def test_a_large_model_is_saved_as_its_changes_and_comes_back_on_its_own_files(mode, monkeypatch, tmp_path):
    def reopened(folder, **options):
        model = chalklm.load(ROOT / "tests/released/0.1/bpe.zip", backend="numpy")
        files = ModelFiles(folder.name, {path.name: path for path in folder.iterdir()})
        model._wait(library.open_files(model._session, [files], changes=io.BytesIO(taken.content), **options))
        return model

    save_llama(tmp_path / "base")
    save_llama(tmp_path / "other", dtype="bfloat16")
    model = chalklm.load(tmp_path / "base", backend="numpy", bits=8)
    monkeypatch.setattr(workspace, "MOST_PARAMETERS", 30_000)
    model.finetune(CHAT, mode=mode, steps=2)
    taken = model._wait(workspace.snapshot(model._session, "tuned"))
    stored = safetensors.torch.load(unzipped(taken.content)["model.safetensors"])
    assert len(stored) == (0 if mode == "lora" else 11)
    again = reopened(tmp_path / "base", bits=8)
    np.testing.assert_array_equal(again.logits(PROMPT), model.logits(PROMPT))
    assert again._wait(workspace.snapshot(again._session, "tuned")).checksum == taken.checksum
    for folder, bits in ("other", 8), ("base", None):
        with pytest.raises(ChalkError, match="changes to another version"):
            reopened(tmp_path / folder, bits=bits)
    model.finetune(CHAT, mode="full", steps=1)
    assert model._wait(workspace.snapshot(model._session, "tuned")).content is None


@pytest.mark.parametrize("bits", [None, 8])
def test_every_view_of_a_tuned_model_works_and_leaves_its_weights_packed(bits, smol, tmp_path):
    model = chalklm.load(smol[0], backend="numpy", bits=bits)

    def ask(command, *arguments):
        return model._wait(command(model._session, *arguments))

    assert " cat" in [point.label for point in ask(learnt.embeddings).points]
    model.finetune(CHAT, steps=3)
    shape, ids = ask(inside.architecture), [token.id for token in ask(inside.encode, "the cat?").tokens]
    assert [(piece.kind, piece.heads, piece.neurons) for piece in shape.stacks[0].pieces] == [
        ("attention", 4, 0),
        ("mlp", 0, 40),
    ]
    assert shape.bytes / shape.parameters == pytest.approx(1.07 if bits else 2, abs=0.02)
    assert ids == make_tokeniser().apply_chat_template(CHAT[:1], add_generation_prompt=True)["input_ids"]
    assert ask(inside.follow, ids, [1])
    assert ask(inside.surprise, "the cat").loss > 0
    assert ask(learnt.step)
    assert any(passage.source for passage in ask(learnt.copies, "it sat on the mat", 8))
    assert model.embed(["the", "cat"]).shape == (2, 32)
    assert len(model.beams("the", max_tokens=2)) > 1
    assert model.statistics()
    assert storages(model) == {"q8" if bits else "bf16"}
    tuned = model.logits(PROMPT)
    model.adapters.save("tuned", tmp_path / "adapter.zip")
    fresh = chalklm.load(smol[0], backend="numpy", bits=bits)
    fresh.adapters.attach(fresh.adapters.load(tmp_path / "adapter.zip"))
    np.testing.assert_array_equal(fresh.logits(PROMPT), tuned)
    model.adapters.merge("tuned")
    np.testing.assert_allclose(model.logits(PROMPT), tuned, atol=1e-4)


def spoilt(value, chance):
    """With one value somewhere inside it replaced or taken out."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice([None, -1, 0, 1.5, 1e308, 10**30, True, "", "x y z", [], [[]], [None], {}, {"type": []}])
    key, changed = chance.choice(list(value) if isinstance(value, dict) else range(len(value))), value.copy()
    changed[key] = spoilt(value[key], chance)
    if chance.random() < 0.1:
        del changed[key]
    return changed


@pytest.mark.parametrize("kind", ["llama3", "llama2"])
def test_a_model_with_any_value_spoilt_chats_or_is_refused_in_words(kind, tmp_path):
    save_llama(tmp_path, tokeniser=make_tokeniser(kind), num_hidden_layers=1, rope_parameters=dict(YARN))
    chance, refused = random.Random(0), 0
    for path in sorted(tmp_path.glob("*.json")) * int(os.environ.get("CHALKLM_TEST_EXAMPLES", "8")):
        sound = path.read_bytes()
        path.write_bytes(json.dumps(spoilt(json.loads(sound), chance)).encode())
        try:
            chalklm.load(tmp_path, backend="numpy").chat("the é<|im_end|>", max_tokens=1)
        except ChalkError:
            refused += 1
        path.write_bytes(sound)
    assert refused > 2


def test_a_large_models_reward_and_run_come_back_with_its_changes_after_consent(smol, monkeypatch):
    monkeypatch.setattr(workspace, "MOST_PARAMETERS", 10_000)
    model, again = (chalklm.load(smol[0], backend="numpy") for _ in range(2))
    reward = "def reward(question, answer, *rest):\n    return len(answer)\n"
    model.finetune(CHAT, method="reinforce", reward=reward, steps=2, answer_tokens=4)
    taken = model._wait(workspace.snapshot(model._session, "tuned"))
    files = [ModelFiles("smol", {path.name: path for path in smol[0].iterdir()})]
    with pytest.raises(ChalkError, match="holds its own Python"):
        again._wait(library.open_files(again._session, files, changes=io.BytesIO(taken.content)))
    again._wait(library.open_files(again._session, files, run_code=True, changes=io.BytesIO(taken.content)))
    assert taken.base
    assert again._wait(workspace.snapshot(again._session, "tuned")).checksum == taken.checksum
    np.testing.assert_array_equal(again.logits(PROMPT), model.logits(PROMPT))
