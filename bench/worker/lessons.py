"""Does what each lesson asks of a pupil, with the commands that the page calls."""

import asyncio
import re
from base64 import b64decode
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.report import Result
from chalklm.backends import Backend
from chalklm.commands import data, inside, library, model, talk, train
from chalklm.commands.conversations import Message
from chalklm.commands.prompts import Prompt
from chalklm.commands.session import Session
from chalklm.commands.watching import Scored
from chalklm.data.dataset import ReadOptions
from chalklm.data.tasks import TASKS
from chalklm.generation import Sampling
from chalklm.inspection.following import Followed
from chalklm.training.tuning import Request, Tuning

# Those that the Fine-tune view begins with.
EXAMPLES = {"Hello": "Hello, friend.", "Who are you?": "I am a small model.", "What do cats say?": "Cats say miaow."}
HELD_OUT = ("Kai", "Otto", "Nina")


class Pupil:
    """A page on which one of a lesson's buttons has been pressed, and then Train."""

    def __init__(self, backend: Backend) -> None:
        self.session, self.events = Session(), list[Any]()
        self.session.listeners.append(self.events.append)
        self.session.opening = asyncio.ensure_future(asyncio.sleep(0, backend))

    async def follow(self, link: dict[str, Any], seed: int) -> None:
        if "model" in link:
            return await library.open_bytes(self.session, "ready.zip", b64decode(link["model"]))
        changes: dict[str, Any] = link | {"seed": seed}
        if "text" in changes:
            text = data.File("text.txt", changes.pop("text").encode())
            await data.load(self.session, [text], ReadOptions(encoding="utf-8", lines=True))
        elif (name := changes.pop("dataset")) in TASKS:
            await data.load_task(self.session, name)
        else:
            await data.load_files(self.session, [Path(f"starter-{name}.txt")], ReadOptions(encoding="utf-8"))
        chosen: dict[str, Any] = {
            name: changes.pop(name) for name in ("preset", "tokeniser", "vocabulary") if name in changes
        }
        await train.start(self.session, model.Choices(**chosen, changes=changes), samples=False)

    @property
    def losses(self) -> list[float]:
        return list(self.session.need_run().history.losses)

    @property
    def loss(self) -> float:
        return float(np.mean(self.losses[-20:]))

    @property
    def validation(self) -> list[float]:
        return [loss for _, loss in self.session.need_run().history.validation]

    @property
    def documents(self) -> list[str]:
        return list(map(str, self.session.need_dataset().documents))

    async def write(self, prompt: str = "", temperature: float = 0, seed: int = 0, tokens: int = 20) -> str:
        return await talk.text(self.session, prompt, Sampling(tokens, temperature=temperature, seed=seed))

    async def ask(self, question: str) -> str:
        prompt = Prompt(chat=[Message("user", question)])
        return (await talk.write(self.session, prompt, Sampling(60, temperature=0))).text

    async def copied(self, temperature: float) -> float:
        """The share of the lines that it writes which stand in its text."""
        known = set(self.documents)
        return float(np.mean([await self.write("", temperature, seed) in known for seed in range(60)]))

    async def look(self, text: str, off: list[int] | None = None) -> Followed:
        return await inside.follow(self.session, self.session.need_run().tokeniser.encode_prompt(text), off)

    async def probability(self, text: str, letter: str, off: list[int] | None = None) -> float:
        weights = np.exp((await self.look(text, off)).forward.logits)
        return float(weights[self.session.need_run().tokeniser.encode(letter)[0]] / weights.sum())


async def predicting(names: Pupil) -> Result:
    return {
        "first loss": names.losses[0],
        "last loss": names.loss,
        "share of names that are new": 1 - await names.copied(1),
        "r is likeliest after Ma": await names.write("Ma", tokens=1) == "r",
        "names written at temperature 0": len({await names.write(seed=seed) for seed in range(5)}),
    }


async def tokens(letters: Pupil, pieces: Pupil) -> Result:
    known, real = set(re.findall(r"\w+", letters.documents[0])), []
    for pupil in (letters, pieces):
        words = re.findall(r"\w+", await pupil.write("", 1, tokens=1500))
        real.append(np.mean([word in known for word in words]))
    encode = pieces.session.need_run().tokeniser.encode
    english, spanish = map(encode, ("They found a ball", "Encontraron una pelota"))
    return {
        "tokens in Spanish / in English": len(spanish) / len(english),
        "first loss on pieces, over that on letters": pieces.losses[0] - letters.losses[0],
        "share of real words from pieces, over that from letters": real[1] - real[0],
    }


