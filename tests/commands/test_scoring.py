"""Bits per byte, against transformers and against scores that are known in advance."""

import io
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from chalklm.commands import data, device, export, library, scoring
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.files.checkpoint import Checkpoint, write_checkpoint
from chalklm.inspection import unseen
from chalklm.models import GPT
from chalklm.models.code import original_source
from chalklm.tokenisers import BPETokeniser, CharTokeniser
from chalklm.training.presets import plan_run
from tests.foreign.samples import random_weights

pytestmark = pytest.mark.anyio

UNSEEN = "the öx saw the hen.\nthe cat bit the dog, and the dog saw the cat.\nthe end"
LETTERS = sorted(set(UNSEEN + "qyz"))  # 32 ids in all, so the model has no padding, which an export would cut off


@pytest.fixture
def anyio_backend():
    return "asyncio"


def saved(tokeniser, context=8, scale=1.0, code=None):
    config = replace(plan_run("mini", "v1", tokeniser.size)[0], context=context, width=16)
    weights = {name: weight * np.float32(scale) for name, weight in random_weights(GPT(config)).items()}
    write_checkpoint(stream := io.BytesIO(), Checkpoint(config, tokeniser, weights, code=code))
    return stream


async def reading(text):
    session = Session()
    await device.open(session, "numpy")
    await data.load(session, [data.File("unseen.txt", text.encode())])
    return session


async def bits_per_byte(text, file):
    return (await scoring.score(await reading(text), "model.zip", file)).bits_per_byte


@pytest.mark.parametrize(
    ("tokeniser", "context"),
    [
        (CharTokeniser(LETTERS), 8),
        (CharTokeniser(LETTERS), 128),
        (BPETokeniser.train([UNSEEN * 3], 280), 5),
        (CharTokeniser([*LETTERS[1:], "!"]).framed("documents"), 8),
    ],
)
async def test_transformers_gives_the_same_score_a_token_at_a_time(tmp_path, monkeypatch, tokeniser, context):
    monkeypatch.setattr(unseen, "MOST_TOKENS", 24)  # several batches, the last not full
    session, file = await reading(UNSEEN), saved(tokeniser, context)
    ours = await scoring.score(session, "model.zip", file)
    assert session.run is None
    await library.open_bytes(session, "model.zip", file.getvalue())
    await export.export_to(session, tmp_path / "out", "transformers")
    model, words = (kind.from_pretrained(tmp_path / "out") for kind in (AutoModelForCausalLM, AutoTokenizer))
    if tokeniser.framing == "text":
        ids = words.encode("\n") + words.encode(UNSEEN)
    else:
        ids = [token for line in UNSEEN.split("\n") for token in [*words.encode(line), words.eos_token_id]][:-1]
    nats = 0.0
    for place, token in enumerate(ids):
        start = next(start for start in range(0, place + 1, context // 2) if place - start <= context)
        if place and token != words.bos_token_id:
            nats -= torch.log_softmax(model(torch.tensor([ids[start:place]])).logits[0, -1], -1)[token].item()
    assert ours.bits_per_byte == pytest.approx(nats / math.log(2) / len(UNSEEN.encode()), rel=1e-5)


@pytest.mark.parametrize("context", [1, 2, 7, 64])
@pytest.mark.parametrize("framing", ["text", "documents", "conversations"])
async def test_a_uniform_model_pays_once_for_each_token_and_8_bits_for_each_unknown_byte(context, framing):
    file = saved(CharTokeniser("abcdeä").framed(framing), context, scale=0)  # 16 ids: 4 bits a token
    line_break = 8 if framing == "text" else 4  # unknown, or said with <eos>
    assert await bits_per_byte("abä€cab\r\nxdeäabc", file) == pytest.approx((12 * 4 + 4 * 8 + line_break) / 19)
    assert await bits_per_byte("a", file) == pytest.approx(4)
    assert await bits_per_byte("🙂", file) == 8


async def test_edited_code_is_shown_and_not_run_unless_that_is_asked_for():
    session, tokeniser = await reading(UNSEEN), CharTokeniser(LETTERS)
    trap = "raise RuntimeError('it ran')"
    assert await scoring.score(session, "m", saved(tokeniser, code=trap)) == scoring.Outcome(None, trap)
    edited = await scoring.score(session, "m", saved(tokeniser, code=original_source() + "# edited\n"), run_code=True)
    assert edited == await scoring.score(session, "m", saved(tokeniser))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
async def test_what_cannot_be_scored_is_refused_with_the_reason():
    overflowing = original_source().replace("return x + self.mlp(", "return 1e30 * (1e30 * x) + self.mlp(")
    with pytest.raises(ChalkError, match="not numbers"):
        await scoring.score(await reading(UNSEEN), "m", saved(CharTokeniser(LETTERS), code=overflowing), run_code=True)
    with pytest.raises(ChalkError, match=r"model\.zip"):
        await bits_per_byte(UNSEEN, io.BytesIO(b"no zip"))
    with pytest.raises(ChalkError, match="1,000,000"):
        await bits_per_byte("ab " * 400_000, saved(CharTokeniser(LETTERS)))
