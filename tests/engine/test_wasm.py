"""The WebAssembly back end, through wasmtime. e2e/test_wasm.py runs it on several threads."""

import gc
import itertools
import random

import numpy as np
import pytest

from bench.checks.batch import run_cases
from bench.checks.blocks import block_differences
from bench.checks.judging import failures
from bench.checks.op_cases import OP_CASES
from bench.checks.ours import as_weight
from bench.checks.random_graphs import differences
from bench.checks.trajectories import TRAJECTORIES
from chalklm import ops
from chalklm.backends import TooLargeError, open_backend
from chalklm.backends.wasm import WasmBackend
from chalklm.backends.wasm.heap import Heap
from chalklm.backends.wasm.native import NativeMachine
from tests.small import graph_from, small_model, small_run, train

pytestmark = pytest.mark.anyio


@pytest.fixture
async def wasm():
    return await open_backend("wasm")


@pytest.mark.parametrize("name", [*OP_CASES, *TRAJECTORIES])
async def test_op_or_ten_steps(wasm, name):
    assert not failures(await run_cases(wasm, [name]))


@pytest.mark.parametrize("seed", range(12))
async def test_random_programs_agree_with_numpy(wasm, seed):
    assert not await differences(wasm, seed)


@pytest.mark.parametrize("relaxed", [True, False])
async def test_shapes_of_several_blocks_with_ragged_edges(relaxed):
    assert not await block_differences(WasmBackend(NativeMachine(), relaxed))


@pytest.mark.parametrize("relaxed", [True, False])
@pytest.mark.parametrize("name", ["exp", "log", "tanh"])
async def test_series_are_accurate_over_the_whole_range(name, relaxed):
    sizes = np.concatenate([np.logspace(-37, 38, 4001), np.linspace(0, 88.7, 4001), [np.inf, np.nan]])
    numbers = np.concatenate([sizes, -sizes]).astype(np.float32)
    graph = graph_from({"y": getattr(ops, name)(as_weight(numbers))})
    found = await (await WasmBackend(NativeMachine(), relaxed).compile(graph)).once()
    with np.errstate(all="ignore"):
        wanted = getattr(np, name)(numbers.astype(np.float64)).astype(np.float32)
    np.testing.assert_allclose(found["y"], wanted, rtol=1e-6, atol=3e-38)


async def test_a_wrong_id_reads_nothing_outside_its_table(wasm):
    table = as_weight(np.arange(12).reshape(3, 4))
    found = await (await wasm.compile(graph_from({"rows": table[as_weight(np.array([-5, 1e9, np.nan]))]}))).once()
    assert found["rows"][:, 0].tolist() == [0, 8, 0]


async def test_more_layers_need_no_more_functions(wasm):
    def functions(layers):
        (graph,) = small_run(wasm, model=small_model(layers=layers, dropout=0.1)).estimate().graphs
        return len({call.function for call in wasm.lower(graph).calls if call.kernel.anchor})

    assert functions(8) == functions(4)


async def test_memory_is_as_estimated_and_is_given_back(wasm):
    run = small_run(wasm, model=small_model(width=64))
    estimate = run.estimate().memory
    await train(run)
    assert estimate <= wasm.heap.used <= 1.03 * estimate
    del run
    gc.collect()
    assert wasm.heap.used == 0


async def test_a_plan_that_is_too_large_is_refused_and_the_weights_survive(wasm):
    state = as_weight(np.arange(4))
    with pytest.raises(TooLargeError, match="smaller model or batch"):
        await wasm.compile(graph_from({"small": state * 2.0, "large": ops.arange(2**29) + state.sum()}))
    assert wasm.read_now(state.node).tolist() == [0, 1, 2, 3]
    assert wasm.heap.used < 1000


async def test_a_program_still_works_after_its_variable_has_been_away(wasm, backend):
    state = as_weight(np.ones(4))
    graph = graph_from({}, {state: 2.0 * state})
    program = await wasm.compile(graph)
    await (await backend.compile(graph)).run()
    other = as_weight(np.zeros(4))
    await wasm.take([other.node, state.node])
    await program.run()
    assert (await state.read()).tolist() == [4] * 4 and not (await other.read()).any()


def test_the_heap_never_overlaps_and_joins_its_gaps():
    chance, heap = random.Random(0), Heap(NativeMachine())
    held = {}
    for _ in range(500):
        if held and chance.random() < 0.45:
            heap.free(address := chance.choice(list(held)))
            del held[address]
        else:
            size = chance.choice([0, 4, 100, 5000])
            held[heap.allocate(size)] = size
        assert all(a + held[a] < b for a, b in itertools.pairwise(sorted(held)))
    for address in held:
        heap.free(address)
    assert heap.allocate(10**6) == 0
