"""Sound files for the fuzzer to damage, each as its members by name."""

import asyncio
import io
import json
from importlib.resources import files

import numpy as np
import safetensors.numpy

from chalklm.backends import open_backend
from chalklm.commands import adapters, data, library, train
from chalklm.commands.model import Choices
from chalklm.commands.session import Session
from chalklm.files.checkpoint import Checkpoint, write_checkpoint
from chalklm.models import GPT, GPTConfig
from chalklm.training.tuning import Request, Tuning
from tests.foreign.checkpoints import TOKENISERS
from tests.foreign.samples import changed, peer_files, random_weights, referring, sent, unzipped
from tests.small import TEXT

SHAPE = {"context": 8, "width": 8, "layers": 1, "heads": 2}
RUN = SHAPE | {"steps": 4, "batch": 2, "validate_every": 1, "keep_best": True}
CODE = (files("chalklm.examples") / "gated_mlp.py").read_text("utf-8")


async def new_session():
    session = Session()
    session.opening = asyncio.ensure_future(open_backend("numpy"))  # device.open would also measure it
    await data.load(session, [data.File("rhyme.txt", TEXT[:600].encode())])
    return session


async def trained(recipe="default", tokeniser="char", code=None, lora=False):
    session = await new_session()
    await train.start(session, Choices("mini", recipe, tokeniser, 280, RUN, code), until=2, samples=False)
    if lora:
        request = Request(Tuning("lora", adapter="style", rank=2), changes={"steps": 4, "batch": 2})
        await train.finetune(session, request, until=2, samples=False)
    return session


async def checkpoints():
    """With fixed times, so that a case can be made again."""
    ways = [{}, {"recipe": "v1", "tokeniser": "bpe"}, {"recipe": "v2", "lora": True}, {"code": CODE}]
    saved = [unzipped(await library.save(await trained(**way))) for way in ways]
    return [with_history(changed(members, "run.json", seconds=1.5), clock=[[2, 1.5]]) for members in saved]


def with_history(members, **curves):
    return changed(members, "run.json", history=json.loads(members["run.json"])["history"] | curves)


async def adapter():
    """A checkpoint, and an adapter for it."""
    session = await trained(lora=True)
    return await library.save(session), unzipped(await adapters.save(session, "style"))


async def peft_adapter():
    """For the checkpoint that `adapter` gives."""
    return unzipped(await sent(await trained(lora=True), "peft"))


def untrained(kind, **options):
    tokeniser, stream = TOKENISERS[kind](), io.BytesIO()
    config = GPTConfig(tokeniser.size, **SHAPE, **options)
    write_checkpoint(stream, Checkpoint(config, tokeniser, random_weights(GPT(config))))
    return stream.getvalue()


async def exported(content, format):
    session = await new_session()
    await library.open_bytes(session, "m.zip", content)
    return unzipped(await sent(session, format))


async def gpt2s():
    """With each of the two forms of its tokeniser."""
    plain = {"position": "learned", "norm": "layer", "qk_norm": False}
    whole = await exported(untrained("gpt2", **plain), "transformers")
    whole = {name: whole[name] for name in ("config.json", "model.safetensors", "tokenizer.json")}
    older = dict(whole)
    model = json.loads(older.pop("tokenizer.json"))["model"]
    older["vocab.json"] = json.dumps(model["vocab"]).encode()
    older["merges.txt"] = "\n".join(["#version: 0.2", *map(" ".join, model["merges"])]).encode()
    return [whole, older]


async def rotary_exports():
    recipes = [await trained(recipe) for recipe in ("default", "v2")]
    return [unzipped(await sent(session, "transformers")) for session in recipes]


async def peers():
    """Plain, with BPE, with a run, with an adapter, and resting on another model."""
    plain = peer_files()
    weights = safetensors.numpy.load(plain["model.safetensors"])
    moments = {f"{name}/m": np.full((*weight.shape, 2), 0.01, np.float32) for name, weight in weights.items()}
    optimiser = {"learningRate": 0.003, "beta1": 0.9, "beta2": 0.99, "step": 5, "warmupSteps": 9, "batchSize": 2}
    losses = {"trainingMetrics": {"loss": 2.5}, "validationMetrics": {"loss": 2.6}}
    run = {
        "optimizer.safetensors": safetensors.numpy.save(moments),
        "optimizer_config.json": json.dumps(optimiser | {"clipNorm": 1, "weightDecay": 0.1}).encode(),
        "training_log.json": json.dumps([{"step": step, "duration": 9 * step} | losses for step in (1, 4)]).encode(),
    }
    listed = {"loraConfig": {"new": {"rank": 2, "alpha": 4, "variables": ["*_cAttn"]}}, "loraName": "new"}
    listed = changed(plain, "config.json", **listed)
    pair = {f"block_0_cAttn_new_lora{part}": np.ones(shape, "f") for part, shape in (("A", (16, 2)), ("B", (2, 48)))}
    bpe = await exported(untrained("genai-bpe"), "genai")
    changes = referring(plain, "https://models.invalid/base.zip")
    return [plain, bpe, plain | run, listed, changed(listed, "model.safetensors", **pair), changes]
