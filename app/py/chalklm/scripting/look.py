"""What a script is shown of a token's way through the model."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from chalklm.commands.prompts import Prompt, ask
from chalklm.commands.session import Session
from chalklm.graph import Array
from chalklm.inspection import look


@dataclass(frozen=True)
class Look:
    """At the last token of a text. The lists have an entry a layer, which is None if it has no such thing."""

    tokens: list[str]  # that the model saw
    states: list[Array | None]  # (width,), after the layer
    attention: list[Array | None]  # (heads, tokens)
    logits: Array


async def look_at(session: Session, text: str, off: Collection[int]) -> Look:
    tokeniser, generator, ids = await ask(session, Prompt(text))
    journey = await look(generator, ids, off)
    heads = ([stage.attention.weights for stage in layer.stages if stage.attention] for layer in journey.layers)
    return Look(
        tokens=[tokeniser.label(token) for token in ids[-journey.tokens :]],
        states=[layer.state for layer in journey.layers],
        attention=[np.concatenate(weights) if weights else None for weights in heads],
        logits=journey.logits[: tokeniser.size],
    )
