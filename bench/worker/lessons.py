"""Trains the lessons' runs with the commands that the Train button calls."""

import asyncio
import math
from pathlib import Path
from typing import Any

from bench.report import Result
from bench.worker.bigram import counting_loss
from chalklm.backends import Backend
from chalklm.commands import data, model, train
from chalklm.commands.model import Choices
from chalklm.commands.session import Session
from chalklm.commands.tasks import Scored
from chalklm.data.tasks import TASKS
from chalklm.generation import Sampling

SAMPLES = 60


async def written(session: Session, backend: Backend) -> Result:
    """How many of the model's names start with a capital and have a vowel, and how many are not in the text."""
    held, names = session.need_model(), []
    prompt, stop = held.tokeniser.encode_prompt(""), held.tokeniser.stop_ids()
    for seed in range(SAMPLES):
        pieces = held.generator(backend).generate(prompt, Sampling(15, seed=seed), stop)
        names.append(held.tokeniser.decode([token async for piece in pieces for token in piece]))
    known = set(session.need_dataset().documents)
    shaped = sum(name.istitle() and bool(set(name.lower()) & set("aeiouy")) for name in names)
    return {"shaped": shaped / SAMPLES, "new": sum(name not in known for name in names) / SAMPLES, "names": names}


async def follow(backend: Backend, dataset: str, preset: str, **changes: Any) -> Result:
    session = Session()
    events: list[Any] = []
    session.listeners.append(events.append)
    session.opening = asyncio.ensure_future(asyncio.sleep(0, backend))
    if dataset in TASKS:
        await data.load_task(session, dataset)
    else:
        await data.load_files(session, [Path(f"starter-{dataset}.txt")])
    await train.start(session, Choices(preset, changes=changes), samples=False)
    trainer = session.need_model().trainer
    assert trainer is not None
    losses, validation = trainer.history.losses, trainer.history.validation
    best_step, best = min(validation, key=lambda point: point[1])
    result: Result = {
        "first": losses[0],
        "training": math.fsum(losses[-50:]) / len(losses[-50:]),
        "validation": validation[-1][1],
    }
    result |= {"best": best, "best_step": best_step, "steps": trainer.step, "seconds": trainer.seconds}
    result["parameters"] = (await model.describe(session)).parameters
    if dataset in TASKS:
        last = [event for event in events if isinstance(event, Scored)][-1]
        return result | {"right": last.right / last.total}
    return result | {"pairs": counting_loss(trainer.corpus, 0.05)} | await written(session, backend)


async def follow_all(job: Any, runs: dict[str, dict[str, Any]]) -> Result:
    backend = await job.backend()
    return {label: await follow(backend, **settings | job.changes) for label, settings in runs.items()}
