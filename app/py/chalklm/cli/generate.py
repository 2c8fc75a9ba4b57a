"""chalklm generate"""

import asyncio
from typing import Annotated

from typer import Option

from chalklm.cli._shared import BackendName, ModelFile, open_session
from chalklm.commands import generate
from chalklm.generation import Sampling


def run(
    model: ModelFile,
    prompt: Annotated[str, Option(help="The text to go on from.")] = "",
    max_tokens: int = Sampling.max_tokens,
    temperature: Annotated[float, Option(help="0 always takes the likeliest token.")] = Sampling.temperature,
    top_k: Annotated[int | None, Option(help="Draw from only this many of the likeliest tokens.")] = None,
    top_p: Annotated[float | None, Option(help="Draw from the likeliest tokens that make up this share.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same text.")] = None,
    backend: BackendName = "auto",
) -> None:
    """Print the prompt and what the model writes after it."""
    sampling = Sampling(max_tokens, temperature, top_k, top_p, seed)

    async def work() -> None:
        session = await open_session(backend, model)
        unprinted = [prompt]  # held back until the model has taken it

        def show(event: generate.Written) -> None:
            print(*unprinted, event.text, sep="", end="", flush=True)
            unprinted.clear()

        session.listeners.append(show)
        await generate.text(session, prompt, sampling)
        print(*unprinted)

    asyncio.run(work())
