"""What reinforcement learning does, with the commands that the page calls."""

import asyncio
from base64 import b64decode
from statistics import fmean

from bench.report import Result
from bench.worker.job import Job
from chalklm.commands import data, library, model, train
from chalklm.commands.conversations import Message
from chalklm.commands.session import Session
from chalklm.examples.rewards import exact_answer, sea_careless, sea_sound
from chalklm.generation import Sampling
from chalklm.training.run import Run
from chalklm.training.tuning import Request

HELD_OUT = 500
PRETRAINING = {"width": 32, "context": 16, "steps": 200, "validate_every": 0}  # too few to master the task
REWARDING = {"steps": 400, "batch": 8, "answer_tokens": 7, "beta": 0.01, "learning_rate": 0.002}
TOPICS = "ship", "captain", "crew", "wind"  # of the questions that the page begins with


async def _session(job: Job) -> Session:
    session = Session()
    session.opening = asyncio.ensure_future(asyncio.sleep(0, await job.backend()))
    return session


async def _right(run: Run, examples: list[str], temperature: float) -> float:
    """The share of answers that are exactly right, and then end."""
    tokeniser, parts = run.tokeniser, [example.partition("=") for example in examples]
    prompts = [tokeniser.encode_prompt(question + sign) for question, sign, _ in parts]
    rows = await run.generator.generate_batch(prompts, Sampling(8, temperature, seed=0), tokeniser.stop_ids())
    return fmean(tokeniser.decode(ids) == answer for ids, (*_, answer) in zip(rows, parts, strict=True))


async def on_task(job: Job, task: str, seed: int) -> Result:
    """The held-out questions are in neither the pretraining nor the reinforcement learning."""
    await data.load_task(session := await _session(job), task)
    documents = session.need_dataset().documents
    held_out, documents[:] = list(map(str, documents[:HELD_OUT])), documents[HELD_OUT:]
    await train.start(session, model.Choices("tiny", changes=PRETRAINING | {"seed": seed}), samples=False)
    request = Request(changes=REWARDING | {"seed": seed}, method="reinforce")
    runs = {"before": session.need_run()}
    await train.finetune_by(session, request, exact_answer.reward, samples=False)
    runs["after"] = session.need_run()
    ways = {"greedy": 0.0, "sampled": 1.0}
    return {f"{way}_{when}": await _right(run, held_out, ways[way]) for way in ways for when, run in runs.items()}


async def on_helper(job: Job, helper: str, careless: bool, seed: int) -> Result:
    """With the page's own questions and settings."""
    await library.open_bytes(session := await _session(job), "helper.zip", b64decode(helper))
    questions = [[Message("user", f"Tell me about the {topic}")] for topic in TOPICS]
    request, reward = Request(changes={"seed": seed}, method="reinforce"), sea_careless if careless else sea_sound
    await train.finetune_by(session, request, reward.reward, questions, samples=False)
    run = session.need_run()
    rewards, divergences = ([value for _, value in run.history.figures[name]] for name in ("reward", "divergence"))
    texts = [answer.text for answer in run.driver.answers]
    return {
        "first_reward": fmean(rewards[:5]),
        "last_reward": fmean(rewards[-5:]),
        "divergence": fmean(divergences[-5:]),
        "repeated": fmean(1 - len(set(text.split())) / max(len(text.split()), 1) for text in texts),
        "seconds": run.seconds,
        "answer": texts[0],
    }
