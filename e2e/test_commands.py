"""The commands in the worker on WebGPU, where the page cannot cause or time what is tested."""

import pytest

SET_UP = """
from chalklm.commands import data, device, talk, train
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
while own.run.step < 6 and not running.done():
    await asyncio.sleep(0.01)
queued = own.run.step
await train.stop(own)
await running
[queued, own.run.step, len(own.run.history.losses)]
"""

BROKEN_SHADERS = """
from chalklm.backends.webgpu import shaders

write = lambda: talk.text(own, "the", Sampling(10, seed=1))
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


LOOPS = """
from dataclasses import replace
from chalklm.commands import code
from chalklm.models.code import original_source

def with_loop(old, new):
    return replace(shape, changes=shape.changes | {"steps": 4}, loop=original_source("loop").replace(old, new))
"""

READING = """
printing = with_loop("        return loss", "        print(f'{loss:.4f}')\\n        return loss")
printed = (await code.review(own, printing)).printed
found = []
for choices in printing, with_loop('{"loss": loss}', '{"loss": loss.item()}'), with_loop("    @jit", "   #"):
    await train.start(own, choices, samples=False)
    found.append(list(own.run.history.losses))
printed, found
"""

ENDLESS_CHAIN = """
import gc
from chalklm.models import code as files

seconds, files.LOOP_SECONDS = files.LOOP_SECONDS, 1.5
chain = with_loop("        return loss", "        while True: loss = loss + 1")
said = [(await code.review(own, chain)).remarks[0].text for _ in range(2)]
files.LOOP_SECONDS = seconds
gc.collect()
said, await talk.text(own, "the", Sampling(3))
"""


def test_a_loop_can_wait_for_its_numbers_on_the_gpu(worker):
    printed, (plain, *others) = worker.run(LOOPS + READING)
    assert float(printed) == pytest.approx(plain[0], abs=1e-4) and len(plain) == 4
    assert others == [pytest.approx(plain, abs=1e-5)] * 2


def test_an_endless_chain_of_tensors_is_freed_twice(worker):
    said, text = worker.run(LOOPS + ENDLESS_CHAIN)
    assert all("Make sure that it ends" in each for each in said) and len(text) == 3
