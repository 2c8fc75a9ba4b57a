"""Opens GPT-2 files of random weights as the page opens real ones, and times LoRA steps."""

import io
import json
import time
from typing import IO, Any

import js
import numpy as np
import pyodide_js
from pyodide.ffi import to_js

from bench.report import Result
from bench.sizes import Size
from bench.worker.job import PRECISIONS, Job
from bench.worker.measures import time_steps
from chalklm.browser.blobs import read_blob
from chalklm.commands import device, library
from chalklm.commands.session import Session
from chalklm.devices.profiling import run_on
from chalklm.files.foreign.gpt2 import gpt2_config, gpt2_name
from chalklm.models import GPT
from chalklm.tokenisers.gpt2 import BYTE_CHARACTERS, END_OF_TEXT
from chalklm.training import TrainSettings


def random_weights(model: GPT) -> IO[bytes]:
    """A safetensors file in a Blob, which repeats one block of noise and so takes no Python heap."""
    header, end = {}, 0
    for name, weight in model.parameters().items():
        header[gpt2_name(name)] = {"dtype": "F32", "shape": weight.shape, "data_offsets": [end, end + 4 * weight.size]}
        end += 4 * weight.size
    text = json.dumps(header).encode()
    noise = 0.02 * np.random.default_rng(0).standard_normal(1_000_003, np.float32)
    block = js.Blob.new(to_js([noise]))
    body = js.Blob.new(to_js([block] * (end // noise.nbytes + 1))).slice(0, end)
    return read_blob(js.Blob.new(to_js([len(text).to_bytes(8, "little") + text, body])))


async def step(job: Job, size: dict[str, Any], rank: int, seconds: float) -> Result:
    shape = Size(**size)
    config = {"model_type": "gpt2", "vocab_size": max(shape.vocab_size, 257), "n_positions": 2 * shape.context}
    config |= {"n_embd": shape.width, "n_layer": shape.layers, "n_head": shape.heads}
    vocabulary = {token: number for number, token in enumerate([*BYTE_CHARACTERS, END_OF_TEXT])}
    texts = {"config.json": json.dumps(config), "vocab.json": json.dumps(vocabulary), "merges.txt": ""}
    files: dict[str, IO[bytes]] = {name: io.BytesIO(text.encode()) for name, text in texts.items()}
    files["model.safetensors"] = random_weights(GPT(gpt2_config(config, "random")))

    session = Session(job.host)
    await device.open(session, job.contender.api)
    began = time.perf_counter()
    await library.open(session, [library.Files("random", files)])
    opening, model = time.perf_counter() - began, session.need_run().model
    model.adapters.create("bench", rank)
    model.adapters.attach("bench")
    tokens = np.random.default_rng(0).integers(shape.vocab_size, size=100_000, dtype=np.uint16)
    wanted = {"window": shape.context, "precision": PRECISIONS[job.contender.mixed], **job.changes}
    settings = TrainSettings(10**7, shape.batch, learning_rate=3e-4, validate_every=0, **wanted)
    result = await time_steps(job, run_on(tokens, model, settings, await session.backend()), seconds)
    return result | {"open_s": opening, "heap_mb": pyodide_js._module.HEAPU8.length / 1e6}
