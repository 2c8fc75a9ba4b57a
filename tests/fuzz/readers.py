"""How each reader is given damaged input, and what is then asked of the result."""

import contextlib
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import safetensors

from chalklm.commands import adapters, data, library, model, talk, train
from chalklm.commands.conversations import Message
from chalklm.commands.prompts import Prompt
from chalklm.commands.registry import parameters_of
from chalklm.commands.session import Session
from chalklm.data.dataset import ReadOptions
from chalklm.errors import ChalkError
from chalklm.files.addresses import locate
from chalklm.files.checkpoint import check_checkpoint
from chalklm.files.safetensors import SafetensorsReader
from chalklm.generation import Sampling
from chalklm.records import MismatchError, from_fields, to_json
from tests.data.samples import every_format
from tests.data.test_chats import EXPORTS
from tests.data.test_instructions import RECORDS
from tests.foreign.checkpoints import TOKENISERS
from tests.foreign.samples import UNICODE, sent, unzipped, zipped
from tests.fuzz import seeds
from tests.fuzz.links import WORDS, odd_query
from tests.fuzz.mutations import TEXTS, mutate_members, mutate_safetensors, zip_up

MEANINGFUL = [*WORDS, *TEXTS, *TOKENISERS, "genai-char", "documents", "conversations", "conversational", "code"]
MEANINGFUL += ["gpt2", "GenAI_NanoGPT_v1", "useRope", "n_inner", "window", "embedding", "final_norm.gain", "style"]
MOST_PARAMETERS = 20_000  # a link for a larger model is only planned


def check_message(error):
    message = str(error)
    assert message.isprintable(), f"The message is not one plain line: {message!a:.200}"
    assert len(message) < 500, f"The message is too long: {message:.200}"


@contextlib.contextmanager
def refusable():
    try:
        yield
    except ChalkError as error:
        check_message(error)


async def use(session, run_code=False):
    """What people do next with a model that has opened."""
    held, sampling = session.run, Sampling(2, seed=0)
    json.dumps(to_json(await model.describe(session), []), ensure_ascii=False).encode()
    tokeniser = held.tokeniser
    tokeniser.decode(range(tokeniser.size)), list(map(tokeniser.label, range(tokeniser.size)))
    with refusable():
        tokeniser.decode(tokeniser.encode_many(UNICODE)[0])
    with refusable():
        assert np.isfinite((await talk.logits(session, "the cat")).logits).all(), "The logits are not finite."
    for prompt in Prompt(""), Prompt(chat=[Message("user", "the")]):
        with refusable():
            await talk.write(session, prompt, sampling)
    for format in "transformers", "genai", "gguf", "peft":
        with refusable():
            await sent(session, format)
    with refusable():
        await train.resume(session, until=len(held.history.losses) + 1, samples=False)
    saved = await library.save(session)
    try:
        await library.open_bytes(session, "again.zip", saved, run_code)
    except ChalkError as error:
        raise AssertionError(f"What was saved does not open: {error}") from error


async def open_and_use(*contents):
    """As the page does it, so that an address comes back and is not fetched. Damaged code is never run."""
    session = await seeds.new_session()
    sources = [library.Files("m.zip", {"m.zip": io.BytesIO(content)}) for content in contents]
    asked = await library.open(session, sources)
    if trusted := asked == library.Unasked(seeds.CODE):
        await library.open(session, sources, run_code=True)
    if session.run:
        await use(session, trusted)


class Reader:
    """`make` gives a damaged input, as bytes. `read` opens and uses it, or raises ChalkError."""

    async def __aenter__(self):
        self.seeds = await self.find_seeds()
        return self

    async def __aexit__(self, *_):
        pass

    def make(self, chance):
        return zip_up(chance, mutate_members(chance, chance.choice(self.seeds), words=MEANINGFUL))

    async def read(self, content):
        await open_and_use(content)


class Checkpoints(Reader):
    find_seeds = staticmethod(seeds.checkpoints)

    async def read(self, content):
        with refusable():
            check_checkpoint(io.BytesIO(content), "m.zip")
        await open_and_use(content)


