"""WebAssembly on several threads, in a Chromium with no GPU. test_engine.py runs it on one."""

import pytest

from bench.checks.judging import failures
from bench.checks.op_cases import OP_CASES
from bench.chromium import NO_GPU_FLAGS
from bench.paths import worker_files
from bench.server import serving
from e2e.browser import HARNESS, Harness, launch_chromium

SETUP = """
import js
import numpy as np
from bench.checks.batch import run_cases
from bench.checks.blocks import block_differences, run_blocks
from chalklm import ops
from chalklm.backends import open_backend
from chalklm.backends.wasm import program

program.LEAST_WORK = program.LEAST_RUN = 1  # so that even the smallest kernels are shared out
js.Object.defineProperty(js.navigator, "hardwareConcurrency", js.JSON.parse('{"value": 3}'))
one, three = [await open_backend("wasm", await host.openWasm(most)) for most in (1, 8)]
one.machine.threads, three.machine.threads
"""


@pytest.fixture(scope="module")
def run(playwright, built):
    with serving({"/": HARNESS}) as server, launch_chromium(playwright, NO_GPU_FLAGS) as chromium:
        harness = Harness(chromium.new_page(), server.url)
        assert harness.run(SETUP, worker_files()) == [1, 3]
        yield harness.run


def test_every_op_and_ten_steps(run):
    names = [*OP_CASES, "v2 with Muon"]
    outcomes = run("await run_cases(three, argument)", argument=names)
    assert list(outcomes) == names
    assert not failures(outcomes)


def test_any_number_of_threads_gives_the_same_bits(run):
    wrong, different = run("""
alone, together = await run_blocks(one), await run_blocks(three)
await block_differences(three), [name for name in alone if not np.array_equal(alone[name], together[name])]""")
    assert not wrong and not different


HELPED = """
weight = ops.State((256, 256))
weight.write(np.ones(weight.shape))
fresh = await open_backend("wasm", await host.openWasm())
made = await fresh.compile(ops.graph_of(lambda: {"y": weight @ weight}))
theirs = made._borrowed[-2:]  # the other two threads' workspaces
for address in theirs:
    fresh.machine.clear(address, 4)
for _ in range(20_000):
    assert (made.run_now()["y"] == 256).all()
    if all(helped := [any(fresh.machine.read(address, 4)) for address in theirs]):
        break
helped
"""


def test_the_other_threads_take_tasks_though_python_never_rests(run):
    assert run(HELPED) == [True, True]
