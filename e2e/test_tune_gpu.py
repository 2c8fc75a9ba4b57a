"""Fine-tuning and generation give on each other back end what they give on NumPy."""

import numpy as np
import pytest

from bench.paths import ROOT

BACK_ENDS = {"webgpu": "openWebGPU", "webgl": "openWebGL", "wasm": "openWasm"}
SMALL = {"tests/small.py": (ROOT / "tests" / "small.py").read_text("utf-8")}

TUNE = """
import asyncio
from chalklm.backends import open_backend
from chalklm.data import Text, Turn, encode_chat_prompt, texts_of
from chalklm.generation import Sampling, Search, beam_search
from chalklm.models import GPT, GPTConfig
from chalklm.tokenisers import CharTokeniser
from chalklm.training.run import Run
from chalklm.training.tuning import Request, Tuning
from tests.small import reopened

name, opener = argument
backend = await open_backend(name, opener and await getattr(host, opener)())
chats = [(Turn("user", a + b), Turn("assistant", b + a)) for a in "abcd" for b in "abc"]
tokeniser = CharTokeniser.train(texts_of(chats))
base = GPT(GPTConfig(16, context=16, layers=1, heads=1, width=16, dropout=0.1)).initialise(0)
weights = await base.read_weights()
changes = {"steps": 4, "batch": 1, "learning_rate": 0.02, "precision": "f32", "label_smoothing": 0.1}
changes |= {"validate_every": 2, "keep_best": True}
request = Request(Tuning(rank=4, weights=("embedding", "*.up.*")), changes=changes)


async def train(run, until=None):
    async for _ in run.train(until):
        pass
    return await run.model.adapters.active.read_weights(), await run.saved()


def same(first, second):
    return all(first[key].tobytes() == second[key].tobytes() for key in first)


whole, stopped = [await Run(base, tokeniser, backend=backend).finetuned(Text("", chats), request) for _ in range(2)]
adapter, state = await train(whole)
await train(stopped, 3)
resumed = await reopened(stopped)
adapter_again, state_again = await train(resumed)
best_step = await whole.use_best()

generator, prompt = whole.generator, encode_chat_prompt(chats[0][:1], tokeniser)
endless = generator.generate(prompt, Sampling(1000))
await anext(endless)
stopping = asyncio.ensure_future(anext(endless))
await asyncio.sleep(0)
stopping.cancel()  # as the Stop button does, while the device is at work
ids = [token async for some in generator.generate(prompt, Sampling(14, top_k=3, seed=1)) for token in some]
beams = [beams async for beams in beam_search(generator, prompt, Search(2, 3))][-1]
uncached = await generator.details(prompt, beams[0].ids)
for plans in whole, stopped, resumed, generator:
    plans.close()
{
    "resumed": same(adapter, adapter_again) and same(state.arrays, state_again.arrays),
    "untouched": same(weights, await whole.model.read_weights()),
    "choices": [best_step, ids, [beam.ids for beam in beams]],
    "cached and not": [beams[0].log_probability, -sum(detail.loss for detail in uncached)],
    "numbers": [
        *whole.history.losses,
        *(value for _, value in whole.history.validation + whole.history.accuracy),
        *(beam.log_probability for beam in beams),
    ],
}
"""


@pytest.fixture(scope="module")
def on_numpy(harness):
    return harness.run(TUNE, SMALL, argument=["numpy", ""])


@pytest.mark.parametrize("backend", BACK_ENDS.items(), ids=BACK_ENDS)
def test_a_lora_run_resumes_exactly_and_its_model_writes(harness, on_numpy, backend):
    found = harness.run(TUNE, SMALL, argument=backend)
    assert found["resumed"] and found["untouched"]
    assert found["choices"] == on_numpy["choices"]
    assert len(found["numbers"]) == 10
    np.testing.assert_allclose(found["numbers"], on_numpy["numbers"], atol=1e-4)
    np.testing.assert_allclose(*found["cached and not"], atol=1e-4)
