"""Exports, checked by the libraries that must open them."""

import tracemalloc

import gguf
import numpy as np
import pytest
import safetensors.numpy
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import chalklm
from chalklm import ChalkError
from chalklm.cli import main
from chalklm.commands import export
from chalklm.data import Turn
from chalklm.data.framing import encode_chat_prompt, encode_conversation
from chalklm.files.foreign import layout
from tests.foreign.checkpoints import AS_GPT2, LLAMA3, PROMPT, QWEN3, TEXTS, TOKENISERS, YARN, save
from tests.foreign.llamas import make_tokeniser, save_llama
from tests.foreign.samples import changed, finished, last_logits, sent, unzipped, zipped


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
        ("v1", {"activation": "gelu_exact"}, "ArceeForCausalLM"),
        ("v1", AS_GPT2 | {"activation": "relu"}, "GPT2LMHeadModel"),
        ("llama", {"adapter": True}, "LlamaForCausalLM"),
        ("llama", LLAMA3 | {"bias": True, "tied": True}, "LlamaForCausalLM"),
        ("llama", YARN, "LlamaForCausalLM"),
        ("llama", QWEN3 | {"rope_scaling": "linear", "rope_factor": 2}, "Qwen3ForCausalLM"),
    ],
)
def test_transformers_gives_our_logits_and_can_train_on_and_the_export_opens_again(
    tmp_path, recipe, changes, architecture
):
    ours, tokeniser = save(tmp_path / "m.zip", recipe, **changes)
    ours.export(tmp_path / "out", "transformers")
    theirs, report = AutoModelForCausalLM.from_pretrained(tmp_path / "out", output_loading_info=True)
    assert type(theirs).__name__ == architecture
    assert not any(report.values())
    ids = AutoTokenizer.from_pretrained(tmp_path / "out")(PROMPT, return_tensors="pt")
    np.testing.assert_allclose(last_logits(theirs, ids.input_ids[0].tolist()), ours.logits(PROMPT), atol=1e-4)
    written = theirs.generate(**ids, max_new_tokens=1, do_sample=False)[0, -1:]
    assert tokeniser.decode(written) == ours.generate(PROMPT, max_tokens=1, temperature=0)
    again = chalklm.load(tmp_path / "out", backend="numpy")
    np.testing.assert_allclose(again.logits(PROMPT), ours.logits(PROMPT), atol=1e-5)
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
    theirs.save_pretrained(tmp_path / "out")
    again = chalklm.load(tmp_path / "out", backend="numpy")
    assert [again.tokeniser.encode(text) for text in TEXTS] == [model.tokeniser.encode(text) for text in TEXTS]
    assert again.chat("the hen", max_tokens=3, temperature=0) == model.chat("the hen", max_tokens=3, temperature=0)


@pytest.mark.parametrize("recipe", ["default", "v1", "v2", "llama"])
def test_what_transformers_has_trained_and_saved_opens_again(tmp_path, recipe):
    save(tmp_path / "m.zip", recipe)[0].export(tmp_path / "out", "transformers")
    theirs, tokeniser = (kind.from_pretrained(tmp_path / "out") for kind in (AutoModelForCausalLM, AutoTokenizer))
    for name, weight in theirs.named_parameters():
        weight.data += 0.1 * torch.rand_like(weight) * ("self_attn.q_norm" not in name and "k_norm" not in name)
    theirs.save_pretrained(tmp_path / "on", max_shard_size="4kB")
    tokeniser.save_pretrained(tmp_path / "on")
    again = chalklm.load(tmp_path / "on", backend="numpy")
    np.testing.assert_allclose(again.logits(PROMPT), last_logits(theirs, tokeniser.encode(PROMPT)), atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "tokens", "options"),
    [("llama", "smollm2", {"vocab_size": 420}), ("llama", "llama2", {}), ("qwen2", "qwen", {}), ("qwen3", "qwen", {})],
)
def test_a_pretrained_model_leaves_as_it_came_and_opens_again(tmp_path, kind, tokens, options):
    original, _ = save_llama(tmp_path / "in", kind, "bfloat16", tokeniser=(made := make_tokeniser(tokens)), **options)
    (ours := chalklm.load(tmp_path / "in", backend="numpy")).export(tmp_path / "out", "transformers")
    theirs, tokeniser = (kind.from_pretrained(tmp_path / "out") for kind in (AutoModelForCausalLM, AutoTokenizer))
    assert type(theirs) is type(original)
    np.testing.assert_array_equal(last_logits(theirs, [5, 300, 7]), last_logits(original, [5, 300, 7]))
    chat = [{"role": "user", "content": TEXTS[1]}]
    assert tokeniser.apply_chat_template(chat)["input_ids"] == made.apply_chat_template(chat)["input_ids"]
    assert [tokeniser.encode(text) for text in TEXTS] == [made.encode(text) for text in TEXTS]
    again = chalklm.load(tmp_path / "out", backend="numpy")
    np.testing.assert_allclose(again.logits(TEXTS[1]), ours.logits(TEXTS[1]), atol=1e-5)
    assert again.chat("the hen", max_tokens=5, temperature=0) == ours.chat("the hen", max_tokens=5, temperature=0)


