"""chalklm inspect"""

import asyncio
import json
from typing import Annotated

import numpy as np
from typer import Option

from chalklm.cli._shared import BackendName, FollowReference, ModelFile, RunCode, WeightBits, open_session
from chalklm.commands import talk
from chalklm.commands.model import ModelInfo, describe
from chalklm.records import to_json
from chalklm.tokenisers import Tokeniser

SHOWN_GUESSES = 10


def run(
    model: ModelFile,
    text: Annotated[str | None, Option(help="Show this text's tokens, and the logits for the next one.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    backend: BackendName = "auto",
    follow_reference: FollowReference = False,
    run_code: RunCode = False,
    bits: WeightBits = None,
) -> None:
    """Describe a checkpoint, or show what it expects after a text."""

    async def work() -> None:
        session = await open_session("numpy" if text is None else backend, model, follow_reference, run_code, bits)
        if text is None:
            _show_model(await describe(session), as_json)
        elif as_json:
            scores = await talk.logits(session, text)
            print(json.dumps({"ids": scores.ids, "logits": scores.logits.tolist()}))
        else:
            _show_guesses(await talk.logits(session, text), session.need_run().tokeniser)

    asyncio.run(work())


def _show_model(info: ModelInfo, as_json: bool) -> None:
    facts = {"name": info.name, "parameters": info.parameters, "tokeniser": info.tokeniser, "step": len(info.losses)}
    facts |= {"validation_loss": info.validation[-1][1] if info.validation else None} | to_json(info.config)
    print(json.dumps(facts) if as_json else "\n".join(f"{name:<16} {value!r}" for name, value in facts.items()))


def _show_guesses(scores: talk.Logits, tokeniser: Tokeniser) -> None:
    print("Tokens:", *(repr(tokeniser.label(token)) for token in scores.ids))
    odds = np.exp(scores.logits - scores.logits.max())
    for token in np.argsort(-odds)[:SHOWN_GUESSES].tolist():
        print(f"{odds[token] / odds.sum():6.1%}  {tokeniser.label(token)!r}")
