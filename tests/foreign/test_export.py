"""Exports, checked by the libraries that must open them."""

import numpy as np
import pytest
import safetensors.numpy
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import chalklm
from chalklm import ChalkError
from chalklm.cli import main
from chalklm.data import Turn
from chalklm.data.framing import encode_chat_prompt, encode_conversation
from chalklm.files import members
from tests.foreign.checkpoints import PROMPT, TEXTS, TOKENISERS, save
from tests.foreign.samples import last_logits, unzipped

AS_GPT2 = {"norm": "layer", "position": "learned", "bias": True}


@pytest.mark.parametrize(
    ("recipe", "changes", "architecture"),
    [
        ("default", {}, "NanoChatForCausalLM"),
        ("default", {"tied": True, "soft_cap": 2.0, "activation": "gelu", "adapter": True}, "NanoChatForCausalLM"),
        ("v2", {}, "ApertusForCausalLM"),
        ("v2", {"norm_gain": True, "tied": False, "mlp_factor": 3}, "ApertusForCausalLM"),
        ("v1", {}, "ArceeForCausalLM"),
        ("v1", AS_GPT2, "GPT2LMHeadModel"),
        ("v2", {"norm": "layer", "position": "none", "qk_norm": False, "tied": False}, "GPT2LMHeadModel"),
    ],
)
def test_transformers_gives_our_logits_and_can_train_on(tmp_path, recipe, changes, architecture):
    ours, tokeniser = save(tmp_path / "m.zip", recipe, **changes)
    ours.export(tmp_path / "out", "transformers")
    theirs, report = AutoModelForCausalLM.from_pretrained(tmp_path / "out", output_loading_info=True)
    assert type(theirs).__name__ == architecture
    assert not any(report.values())
    ids = AutoTokenizer.from_pretrained(tmp_path / "out")(PROMPT, return_tensors="pt")
    np.testing.assert_allclose(last_logits(theirs, ids.input_ids[0].tolist()), ours.logits(PROMPT), atol=1e-4)
    written = theirs.generate(**ids, max_new_tokens=1, do_sample=False)[0, -1:]
    assert tokeniser.decode(written) == ours.generate(PROMPT, max_tokens=1, temperature=0)
    theirs(**ids, labels=ids.input_ids).loss.backward()
    assert all(torch.isfinite(weight.grad).all() for weight in theirs.parameters())


@pytest.mark.parametrize("kind", TOKENISERS)
@pytest.mark.parametrize("changes", [{}, AS_GPT2])
def test_the_exported_tokeniser_gives_our_ids_and_frames_a_chat_as_we_do(tmp_path, kind, changes):
    model, ours = save(tmp_path / "m.zip", "v1", kind, "conversations", **changes)
    model.export(tmp_path / "out", "transformers")
    theirs = AutoTokenizer.from_pretrained(tmp_path / "out")
    assert len(theirs) == ours.size
    for text in TEXTS:
        assert theirs.encode(text) == ours.encode_prompt(text)
        assert theirs.decode(theirs.encode(text), skip_special_tokens=True) == text
    turns = [Turn("system", "the hen"), Turn("user", " the ox "), Turn("assistant", "the cat.")]
    chat = [turn._asdict() for turn in turns]
    assert theirs.apply_chat_template(chat)["input_ids"] == encode_conversation(turns, ours)[0].tolist()
    asking = theirs.apply_chat_template(chat[:2], add_generation_prompt=True)["input_ids"]
    assert asking == encode_chat_prompt(turns[:2], ours)


@pytest.mark.parametrize(("recipe", "kind"), [("v1", "char"), ("v2", "genai-bpe")])
def test_a_zip_for_the_peer_comes_back_the_same(tmp_path, recipe, kind):
    model, _ = save(tmp_path / "m.zip", recipe, kind, adapter=True)
    for flags, dtype, tolerance in (([], np.float32, 1e-4), (["--f16"], np.float16, 2e-2)):
        with pytest.raises(SystemExit) as ended:
            main(["export", str(tmp_path / "m.zip"), str(tmp_path / "out.zip"), "--format", "genai", *flags])
        assert not ended.value.code
        tensors = safetensors.numpy.load(unzipped((tmp_path / "out.zip").read_bytes())["model.safetensors"])
        assert tensors["block_1_cAttn"].dtype == dtype
        again = chalklm.load(tmp_path / "out.zip", backend="numpy").logits(PROMPT)
        np.testing.assert_allclose(again[: len(model.logits(PROMPT))], model.logits(PROMPT), atol=tolerance)


@pytest.mark.parametrize(
    ("format", "options", "cause"),
    [
        ("genai", {"recipe": "default"}, "embedding_norm is True"),
        ("genai", {"kind": "bpe"}, "the tokeniser is bpe"),
        ("genai", {"recipe": "v1", "position": "learned"}, "position is learned"),
        ("genai", {"activation": "gelu"}, "activation is gelu"),
        ("transformers", {"recipe": "default", "bias": True}, "bias is True"),
        ("transformers", {"width": 14}, "width / heads is 7"),
        ("onnx", {}, "no format called 'onnx'"),
    ],
)
def test_the_option_in_the_way_is_named(tmp_path, format, options, cause):
    with pytest.raises(ChalkError, match=cause):
        save(tmp_path / "m.zip", **options)[0].export(tmp_path / "out", format)
    assert not (tmp_path / "out").exists()


def test_an_export_leaves_no_half_and_spoils_nothing(tmp_path, monkeypatch):
    model, _ = save(tmp_path / "m.zip")
    for _ in range(2):
        model.export(tmp_path / "old", "transformers")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(ChalkError, match="is in use"):
        model.export(tmp_path, "transformers")

    def fill_the_disk(stream, *_):
        stream.write(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(members, "write_safetensors", fill_the_disk)
    for name, format in (("old", "transformers"), ("new", "transformers"), ("m.zip", "genai")):
        with pytest.raises(OSError, match="No space"):
            model.export(tmp_path / name, format)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.zip", "old"]
