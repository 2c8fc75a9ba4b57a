"""What the WebGPU back end promises apart from arithmetic: few kernels, exact memory, and clear failures."""

import gc
from dataclasses import replace

import numpy as np
import pytest

from bench.checks.random_graphs import differences
from chalklm import ops
from chalklm.backends import BackendError, open_backend
from chalklm.backends.webgpu import tuning
from chalklm.backends.webgpu.choices import Choices, Target
from chalklm.backends.webgpu.device import Adapter
from chalklm.backends.webgpu.lowering import lower
from tests.small import graph_from, small_model, small_run

pytestmark = pytest.mark.anyio
PLAIN = Target(Adapter("default limits"), Choices(), half=False)


@pytest.fixture
async def gpu():
    return await open_backend("webgpu")


def lowered_step(gpu, **changes):
    (graph,) = small_run(gpu, model=small_model(**changes)).estimate().graphs
    return lower(graph, PLAIN)


def doubling(state):
    return graph_from({"sum": state.sum()}, {state: 2 * state})


@pytest.mark.parametrize("seed", range(4))
async def test_random_programs_agree_with_numpy(gpu, seed):
    assert not await differences(gpu, seed)


async def test_updates_that_cannot_be_in_place_stay_within_the_binding_limit():
    states = [ops.State((8,)) for _ in range(8)]
    updates = {state: state + sum(states[2:]) for state in states[:2]}
    graph = graph_from({"old": (updates[states[0]] * states[0] * states[1]).sum()}, updates)
    assert max(len(source.owners) for source in lower(graph, PLAIN).sources) <= 8


async def test_elementwise_work_joins_the_product_before_it():
    x, weight, bias = ops.State((8, 8)), ops.State((8, 8)), ops.State((8,))
    graph = graph_from({"y": x + ops.gelu(ops.relu2(x) @ weight.T + bias)})
    assert [kernel.anchor.op for kernel, _ in lower(graph, PLAIN).steps] == ["matmul"]


async def test_more_layers_need_no_more_shaders(gpu):
    shallow, deep = (lowered_step(gpu, layers=layers, dropout=0.1) for layers in (4, 8))
    anchored = [
        {source.code for source, (kernel, _) in zip(step.sources, step.steps, strict=True) if kernel.anchor}
        for step in (shallow, deep)
    ]
    assert len(anchored[1]) <= len(anchored[0])
    assert max(len(source.kinds) - source.kinds.count("uniform") for source in deep.sources) <= 8


async def test_attention_memory_is_linear_in_the_context():
    def scratch(time):
        q = ops.State((1, time, 1, 16))
        (gradient,) = ops.grad(ops.causal_attention(q, q, q).sum(), [q])
        return sum(slot.size for slot in lower(graph_from({"gradient": gradient}), PLAIN).memory.scratch)

    assert scratch(4096) <= 4 * scratch(1024)


async def test_buffers_go_with_their_programs_and_variables(gpu):
    state = ops.State((1000,))
    program = await gpu.compile(doubling(state))
    assert gpu.device.held
    del program, state
    gc.collect()
    assert not gpu.device.held


async def test_a_refused_shader_is_explained_and_the_weights_survive(gpu):
    state = ops.State((5,))
    state.write(np.arange(5))
    graph = doubling(state)
    sources = gpu.lower(graph, False).sources
    sources[0] = replace(sources[0], code="this is not WGSL")
    with pytest.raises(BackendError, match=r"refused a shader.*unharmed"):
        await gpu.compile(graph)
    assert (await (await gpu.compile(doubling(state))).once())["sum"] == 10


async def test_the_tuner_chooses_a_variant_and_it_is_remembered(gpu, monkeypatch):
    for name, value in {"_TIME": 4, "_WIDTH": 16, "_HIDDEN": 16}.items():
        monkeypatch.setattr(tuning, name, value)
    seconds = {("large", False): 3.0, ("medium", False): 2.0, ("small", False): 4.0, ("medium", True): 1.0}

    async def compile_with(graph, choices, half):
        assert lower(graph, Target(PLAIN.adapter, choices, half)).sources
        return choices.family, half

    async def timed(programs, latency):
        return [seconds[program] for program in programs]

    monkeypatch.setattr(tuning, "_seconds_each", timed)
    chosen = await tuning.choose(PLAIN.adapter, compile_with, 0.0)
    assert (chosen.family, chosen.half_is_faster) == ("medium", True)

    seconds |= {("small", False): 1.9, ("small", True): 1.0}
    assert (await tuning.choose(PLAIN.adapter, compile_with, 0.0)).family == "medium"  # the usual one, at this speed
    seconds["small", False] = 1.7
    assert (await tuning.choose(PLAIN.adapter, compile_with, 0.0)).family == "small"

    gpu.chosen, gpu.tuned = chosen, True
    again = await open_backend("webgpu")
    assert not again.restore_choices(gpu.choices() | {"adapter": {"name": "another"}})
    assert not again.restore_choices(gpu.choices() | {"family": "unheard of"})
    assert again.restore_choices(gpu.choices())
    await again.tune()
    assert again.chosen == chosen


def test_a_loss_is_sent_back_before_the_work_that_follows_it():
    weights, x = [ops.State((8, 8)) for _ in range(3)], ops.State((4, 8))
    loss, updates = (x @ weights[0]).sum(), {w: w @ w @ w @ w for w in weights}
    lowered = lower(graph_from({"loss": loss}, updates), PLAIN)
    early = lowered.steps[: lowered.steps_to_outputs()]
    assert lowered.graph.outputs["loss"] in early[-1][0].stores and len(early) < len(lowered.steps) / 2
    silent = lower(graph_from({}, updates), PLAIN)
    assert silent.steps_to_outputs() == len(silent.steps)
