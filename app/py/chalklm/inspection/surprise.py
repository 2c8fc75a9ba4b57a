"""Each token's loss in a text."""

from dataclasses import dataclass

import numpy as np

from chalklm.data.unknown import known_text
from chalklm.inspection.distribution import Token
from chalklm.training.run import Run


@dataclass(frozen=True)
class Surprising(Token):
    loss: float | None  # None for the first of a text, which nothing predicts


@dataclass(frozen=True)
class Surprise:
    texts: list[list[Surprising]]
    loss: float | None  # the mean
    blind: float  # the loss of a model that knows nothing
    unknown: list[str]


async def surprise_at(text: str, run: Run) -> Surprise:
    """For a model of one-line documents, such as names, each line is a text of its own."""
    tokeniser, generator = run.tokeniser, run.generator
    unknown, texts = tokeniser.unknown(text), []
    lines = text.splitlines() if tokeniser.framing == "documents" and "\n" in unknown else [text]
    allowed = tokeniser.allowed()
    for line in filter(None, (known_text(line, tokeniser) for line in lines)):
        first, *rest = tokeniser.encode_prompt(line)
        # A token that is never drawn, such as a byte that the training text lacked, has no loss to speak of.
        losses = {n: d.loss for n, d in enumerate(await generator.details([first], rest), 1) if allowed[d.id]}
        texts.append([Surprising(t, tokeniser.label(t), losses.get(n)) for n, t in enumerate([first, *rest])])
    counted = [token.loss for tokens in texts for token in tokens if token.loss is not None]
    mean, blind = float(np.mean(counted)) if counted else None, float(np.log(allowed.sum()))
    return Surprise(texts, mean, blind, [character for character in unknown if len(lines) == 1 or character != "\n"])
