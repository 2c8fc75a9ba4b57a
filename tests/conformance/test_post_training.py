"""A step of each method of fine-tuning on the real SmolLM2, beside PyTorch's with `peft`."""

from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from chalklm.ops.waiting import block_on
from tests.training.with_peft import METHODS, differences

FILES = ["config.json", "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


@pytest.mark.parametrize("method", METHODS)
def test_a_step_on_smollm2_is_pytorchs(method):
    [folder] = {Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name)).parent for name in FILES}
    found = block_on(differences(folder, method))  # in a thread, since an earlier browser may keep the event loop
    print(method, found)
    assert found["loss"] < 1e-4 and found["gradients"] < 1e-3 and found["weights"] < 1e-3, found