class Safetensors(Reader):
    async def find_seeds(self):
        return [seed[name] for seed in await seeds.checkpoints() for name in seed if name.endswith(".safetensors")]

    def make(self, chance):
        return mutate_safetensors(chance, chance.choice(self.seeds))

    async def read(self, content):
        """If the format's own library also reads the file, the two must agree."""
        ours = dict(SafetensorsReader(io.BytesIO(content), len(content), "m.safetensors"))
        with contextlib.suppress(safetensors.SafetensorError):
            for name, theirs in safetensors.deserialize(content):
                assert list(ours[name].shape) == theirs["shape"]
                assert theirs["dtype"] == "BF16" or ours[name].tobytes() == theirs["data"]


class Tokenisers(Reader):
    """Ours, the peer's and Hugging Face's, each inside a model."""

    async def find_seeds(self):
        ours = [unzipped(seeds.untrained(kind)) for kind in TOKENISERS]
        return ours + (await seeds.peers())[:2] + await seeds.gpt2s()

    def make(self, chance):
        seed = chance.choice(self.seeds)
        among = [name for name in seed if name.startswith(("token", "vocab", "merges"))]
        return zip_up(chance, mutate_members(chance, seed, among, MEANINGFUL))


class Adapters(Reader):
    async def find_seeds(self):
        self.model, adapter = await seeds.adapter()
        return [adapter, await seeds.peft_adapter()]

    async def read(self, content):
        session = await seeds.new_session()
        await library.open_bytes(session, "m.zip", self.model)
        await adapters.open(session, "a.zip", content)
        await use(session)


class Foreign(Reader):
    """The peer's zips, and those of `transformers`."""

    async def find_seeds(self):
        return await seeds.peers() + await seeds.gpt2s() + await seeds.rotary_exports()

    async def read(self, content):
        with refusable():
            await open_and_use(content, zipped(self.seeds[0]))  # with a base, in case it rests on one
        await open_and_use(content)


class Links(Reader):
    """Through the page's own TypeScript, then Python."""

    async def __aenter__(self):
        command = ["node", Path(__file__).with_name("link.mjs")]
        self.node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self

    async def __aexit__(self, *_):
        self.node.communicate()

    def make(self, chance):
        return odd_query(chance).encode()

    async def read(self, content):
        self.node.stdin.write(content + b"\n")
        self.node.stdin.flush()
        page = json.loads(self.node.stdout.readline())
        if page["model"]:
            assert locate(page["model"]).url.lower().startswith(("http://", "https://"))
        try:
            choices = from_fields(parameters_of(model.plan), {"choices": page["choices"]}, "model.plan")["choices"]
        except MismatchError as error:  # which the worker shows
            raise ChalkError(str(error)) from error
        session = await seeds.new_session()
        plan = await model.plan(session, choices)
        assert await model.plan(session, model.Choices(**page["again"])) == plan, "The copied link gives another plan."
        if plan.parameters <= MOST_PARAMETERS and plan.settings.batch <= 256:
            await train.start(session, choices, until=1, samples=False)
            await use(session)


class Texts(Reader):
    """Every format of text to learn from. The file's name is the first line of a case."""

    async def find_seeds(self):
        records = {f"{form}.json": json.dumps([record] * 2) for form, record in RECORDS.items()}
        files = {name: content for name, content, _ in every_format()} | EXPORTS | records
        return [(name, each.encode() if isinstance(each, str) else each) for name, each in files.items()]

    def make(self, chance):
        name, content = chance.choice(self.seeds)
        if content.startswith(b"PK"):
            content = zip_up(chance, mutate_members(chance, unzipped(content), words=MEANINGFUL))
        else:
            content = next(iter(mutate_members(chance, {name: content}, words=MEANINGFUL).values()), b"")
        return f"{name}\n".encode() + content

    async def read(self, content):
        name, _, content = content.partition(b"\n")
        session = Session()
        for options in ReadOptions(), ReadOptions(assistant="Bo", cut_licence=True):
            json.dumps(to_json(await data.load(session, [data.File(name.decode(), content)], options)))
            await data.encoded_for(session, "char", 0)


KINDS = Checkpoints, Safetensors, Tokenisers, Adapters, Foreign, Links, Texts
READERS = {kind.__name__.lower(): kind for kind in KINDS}
