"""Packed weights, and the kernels of generation. NumPy on f32 weights with no cache is the reference."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bench.checks.ours import as_weight
from bench.checks.variants import VARIANTS
from chalklm import ops
from chalklm.backends import Backend
from chalklm.backends.numpy import NumpyBackend
from chalklm.backends.webgpu import WebGPUBackend
from chalklm.generation import Generator, Sampling
from chalklm.graph import Array, Packed, Shape, Storage
from chalklm.models import LanguageModel, make_model
from chalklm.models.config import LLAMA
from chalklm.training.presets import plan_run

STORAGES: tuple[Storage, ...] = ("bf16", "f16", "q8")
Formula = Callable[[ops.Tensor, Callable[..., ops.Tensor]], ops.Tensor]  # of a weight, and a maker of random tensors
USES: dict[str, tuple[Shape, Formula]] = {
    "product": ((40, 72), lambda w, x: x(9, 40) @ w),
    "turned product": ((40, 72), lambda w, x: x(9, 72) @ w.T),
    "row": ((300, 72), lambda w, x: ops.rms_norm(x(1, 300)) @ w),
    "turned row": ((41, 300), lambda w, x: x(1, 300) @ w.T),
    "rows of whole blocks": ((64, 96), lambda w, x: x(1, 64) @ w @ w.T),
    "odd rows": ((7, 9), lambda w, x: x(1, 7) @ w @ w.T),
    "look-up": ((50, 24), lambda w, x: w[ops.constant([49, 0, 7])]),
}


def _far(found: Array, wanted: Array) -> bool:
    return not abs(found - wanted).max() <= 2e-5 * abs(wanted).max()


def _holding(values: Packed | Array) -> ops.State:
    (state := ops.State(values.shape)).write(values)
    return state


async def packed_faults(backend: Backend, storage: Storage) -> list[str]:
    """The uses of a packed weight that go wrong. Widening must be exact, for numbers of every size."""
    chance = np.random.RandomState(0)
    weights = {name: Packed.of(chance.standard_normal(shape), storage) for name, (shape, _) in USES.items()}
    sizes = np.logspace(-7, 4.8, 640) if storage == "f16" else np.logspace(-30, 30, 640)
    weights["widening"] = Packed.of(sizes * chance.choice([-1, 1], 640), storage)

    async def results(on: Backend, states: dict[str, ops.State]) -> dict[str, Array]:
        numbers = np.random.RandomState(1)

        def random(*shape: int) -> ops.Tensor:
            return as_weight(numbers.standard_normal(shape))

        uses = {name: use(states[name], random) for name, (_, use) in USES.items()}
        return await on.once(ops.graph_of(lambda: uses | {"widening": states["widening"]}))

    found = await results(backend, states := {name: _holding(weight) for name, weight in weights.items()})
    wanted = await results(NumpyBackend(), {name: _holding(weight.numbers()) for name, weight in weights.items()})
    faults = [name for name in USES if _far(found[name], wanted[name])]
    faults += ["widening"] * (not np.array_equal(found["widening"], wanted["widening"]))
    for name, state in states.items():
        back = await state.read_packed()
        faults += [f"{name}, read back"] * (back is None or not np.array_equal(back.bits, weights[name].bits))
    return faults


def small_llama(storage: Storage, widened: bool = False) -> LanguageModel:
    """Its choices depend on what it reads. It has an adapter on one of the matrices that share a dispatch."""
    config, _ = plan_run("tiny", "default", 52)
    shape = {"layers": 2, "qk_norm": False, "width": 48, "heads": 6, "kv_heads": 2, "mlp_width": 72, "context": 64}
    model, chance = make_model(replace(config, **LLAMA | shape)), np.random.RandomState(0)  # type: ignore[arg-type]
    for weight in model.parameters().values():
        packed = Packed.of(chance.normal(weight.ndim == 1, 0.2, weight.shape), storage)
        weight.write(packed.numbers() if widened or weight.ndim == 1 else packed)
    for part in model.adapters.create("noise", 4, 4, ["*.value.weight"]).parameters().values():
        part.write(chance.normal(0, 0.2, part.shape))
    model.adapters.attach("noise")
    return model


async def generation_faults(backend: Backend, storage: Storage, batch: bool = True) -> list[str]:
    prompts, sampling = [list(range(3, 43)), [7], [9, 4, 30]], Sampling(6, 1.0, top_k=20, seed=0)
    ours = Generator(small_llama(storage), backend)
    plain = Generator(small_llama(storage, widened=True), NumpyBackend(), use_cache=False)
    texts = [[], [5], [5, 6, 7]]
    found, wanted = [await each.next_log_probabilities(prompts[0], texts) for each in (ours, plain)]
    rows, alone = [await each.generate_batch(prompts * batch, sampling) for each in (ours, plain)]
    ours.close()
    return ["one row"] * _far(found, wanted) + ["three rows"] * (rows != alone)


async def decoding_faults(backend: Backend, variant: str | None = None, quick: bool = False) -> list[str]:
    """All of the above, or if it is to be `quick`, only the generation of one row."""
    if variant is not None:
        assert isinstance(backend, WebGPUBackend)
        real = backend.device.adapter
        try:
            return await decoding_faults(VARIANTS[variant].on(backend, real), quick=quick)
        finally:
            backend.device.adapter = real
    storages = () if quick else STORAGES
    faults = [f"{storage}: {fault}" for storage in storages for fault in await packed_faults(backend, storage)]
    return faults + await generation_faults(backend, "bf16", batch=not quick)
