"""chalklm generate"""

import asyncio
from typing import Annotated

from typer import Option

from chalklm.cli._shared import BackendName, FollowReference, ModelFile, RunCode, WeightBits, open_session
from chalklm.commands import adapters, talk
from chalklm.commands.conversations import Message
from chalklm.commands.prompts import Prompt
from chalklm.generation import Sampling, Search


def run(
    model: ModelFile,
    prompt: Annotated[str, Option(help="The text to go on from.")] = "",
    max_tokens: Annotated[int, Option(help="The most tokens to write.")] = Sampling.max_tokens,
    temperature: Annotated[float, Option(help="0 always takes the likeliest token.")] = Sampling.temperature,
    top_k: Annotated[int | None, Option(help="Draw from only this many of the likeliest tokens.")] = None,
    top_p: Annotated[float | None, Option(help="Draw from the likeliest tokens that make up this share.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same text.")] = None,
    chat: Annotated[bool, Option("--chat", help="Take the prompt as a question, and print the answer alone.")] = False,
    beams: Annotated[int | None, Option(help="Search this many ways at once for the likeliest text.")] = None,
    adapter: Annotated[str | None, Option(help="Use this one of the model's adapters.")] = None,
    backend: BackendName = "auto",
    follow_reference: FollowReference = False,
    run_code: RunCode = False,
    bits: WeightBits = None,
) -> None:
    """Print the prompt and what the model writes after it."""
    sampling = Sampling(max_tokens, temperature, top_k, top_p, seed)

    async def work() -> None:
        session = await open_session(backend, model, follow_reference, run_code, bits)
        if adapter is not None:
            await adapters.attach(session, adapter)
        asked = Prompt(chat=[Message("user", prompt)]) if chat else Prompt(prompt)
        unprinted = [asked.text]  # held back until the model has taken it
        if beams is not None:
            print(asked.text + (await talk.beams(session, asked, Search(beams, max_tokens)))[0].text)
            return

        def show(event: talk.Written) -> None:
            print(*unprinted, event.text, sep="", end="", flush=True)
            unprinted.clear()

        session.listeners.append(show)
        await talk.write(session, asked, sampling)
        print(*unprinted)

    asyncio.run(work())
