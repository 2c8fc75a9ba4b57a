"""Weights in 16 and 8 bits, and the kernels of generation. e2e/test_engine.py runs the same checks in Chromium."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from bench.checks.decoding import STORAGES, generation_faults, packed_faults, small_llama
from bench.checks.variants import VARIANTS
from chalklm import ops
from chalklm.backends import BackendError, open_backend
from chalklm.errors import ChalkError
from chalklm.generation import Generator, Sampling
from chalklm.graph import Packed
from tests.small import assert_same, drawn, small_model, small_run, train

pytestmark = pytest.mark.anyio

BACKENDS = ["numpy", "wasm", "webgpu"]


@pytest.mark.parametrize(("storage", "dtype"), [("bf16", torch.bfloat16), ("f16", torch.float16)])
def test_sixteen_bits_round_as_in_pytorch(storage, dtype):
    numbers = np.random.default_rng(0).integers(2**32, size=(3, 400_000), dtype=np.uint32).view(np.float32)
    numbers.view(np.uint32)[0] &= 0xFFFF8000  # many ties
    np.testing.assert_array_equal(Packed.of(numbers, storage).numbers(), torch.tensor(numbers).to(dtype).float())


def test_eight_bits_are_within_half_a_step_of_their_block():
    numbers = np.random.default_rng(0).standard_normal((40_000, 32)) * np.logspace(-9, 9, 40_000)[:, None]
    numbers[5] = 0
    packed = Packed.of(numbers, "q8")
    assert packed.nbytes * 8 / packed.size == 8.5
    assert (abs(packed.numbers() - numbers) <= abs(numbers).max(1, keepdims=True) / 251).all()
    sixteen = Packed.of(numbers, "bf16")
    np.testing.assert_array_equal(sixteen.to("q8").bits, Packed.of(sixteen.numbers(), "q8").bits)


def test_bad_packing_is_explained():
    with pytest.raises(ChalkError, match="cannot be packed as 'q4'"):
        Packed.of(np.ones(4), "q4")
    with pytest.raises(ChalkError, match="not bf16 numbers"):
        Packed("bf16", np.ones(4, np.float32))


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("name", BACKENDS)
async def test_kernels_read_packed_weights(name, storage):
    assert not await packed_faults(await open_backend(name), storage)


@pytest.mark.parametrize(("name", "storage"), list(zip(BACKENDS, ["f16", "q8", "bf16"], strict=True)))
async def test_generation_equals_the_reference(name, storage):
    assert not await generation_faults(await open_backend(name), storage)


async def test_the_kernels_of_a_real_gpu():
    real = await open_backend("webgpu")
    backend = VARIANTS["large f32 wide"].on(real, real.device.adapter)
    assert not await packed_faults(backend, "q8") + await generation_faults(backend, "bf16", batch=False)


@pytest.mark.parametrize("storage", ["bf16", "q8"])
async def test_a_packed_weight_may_be_spread_over_several_bindings(storage):
    backend = await open_backend("webgpu")
    backend.device.adapter = replace(backend.device.adapter, binding_bytes=2**13)
    assert not await packed_faults(backend, storage)


@pytest.mark.parametrize("name", BACKENDS)
async def test_plans_follow_weights_that_change_their_storage(name):
    backend, model, sampling = await open_backend(name), small_llama("bf16"), Sampling(3, seed=0)
    generator, reference = Generator(model, backend), small_llama("bf16", widened=True)
    table = await model.embedding.read_packed()
    program = await backend.compile(ops.graph_of(lambda: {"table": model.embedding}))
    for values in table, -table.numbers(), table.to("q8"):
        model.embedding.write(values)
        reference.embedding.write(await model.embedding.read())
        wanted = await drawn(Generator(reference, await open_backend("numpy")), [3], sampling)
        assert await drawn(generator, [3], sampling) == wanted
    with pytest.raises(BackendError, match="number of bits"):
        program.run()


@pytest.mark.parametrize("options", [{"accumulate": 2}, {"trainable": ["blocks.1.*"]}])
async def test_only_what_is_trained_is_widened(options):
    backend, models = await open_backend("wasm"), [small_model(), small_model()]
    for name, weight in models[0].parameters().items():
        weight.write(packed := Packed.of(await weight.read(), "bf16"))
        models[1].parameters()[name].write(packed.numbers())
    for model in models:
        await train(small_run(backend, model=model, steps=2, **options))
    assert_same(*[await model.read_weights() for model in models])
    trained = models[0].matching(options.get("trainable", ["*"]))
    assert all((x.storage == "f32") == (name in trained) for name, x in models[0].parameters().items())
