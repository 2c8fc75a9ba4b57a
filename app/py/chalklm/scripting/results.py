"""What a script is shown of a model: a token's way through it, its history and its tokeniser."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from chalklm import tokenisers
from chalklm.commands.prompts import Prompt, ask, known_ids
from chalklm.commands.session import Session
from chalklm.data.dataset import tidy
from chalklm.graph import Array
from chalklm.inspection import look
from chalklm.scripting.arguments import checked
from chalklm.training.history import Curve


@dataclass(frozen=True)
class History:
    """Each curve is a list of (step, value)."""

    losses: Array  # one a step
    validation: Curve
    accuracy: Curve
    bits_per_byte: Curve
    figures: dict[str, Curve]  # the loop's own


class Tokeniser:
    def __init__(self, tokeniser: tokenisers.Tokeniser) -> None:
        self._tokeniser = tokeniser

    @property
    def tokens(self) -> list[str]:
        """The label of each, by id."""
        return [self._tokeniser.label(token) for token in range(self._tokeniser.size)]

    @checked
    def encode(self, text: str) -> list[int]:
        """No special tokens are added."""
        return list(self._tokeniser.encode(tidy(text)).tolist())

    @checked
    def decode(self, ids: Iterable[int]) -> str:
        return self._tokeniser.decode(known_ids(list(ids), self._tokeniser))


@dataclass(frozen=True)
class Look:
    """At the last token of a text. The lists have an entry a layer, which is None if it has no such thing."""

    tokens: list[str]  # that the model saw
    states: list[Array | None]  # (width,), after the layer
    attention: list[Array | None]  # (heads, tokens)
    logits: Array


async def look_at(session: Session, text: str, off: Collection[int]) -> Look:
    tokeniser, generator, ids = await ask(session, Prompt(text))
    forward = await look(generator, ids, off)
    heads = ([stage.attention.weights for stage in layer.stages if stage.attention] for layer in forward.layers)
    return Look(
        tokens=[tokeniser.label(token) for token in ids[-forward.tokens :]],
        states=[layer.state for layer in forward.layers],
        attention=[np.concatenate(weights) if weights else None for weights in heads],
        logits=forward.logits[: tokeniser.size],
    )
