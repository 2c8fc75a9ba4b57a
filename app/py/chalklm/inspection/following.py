"""One token's forward pass in a run's model, with each layer's guesses and what an ablation changes."""

import contextlib
from dataclasses import dataclass, replace

from chalklm.inspection.distribution import Guess, guesses, probabilities
from chalklm.inspection.forward_pass import ForwardPass, look
from chalklm.records import Floats
from chalklm.training.run import Run


@dataclass(frozen=True)
class Followed:
    step: int
    forward: ForwardPass  # without the logits of its layers,
    guesses: list[list[Guess] | None]  # which these stand for: before the first layer, and after each
    usual: Floats | None  # the logits with every head on, if some are off


async def follow_token(run: Run, ids: list[int], off: list[int] | None, given: int | None) -> Followed:
    """The last token's way through the model, with the heads in `off` silenced.

    The first `given` ids are the prompt. The model sees what it would if it had gone on to write the rest.
    """
    tokeniser, generator, usual = run.tokeniser, run.generator, None
    ids = generator.window(ids[:given], ids[given:] if given else ())
    # Two looks that are compared must see the same weights.
    async with run.paused() if off else contextlib.nullcontext():
        forward = await look(generator, ids, off or ())
        if off:
            usual = (await look(generator, ids)).logits
    allowed, stops = tokeniser.allowed(), [forward.entry, *forward.layers]
    best = [None if stop.logits is None else guesses(probabilities(stop.logits, allowed), tokeniser) for stop in stops]
    entry, *layers = (replace(stop, logits=None) for stop in stops)
    return Followed(len(run.history.losses), replace(forward, entry=entry, layers=layers), best, usual)
