"""Our side of the `chat` suite, on random weights that are made on the spot."""

import time
from typing import Any

import js
import numpy as np

from bench.report import Result
from bench.worker.job import PRECISIONS, Job
from bench.worker.measures import time_steps, train
from chalklm.devices.profiling import run_on
from chalklm.files.foreign.llama import llama_config
from chalklm.generation import Generator, Sampling
from chalklm.graph import Packed, Storage
from chalklm.models import LanguageModel, make_model
from chalklm.training import TrainSettings
from chalklm.training.run import Run

Work = dict[str, int]


def random_model(config: Result, storage: Storage) -> LanguageModel:
    model = make_model(llama_config(config, "random"))
    noise = Packed.of(0.02 * np.random.default_rng(0).standard_normal(1_000_003, np.float32), "bf16").bits
    for number, weight in enumerate(model.parameters().values()):
        if weight.ndim == 2:
            weight.write(Packed("bf16", np.resize(np.roll(noise, 997 * number), weight.shape)).to(storage))
        else:
            weight.write(np.ones(weight.shape))
    return model


async def reply(generator: Generator, work: Work, length: int, seed: int) -> int:
    """Each prompt is new, so the cache holds none of it."""
    prompt = np.random.default_rng(seed).integers(generator.model.config.vocab_size, size=length)
    sampling = Sampling(work["reply"], temperature=0.8, top_p=0.9, seed=seed)
    return sum([len(ids) async for ids in generator.generate(prompt, sampling)])


async def generate(job: Job, config: Result, storage: Storage, work: Work, seconds: float) -> Result:
    """Whole replies with the reading of their prompts, after one to warm up."""
    generator = Generator(random_model(config, storage), await job.backend())
    began = time.perf_counter()
    await reply(generator, work, work["prompt"], 0)
    first, tokens, began = time.perf_counter() - began, 0, time.perf_counter()
    while time.perf_counter() - began < seconds:
        tokens += await reply(generator, work, work["prompt"], tokens + 1)
    rate = tokens / (time.perf_counter() - began)
    return {"tokens_a_second": rate, "first_reply_s": first, "backend": generator.backend.description}


async def chat_memory(job: Job, config: Result, storage: Storage, work: Work, seconds: float) -> Result:
    """A short turn and then a long one, so that the cache grows."""
    generator = Generator(random_model(config, storage), await job.backend())
    js.bufferCount.peak = js.bufferCount.live  # the tuner's trials are over
    for length in (work["prompt"], work["chat"]):
        await reply(generator, work, length, length)
    return {"peak_mb": js.bufferCount.peak / 1e6}


async def tuning(job: Job, config: Result, storage: Storage, work: Work, batch: int) -> Run:
    """An adapter on every matrix of every block."""
    model = random_model(config, storage)
    model.adapters.create("bench", work["rank"])
    model.adapters.attach("bench")
    tokens = np.random.default_rng(0).integers(model.config.vocab_size, size=100_000, dtype=np.uint16)
    wanted: dict[str, Any] = {"window": work["window"], "precision": PRECISIONS[job.contender.mixed]}
    settings = TrainSettings(10**7, batch, learning_rate=3e-4, validate_every=0, **wanted)
    return run_on(tokens, model, settings, await job.backend())


async def lora(job: Job, config: Result, storage: Storage, work: Work, seconds: float) -> Result:
    return await time_steps(job, await tuning(job, config, storage, work, work["batch"]), seconds)


async def lora_memory(job: Job, config: Result, storage: Storage, work: Work, seconds: float) -> Result:
    run = await tuning(job, config, storage, work, 1)
    js.bufferCount.peak = js.bufferCount.live
    await train(run, 3)
    return {"peak_mb": js.bufferCount.peak / 1e6, "loss": run.history.losses[-1]}
