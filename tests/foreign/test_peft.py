"""LoRA adapters to and from the `peft` library."""

import json

import numpy as np
import peft
import pytest
import torch
from transformers import AutoModelForCausalLM

import chalklm
from chalklm import ChalkError
from chalklm.cli import main
from tests.foreign.checkpoints import AS_GPT2, LLAMA3, PROMPT, QWEN3, save
from tests.foreign.samples import changed, last_logits, unzipped, zipped
from tests.small import TEXT

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning:peft", "ignore:Only the attached adapter", "ignore:This adapter changes a table"
)
MODELS = [("llama", {}), ("llama", LLAMA3), ("llama", QWEN3), ("default", {}), ("v2", {}), ("v1", AS_GPT2)]


def base(folder, recipe="llama", **changes):
    """Ours, the same in `transformers`, and the prompt's ids."""
    ours, tokeniser = save(folder / "m.zip", recipe, **changes)
    attached = ours.adapters.attached
    ours.adapters.detach()
    ours.export(folder / "model", "transformers")
    if attached:
        ours.adapters.attach(attached)
    return ours, AutoModelForCausalLM.from_pretrained(folder / "model"), tokeniser.encode_prompt(PROMPT)


def tuned(theirs, folder, **options):
    torch.manual_seed(0)
    model = peft.get_peft_model(
        theirs, peft.LoraConfig(**{"r": 2, "lora_alpha": 5, "task_type": "CAUSAL_LM"} | options)
    )
    for weight in model.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.2)
    model.save_pretrained(folder)
    return model.eval()


@pytest.mark.parametrize(("recipe", "changes"), MODELS)
def test_peft_gives_our_logits_with_our_adapter_and_it_comes_back(tmp_path, recipe, changes):
    ours, theirs, ids = base(tmp_path, recipe, adapter=True, **changes)
    wanted = ours.logits(PROMPT)
    assert np.abs(last_logits(theirs, ids) - wanted).max() > 0.1
    ours.export(tmp_path / "out", "peft")
    np.testing.assert_allclose(
        last_logits(peft.PeftModel.from_pretrained(theirs, tmp_path / "out"), ids), wanted, atol=1e-4
    )
    assert ours.adapters.load(tmp_path / "out") == ours.adapters.attached == "out"
    np.testing.assert_allclose(ours.logits(PROMPT), wanted, atol=1e-5)
    assert ours._session.run.model.adapters["out"].rank == 2


@pytest.mark.parametrize(
    ("recipe", "changes", "options"),
    [
        *((*model, {"target_modules": "all-linear"}) for model in MODELS),
        (
            "default",
            {},
            {"target_modules": ["q_proj", "v_proj", "fc2"], "use_rslora": True, "rank_pattern": {"fc2": 5}},
        ),
        ("llama", {}, {"target_modules": ["embed_tokens", "lm_head", "k_proj"], "rank_pattern": {"k_proj": 3}}),
        ("llama", LLAMA3, {"layers_to_transform": [1]}),
    ],
)
def test_we_give_the_logits_of_peft_with_its_adapter(tmp_path, recipe, changes, options):
    ours, theirs, ids = base(tmp_path, recipe, **changes)
    before, wanted = ours.logits(PROMPT), last_logits(tuned(theirs, tmp_path / "style", **options), ids)
    assert np.abs(before - wanted).max() > 0.1
    with pytest.raises(SystemExit) as ended:
        main(["adapters", str(tmp_path / "m.zip"), "--load", str(tmp_path / "style"), "--out", str(tmp_path / "m.zip")])
    assert not ended.value.code
    np.testing.assert_allclose(chalklm.load(tmp_path / "m.zip", backend="numpy").logits(PROMPT), wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"use_dora": True}, "uses DoRA"),
        ({"modules_to_save": ["lm_head"]}, "uses modules_to_save"),
        ({"bias": "all"}, "uses bias='all'"),
        ({"alpha_pattern": {"q_proj": 1}}, "uses alpha_pattern"),
        ({"init_lora_weights": "pissa"}, "uses init_lora_weights='pissa'"),
        ({"target_modules": ["lm_head"]}, "different changes for the embedding and the head"),
    ],
)
def test_what_is_more_than_lora_is_refused_by_name(tmp_path, options, cause):
    ours, theirs, _ = base(tmp_path, tied=True)
    tuned(theirs, tmp_path / "style", **options)
    with pytest.raises(ChalkError, match=cause):
        ours.adapters.load(tmp_path / "style")
    assert not list(ours.adapters)