async def memorising(codes: Pupil, names: Pupil) -> Result:
    said = {name: f"{name} has code" + await codes.write(f"{name} has code") for name in ("Ben", "Tina", *HELD_OUT)}
    return {
        "loss on the codes": codes.loss,
        "validation loss on the codes": codes.validation[-1],
        "its rise from its best": codes.validation[-1] - min(codes.validation),
        "gives Ben's code": said["Ben"] in codes.documents,
        "gives Tina a code": bool(re.fullmatch(r"Tina has code \d{3,5}", said["Tina"])),
        "held-out codes that it gives": sum(said[name] in codes.documents for name in HELD_OUT),
        "gap between the losses on names": abs(names.validation[-1] - names.loss),
        "share of codes copied, over that of names": await codes.copied(0.6) - await names.copied(0.6),
    }


async def attention(without: Pupil, having: Pupil) -> Result:
    right = [[event.right for event in pupil.events if isinstance(event, Scored)][-1] for pupil in (without, having)]
    sizes = [(await model.describe(pupil.session)).parameters for pupil in (without, having)]
    text = "chalk=kl"
    stages = [stage for layer in (await having.look(text)).forward.layers for stage in layer.stages]
    found = [stage.attention for stage in stages if stage.attention]
    weight = max(
        np.reshape(each.weights, (len(each.heads), -1))[:, text.index("a") - len(text)].max() for each in found
    )
    ablated = [await having.probability(text, "a", [head]) for each in found for head in each.heads]
    fall = await having.probability(text, "a") - min(ablated)
    return {
        "right without attention": right[0],
        "right with attention": right[1],
        "parameters without / with": sizes[0] / sizes[1],
        "a is likeliest after chalk=kl": await having.write(text, tokens=1) == "a",
        "most attention that a head gives to a": weight,
        "largest fall in the probability of a with one head off": fall,
    }


async def bias(names: Pupil, lopsided: Pupil, balanced: Pupil) -> Result:
    usual, *others = [(await inside.surprise(names.session, name)).loss for name in ("Marianne", "Oluwaseun", "Nguyen")]
    said = [(await lopsided.write(f"The {job} said")).split()[0] for job in ("nurse", "pilot")]
    return {
        "surprise at Marianne": usual,
        "least surprise at the other two": min(other or 0 for other in others),
        "lopsided: probability of she": await lopsided.probability("The nurse said ", "s"),
        "lopsided: the nurse is she and the pilot he": said == ["she", "he"],
        "balanced: the lower of she and he": min([await balanced.probability("The nurse said ", c) for c in "sh"]),
    }


async def assistant(stories: Pupil, helper: Pupil) -> Result:
    written = [[Message("user", question), Message("assistant", answer)] for question, answer in EXAMPLES.items()]
    request = Request(Tuning("full"), "grow", {"seed": stories.session.need_run().settings.seed})
    await train.finetune(stories.session, request, written, samples=False)
    return {
        "examples answered word for word": sum([await stories.ask(ask) == answer for ask, answer in EXAMPLES.items()]),
        "says woof": "woof" in await stories.ask("What do dogs say?"),
        "Helper gets 12 + 25": await helper.ask("What is 12 + 25?") == "12 + 25 = 37",
        "Helper gets 70 + 85": "155" in await helper.ask("What is 70 + 85?"),
    }


LESSONS: list[Callable[..., Awaitable[Result]]] = [predicting, tokens, memorising, attention, bias, assistant]


async def play(job: Any, lesson: str, links: list[dict[str, Any]], seeds: list[int]) -> Result:
    """Each figure, with a value for each seed."""
    backend, found = await job.backend(), Result()
    measure = next(each for each in LESSONS if each.__name__ == lesson)
    for seed in seeds:
        pupils = [Pupil(backend) for _ in links]
        for pupil, link in zip(pupils, links, strict=True):
            await pupil.follow(link, seed)
        for figure, value in (await measure(*pupils)).items():
            found.setdefault(figure, []).append(round(float(value), 3))
    return found
