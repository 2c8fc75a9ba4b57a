"""The commands in the worker on WebGPU, where the page cannot cause or time what is tested."""

import pytest

SET_UP = """
from chalklm.commands import data, device, generate, train
from chalklm.commands.model import Choices
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.generation import Sampling

own = Session(host)
await device.open(own, "webgpu")
await data.load(own, [data.File("rhyme.txt", b"the cat sat on the mat. " * 40)])
shape = Choices("tiny", "v2", changes={"width": 8, "context": 8, "layers": 0, "batch": 2, "steps": 10**6})
await train.start(own, shape, until=2, samples=False)
"""

STOP = """
import asyncio

running = asyncio.ensure_future(train.resume(own, samples=False))
while own.held.trainer.step < 6 and not running.done():
    await asyncio.sleep(0.01)
queued = own.held.trainer.step
await train.stop(own)
await running
[queued, own.held.trainer.step, len(own.held.history().losses)]
"""

BROKEN_SHADERS = """
from chalklm.backends.webgpu import shaders

write = lambda: generate.text(own, "the", Sampling(10, seed=1))
before, sound, message = await write(), shaders._template, None
shaders._template = lambda *arguments: sound(*arguments) + "\\nthis is not WGSL"
try:
    await train.start(own, shape, until=2, samples=False)
except ChalkError as error:
    message = str(error)
finally:
    shaders._template = sound
[message, before, await write()]
"""


@pytest.fixture(scope="module")
def worker(harness):
    harness.run(SET_UP)
    return harness


def test_stop_queues_no_further_step(worker):
    queued, taken, reported = worker.run(STOP)
    assert 6 <= queued == taken == reported


def test_a_shader_error_is_one_sentence_and_the_model_survives(worker):
    message, before, after = worker.run(BROKEN_SHADERS)
    assert "shader" in message and "\n" not in message
    assert len(before) == 10 and after == before