def test_an_adapter_on_a_tied_table_comes_with_a_warning_against_merging_it_there(tmp_path):
    with pytest.warns(UserWarning, match="adds the change twice"):
        save(tmp_path / "m.zip", "llama", adapter=True, tied=True)[0].export(tmp_path / "out", "peft")


def test_an_adapter_for_another_model_or_in_another_form_is_refused(tmp_path):
    ours, theirs, _ = base(tmp_path)
    tuned(theirs, tmp_path / "style", target_modules=["q_proj", "lm_head"])
    files = {path.name: path.read_bytes() for path in (tmp_path / "style").iterdir()}
    config, weights = "adapter_config.json", "adapter_model.safetensors"
    layer = "base_model.model.model.layers.1.self_attn.q_proj"
    head = np.zeros((len(ours.logits(PROMPT)), 16), "f4")
    for members, cause in [
        (changed(files, config, peft_type="IA3"), "of type 'IA3'"),
        (changed(files, weights, **{f"{layer}.lora_A.weight": np.ones((2, 17), "f4")}), "made for another model"),
        (changed(files, weights, **{f"{layer}.lora_A.weight": None}), "q_proj.lora_A.weight' does not fit"),
        (changed(files, weights, **{f"{layer}.lora_A.weight": np.full((2, 16), np.nan, "f4")}), "not numbers"),
        (changed(files, weights, **{"base_model.model.lm_head.base_layer.weight": head}), "other weights for lm_head"),
        ({config: files[config], "adapter_model.bin": b""}, "only as adapter_model.bin"),
        ({weights: files[weights]}, "Choose both together"),
    ]:
        (tmp_path / "a.zip").write_bytes(zipped(members))
        with pytest.raises(ChalkError, match=cause):
            ours.adapters.load(tmp_path / "a.zip")
    with pytest.raises(ChalkError, match=r"has no adapter_config\.json"):
        ours.adapters.load(tmp_path / "model")
    assert not list(ours.adapters)
    (tmp_path / "a.zip").write_bytes(zipped(changed(files, config, base_model_name_or_path="someone/other")))
    with pytest.warns(UserWarning, match="trained on someone/other, and this model is called model"):
        ours.adapters.load(tmp_path / "a.zip")


def test_an_adapter_that_has_learnt_to_chat_still_does_when_it_comes_back(tmp_path):
    model = chalklm.train(text=TEXT, recipe="llama", preset="mini", steps=5, backend="numpy")
    model.save(tmp_path / "base.zip")
    talk = [{"role": "user", "content": "the cat"}, {"role": "assistant", "content": "the dog"}]
    (tmp_path / "talk.jsonl").write_text(f"{json.dumps({'messages': talk})}\n" * 20, "utf-8")
    model.finetune(tmp_path / "talk.jsonl", steps=60, learning_rate=0.02)
    model.export(tmp_path / "talk.zip", "peft", f16=True)
    again = chalklm.load(tmp_path / "base.zip", backend="numpy")
    again.adapters.load(tmp_path / "talk.zip")
    assert again.chat("the cat", temperature=0) == model.chat("the cat", temperature=0) == "the dog"
    assert "chat_template" in json.loads(unzipped((tmp_path / "talk.zip").read_bytes())["tokenizer_config.json"])
    model.finetune(text="THE CAT " * 50, adapter="loud", unknown="grow", steps=1)
    with pytest.raises(ChalkError, match="has added tokens"):
        model.export(tmp_path / "loud", "peft")
