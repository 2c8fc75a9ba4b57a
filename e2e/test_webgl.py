"""WebGL2 on other GPUs' limits, beside the other back ends, and when things go wrong. See test_engine.py too."""

import itertools

import numpy as np
import pytest

from bench.checks.judging import failures
from bench.checks.op_cases import OP_CASES
from bench.checks.variants import HALF_CASES, MIXED, MORE_HALF_CASES
from bench.paths import ROOT, worker_files

SETUP = """
import asyncio, gc, io
from dataclasses import replace
import numpy as np
from bench.checks.batch import run_cases
from chalklm import ops
from chalklm.backends import open_backend
from tests.small import *

async def open_webgl(side=4096, **changes):
    backend = await open_backend("webgl", await host.openWebGL(side))
    backend.device.adapter = replace(backend.device.adapter, **changes)
    return backend

async def outcome(work):
    try:
        await work
    except Exception as error:
        return f"{type(error).__name__}: {error}"

webgl = await open_webgl()
"""
# SwiftShader takes a path of its own, so the first is planned as for the least of real GPUs.
GPUS = {
    "4096 texels and 2 targets": {"side": 4096, "software": False, "targets": 2, "layers": 256},
    "16 texels and 4 targets": {"side": 16, "targets": 4},
}


@pytest.fixture(scope="module")
def run(harness):
    harness.run(SETUP, worker_files() | {"tests/small.py": (ROOT / "tests" / "small.py").read_text("utf-8")})
    return harness.run


@pytest.mark.parametrize(
    ("gpu", "ten_steps"), [*zip(GPUS, ["v2 with Muon", "v2 recomputed in micro-batches"], strict=True)]
)
def test_every_op_and_ten_steps(run, gpu, ten_steps):
    names = [*OP_CASES, ten_steps]
    outcomes = run("await run_cases(await open_webgl(**argument[0]), argument[1])", argument=[GPUS[gpu], names])
    assert list(outcomes) == names
    assert not failures(outcomes)


MIXED_RUN = """
from bench.checks.op_cases import OP_CASES
from bench.checks.ours import trace_op
from chalklm.devices.kernels import wrong_kernels

backend = await open_webgl(software=False)
plan = backend.lower(trace_op(OP_CASES[argument[0]], 0, True)[0], True)
formats = sorted({layout.format for layout in plan.layouts.values()})
backend.prefers_half = await backend.keeps_overflows()
[formats, backend.prefers_half, await wrong_kernels(backend), await run_cases(backend, argument, "mixed")]
"""


def test_mixed_precision(run):
    formats, keeps_overflows, wrong, outcomes = run(MIXED_RUN, argument=[*HALF_CASES, *MORE_HALF_CASES])
    assert formats == ["RGBA16F", "RGBA32F"] and keeps_overflows and not wrong
    assert not failures(outcomes, MIXED)


CARRY_ON = """
from tests.small import reopened

backends = {"webgl": webgl, "webgpu": await open_backend("webgpu", await host.openWebGPU())}
backends["numpy"] = await open_backend("numpy")
run = small_run(None, model=small_model(layers=1, heads=1), steps=14, batch=1, learning_rate=0.003)
for name in argument:
    run.backend = backends[name]
    await train(run, run.step + 2)
    run.close()
    run = await reopened(run)
list(run.history.losses)
"""


def test_a_checkpoint_from_any_back_end_continues_on_any_other(run):
    route = ["numpy", "webgl", "webgpu", "numpy", "webgpu", "webgl", "numpy"]
    assert len(set(itertools.pairwise(route))) == 6
    moved, stayed = run(CARRY_ON, argument=route), run(CARRY_ON, argument=["numpy"] * 7)
    assert len(moved) == 14
    np.testing.assert_allclose(moved, stayed, atol=1e-4)


GENERATE = """
from chalklm.generation import Generator, Sampling

model, texts = small_model(vocabulary=50257, layers=1, width=8, heads=1), []
model.embedding.write(40 * await model.embedding.read())  # a few ids hold most of the chance, as in a trained model
for backend in await open_backend("numpy"), webgl:
    generator = Generator(model, backend, np.ones(50257, bool))
    texts.append([await drawn(generator, [50256, 7, 30000], Sampling(5, seed=3, **each)) for each in argument])
    assert generator.cached
    generator.close()
texts
"""


def test_generation_from_50257_tokens(run):
    expected, found = run(GENERATE, argument=[{"temperature": 0}, {"top_k": 40}, {"top_p": 0.9}, {"temperature": 1}])
    assert found == expected
    assert len({tuple(text) for text in found}) > 2


MEMORY = """
from pyodide.ffi import create_proxy

gc.collect()
gl, sizes, deleted = webgl.device.bridge.gl, [], []
allocate, delete = gl.texStorage3D.bind(gl), gl.deleteTexture.bind(gl)
texel = {gl.RGBA32F: 16, gl.RGBA16F: 8}
gl.texStorage3D = create_proxy(lambda *to: (sizes.append(texel[to[2]] * int(np.prod(to[3:]))), allocate(*to)))
gl.deleteTexture = create_proxy(lambda texture: (deleted.append(bool(texture)), delete(texture)))
run = small_run(webgl, model=small_model(layers=1, heads=1), batch=1, precision="mixed")
estimate = run.estimate().memory
await train(run)
run.close()
del run, gl.texStorage3D
await asyncio.sleep(0)
gc.collect()
del gl.deleteTexture
{"estimate": estimate, "taken": sum(sizes), "made": len(sizes), "deleted": sum(deleted)}
"""


def test_memory_is_as_estimated_and_is_given_back(run):
    found = run(MEMORY)
    assert found["taken"] == found["estimate"] > 0
    assert found["deleted"] == found["made"]


LOSS = """
doomed, count = await open_webgl(), ops.State((3,))
graph = graph_from({"count": count}, {count: count + 1.0})
program = await doomed.compile(graph)
counted = (await program.run(times=3))["count"][:, 0].tolist()
pending = program.run()
doomed.device.bridge.gl.getExtension("WEBGL_lose_context").loseContext()
count.write([1, 2, 3])
other = graph_from({"sum": count.sum()})
counted, [await outcome(work) for work in (pending, program.run(), count.read(), doomed.compile(other))]
"""


def test_a_lost_context_is_reported_by_every_call(run):
    counted, errors = run(LOSS)
    assert counted == [0, 1, 2]
    assert len(errors) == 4 and all(error.startswith("DeviceLostError: The GPU was lost") for error in errors)


def test_refusals_name_the_cause(run):
    missing, large, broken = run("""
tiny, empty = await open_webgl(16, layers=8), {"draws": [], "feeds": [], "results": [], "updated": []}
[
    await outcome(open_backend("webgl", None)),
    await outcome(tiny.compile(graph_from({"ids": ops.arange(10**4)}))),
    await outcome(tiny.device.create_replay({"shaders": ["#version 300 es\\nvoid main() { oops; }"], **empty})),
]""")
    assert missing.startswith("BackendError: This browser offers no WebGL2")
    assert large.startswith("TooLargeError") and "smaller batch or model" in large
    assert broken.startswith("BackendError: The GPU refused") and "oops" in broken


def test_packed_weights_in_textures_that_fold(run):
    assert run("from bench.checks.decoding import packed_faults\nawait packed_faults(await open_webgl(16), 'q8')") == []