def test_a_base_model_that_has_learnt_to_chat_takes_its_template_along(tmp_path):
    save_llama(tmp_path / "in", tokeniser=make_tokeniser(template=None))
    ours = chalklm.load(tmp_path / "in", backend="numpy")
    ours.finetune(text=[[{"role": "user", "content": "the hen"}, {"role": "assistant", "content": "ox"}]] * 9, steps=2)
    ours.export(tmp_path / "out", "transformers")
    ours.export(tmp_path / "adapter", "peft")
    assert "<|im_start|>" in AutoTokenizer.from_pretrained(tmp_path / "out").chat_template
    merged, adapted = (chalklm.load(tmp_path / name, backend="numpy") for name in ("out", "in"))
    adapted.adapters.load(tmp_path / "adapter")
    assert len({model.chat("the hen", max_tokens=5, temperature=0) for model in (ours, merged, adapted)}) == 1


def test_a_token_that_was_added_in_transformers_is_not_lost(tmp_path):
    save(tmp_path / "m.zip", "llama", "llama-bpe")[0].export(tmp_path / "out", "transformers")
    theirs, tokeniser = (kind.from_pretrained(tmp_path / "out") for kind in (AutoModelForCausalLM, AutoTokenizer))
    tokeniser.add_tokens(["saw the"])
    theirs.resize_token_embeddings(len(tokeniser), mean_resizing=False)
    for part in theirs, tokeniser:
        part.save_pretrained(tmp_path / "on")
    again = chalklm.load(tmp_path / "on", backend="numpy")
    np.testing.assert_allclose(again.logits(PROMPT), last_logits(theirs, tokeniser.encode(PROMPT)), atol=1e-4)


def test_a_class_that_has_outgrown_our_model_is_refused_by_name(tmp_path):
    save(tmp_path / "m.zip")[0].export(tmp_path / "out.zip", "transformers")
    files = unzipped((tmp_path / "out.zip").read_bytes())
    gain = "model.layers.0.self_attn.q_norm.weight"
    for member, changes, cause in [
        ("model.safetensors", {gain: np.full(8, 2, np.float32)}, f"has learnt values for {gain}"),
        ("model.safetensors", {"model.layers.1.self_attn.k_proj.weight": None}, "k_proj.weight' is missing"),
        ("config.json", {"hidden_act": "xielu"}, "sets hidden_act to 'xielu'"),
        ("config.json", {"num_key_value_heads": 1}, "sets num_key_value_heads to 1"),
    ]:
        (tmp_path / "out.zip").write_bytes(zipped(changed(files, member, **changes)))
        with pytest.raises(ChalkError, match=cause):
            chalklm.load(tmp_path / "out.zip", backend="numpy")


@pytest.mark.parametrize("format", ["gguf", "transformers"])
def test_the_page_is_sent_the_same_bytes_and_no_copy_of_the_model_is_made(tmp_path, format):
    model, _ = save(tmp_path / "m.zip", "llama", width=128, layers=12, adapter=True)
    model.export(tmp_path / "out.zip", format)
    session, size = model._session, (tmp_path / "out.zip").stat().st_size
    assert finished(sent(session, format)) == (tmp_path / "out.zip").read_bytes()
    tracemalloc.start()
    finished(export.send(session, format))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < size / 4


