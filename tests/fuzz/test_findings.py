"""What the fuzzer has found, each in its smallest form."""

import asyncio
import io
import json
import random

import numpy as np
import pytest
import safetensors.numpy

from chalklm.commands import adapters, library, model, talk, train
from chalklm.errors import ChalkError
from chalklm.files.addresses import locate
from chalklm.files.safetensors import SafetensorsReader
from tests.foreign.samples import changed, peer_files, sent, unzipped, zipped
from tests.fuzz import seeds
from tests.fuzz.mutations import zip_up
from tests.fuzz.readers import check_message, open_and_use

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("error::RuntimeWarning")]
WEIGHTS, MOMENTS = "model.safetensors", "optimiser.safetensors"


@pytest.fixture(scope="module")
def sound():
    async def make():
        return unzipped(await library.save(await seeds.trained("v2")))

    return asyncio.run(make())


def filled(members, member, value, dtype=np.float32):
    arrays = safetensors.numpy.load(members[member])
    return changed(members, member, **{name: np.full(array.shape, value, dtype) for name, array in arrays.items()})


async def opened(members):
    session = await seeds.new_session()
    await library.open_bytes(session, "m.zip", members if isinstance(members, bytes) else zipped(members))
    return session


REFUSED = {
    "step should be a whole number": lambda m: changed(m, "run.json", step="2"),
    "counts in run.json": lambda m: changed(m, "run.json", step=-1),
    "position should be a whole number": lambda m: changed(m, "run.json", position=10**400),
    "seconds should be a number": lambda m: changed(m, "run.json", seconds=float("nan")),
    "the history's 'clock'": lambda m: seeds.with_history(m, clock=[[1, float("inf")]]),
    "64 levels deep": lambda m: changed(m, "run.json", kernels=json.loads("[" * 200 + "]" * 200)),
    "not numbers": lambda m: filled(m, WEIGHTS, 1e300, np.float64),
    "tokeniser is damaged .it has no tokens": lambda m: changed(m, "tokeniser.json", characters=[]),
    "tokeniser comes from a newer": lambda m: changed(m, "tokeniser.json", version=2),
    "File name in directory": lambda m: zipped(m)[:26] + b"\xff\x0f" + zipped(m)[28:],
}


@pytest.mark.parametrize("cause", REFUSED)
async def test_refused_in_one_short_line(sound, cause):
    with pytest.raises(ChalkError, match=cause) as error:
        await opened(REFUSED[cause](sound))
    check_message(error.value)


async def test_odd_names_do_no_harm(sound):
    await open_and_use(zip_up(random.Random(0), sound | {"": b"nameless"}))
    await open_and_use(zipped({f"folder\\{name}": content for name, content in sound.items()}))
    assert (await opened(changed(sound, "chalklm.json", name="a\n\ud800b"))).run.name == "a  b"
    assert (await opened(changed(peer_files(), "meta.json", name="x" * 5000))).run.name == "x" * 200


async def test_weights_that_overflow_give_no_scores(sound):
    session = await opened(changed(sound, WEIGHTS, **{"blocks.0.mlp.up.weight": np.eye(8, 32, dtype="f") * 1e30}))
    with pytest.raises(ChalkError, match="number"):
        await talk.logits(session, "the")


async def test_what_could_not_be_opened_is_not_saved(sound):
    session = await opened(filled(sound, MOMENTS, -1))  # whose square root the next step takes
    await train.resume(session, until=3, samples=False)
    with pytest.raises(ChalkError, match="cannot be saved"):
        await library.save(session)


async def test_an_adapter_that_overflows_is_not_exported():
    content, adapter = await seeds.adapter()
    session = await opened(content)
    await adapters.open(session, "a.zip", zipped(filled(adapter, "adapters.safetensors", 3e38)))
    with pytest.raises(ChalkError, match="not numbers"):
        await sent(session, "transformers")


async def test_a_long_name_of_a_weight_is_not_quoted_whole(sound):
    with pytest.raises(ChalkError, match="another model") as error:
        (await opened(sound)).run.model.write_weights({"a" * 5000: np.ones(1)})
    check_message(error.value)


def test_an_empty_tensor_with_vast_sides():
    header = json.dumps({"a": {"dtype": "F32", "shape": [0] + [999] * 7, "data_offsets": [0, 0]}}).encode().ljust(999)
    content = len(header).to_bytes(8, "little") + header
    with pytest.raises(ChalkError, match="impossible shape"):
        dict(SafetensorsReader(io.BytesIO(content), len(content), "m"))


@pytest.mark.parametrize("host", ["℀.invalid", "[:]", "a.invalid:99999", "trusted.invalid@other.invalid", "a\\b", "?"])
def test_an_impossible_or_misleading_host(host):
    with pytest.raises(ChalkError, match="is not an address"):
        locate(f"https://{host}/m.zip")


@pytest.mark.parametrize("choice", ["preset", "recipe", "tokeniser"])
async def test_a_long_word_from_a_link_is_not_quoted_whole(choice):
    with pytest.raises(ChalkError, match=f"no {choice} called") as error:
        await model.plan(await seeds.new_session(), model.Choices(**{choice: "x" * 5000}))
    check_message(error.value)
