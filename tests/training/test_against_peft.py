"""A LoRA step, a DPO step and a step of reinforcement learning on a tiny Llama, beside PyTorch's."""

import pytest

from tests.foreign.llamas import save_llama
from tests.training.with_peft import METHODS, differences


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    save_llama(folder := tmp_path_factory.mktemp("llama"))
    return folder


@pytest.mark.anyio
@pytest.mark.parametrize("changes", [{}, {"accumulate": 2, "recompute": True}], ids=["whole", "in micro-batches"])
@pytest.mark.parametrize("method", METHODS)
async def test_the_loss_the_gradients_and_the_new_weights_are_pytorchs(folder, method, changes):
    found = await differences(folder, method, **changes)
    assert found["loss"] < 1e-5 and found["gradients"] < 1e-4 and found["weights"] < 1e-3, found