def test_the_gguf_library_reads_what_we_write(tmp_path):
    model, tokeniser = save(tmp_path / "m.zip", "llama", "llama-bpe", "conversations", width=20)
    with pytest.raises(SystemExit) as ended:
        main(["export", str(tmp_path / "m.zip"), str(tmp_path / "my m.gguf"), "--format", "gguf", "--f16"])
    assert not ended.value.code
    read = gguf.GGUFReader(tmp_path / "my m.gguf")
    tensors, weights = {tensor.name: tensor.data for tensor in read.tensors}, model.weights()
    np.testing.assert_array_equal(tensors["output.weight"], weights["head"][: tokeniser.size].astype(np.float16))
    np.testing.assert_array_equal(tensors["blk.1.ffn_up.weight"], weights["blocks.1.mlp.up.weight"].T.astype("f2"))
    np.testing.assert_array_equal(tensors["output_norm.weight"], weights["final_norm.gain"])
    assert read.fields["llama.context_length"].contents() == 16
    assert len(read.fields["tokenizer.ggml.tokens"].contents()) == tokeniser.size
    assert (
        (tmp_path / "my m.Modelfile").read_text("utf-8").startswith('FROM "./my m.gguf"\nTEMPLATE """{{ if .System }}')
    )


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
        ("transformers", {"recipe": "llama", "qk_norm": True, "bias": True}, "qk_norm is True"),
        ("transformers", {"recipe": "llama", "qkv_bias": True}, "gives every Qwen2 the tokeniser of Qwen"),
        ("genai", {"recipe": "llama"}, "architecture is llama"),
        ("pytorch", {"recipe": "llama"}, "Export it for transformers"),
        ("gguf", {"recipe": "default"}, "no model that is built like this one. Train with the llama recipe"),
        ("gguf", {"recipe": "llama", "kind": "bpe"}, "cannot cut words as the tokeniser bpe does"),
        ("gguf", {"recipe": "llama", "kind": "genai-bpe"}, "cannot cut words as the tokeniser genai-bpe does"),
        ("gguf", {"recipe": "v1", "activation": "relu", **AS_GPT2}, "activation is relu"),
        ("peft", {}, "No adapter is attached"),
        ("onnx", {}, "no format called 'onnx'"),
    ],
)
def test_the_option_in_the_way_is_named(tmp_path, format, options, cause):
    with pytest.raises(ChalkError, match=cause):
        save(tmp_path / "m.zip", **options)[0].export(tmp_path / "out", format)
    assert not (tmp_path / "out").exists()


def test_an_export_leaves_no_half_and_spoils_nothing(tmp_path, monkeypatch):
    model, _ = save(tmp_path / "m.zip", "llama")
    for _ in range(2):
        model.export(tmp_path / "old.gguf", "gguf")
        model.export(tmp_path / "old", "transformers")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(ChalkError, match="is in use"):
        model.export(tmp_path, "transformers")

    with pytest.raises(ChalkError, match="is a folder"):
        model.export(tmp_path / "old", "gguf")

    def fill_the_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(layout, "finite", fill_the_disk)
    for name, format in (
        ("old", "transformers"),
        ("new", "transformers"),
        ("m.zip", "transformers"),
        ("old.gguf", "gguf"),
        ("new.gguf", "gguf"),
    ):
        with pytest.raises(OSError, match="No space"):
            model.export(tmp_path / name, format)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.zip", "old", "old.Modelfile", "old.gguf"]


@pytest.mark.parametrize(
    ("template", "line"),
    [
        (
            "{% for m in messages %}{{ '{{' + m.content }}\"{% endfor %}",
            r'{{ if .System }}{{ `{` }}{{ `{` }}{{ .System }}"{{',
        ),
        ("{{ messages[-1].content }}", None),
    ],
)
def test_an_odd_chat_template_cannot_break_the_modelfile(tmp_path, template, line):
    save_llama(tmp_path / "in", tokeniser=make_tokeniser(template=template))
    chalklm.load(tmp_path / "in", backend="numpy").export(tmp_path / "m.gguf", "gguf")
    second = (tmp_path / "m.Modelfile").read_text("utf-8").splitlines()[1]
    assert second.startswith(f'TEMPLATE """{line}' if line else "PARAMETER")
    assert not second.endswith('""""')
