"""Finds a size that will fit, for a run that the device has no room for."""

from dataclasses import replace

import numpy as np

from chalklm.backends import Backend, TooLargeError
from chalklm.data import Corpus, Split
from chalklm.errors import ChalkError
from chalklm.graph.graph import bytes_of
from chalklm.training.presets import PRESETS
from chalklm.training.state import RunState
from chalklm.training.step import Layout, NoRoomError
from chalklm.training.stepping import next_step

SHORTEST_ADVISED = 64  # tokens


def blank_corpus(window: int, masked: bool = False) -> Corpus:
    """Enough to trace a step on."""
    split = Split(np.zeros(2 * window + 2, np.uint16), np.ones(2 * window + 2, bool) if masked else None)
    return Corpus(split, split)


def with_advice(error: NoRoomError, run: RunState, backend: Backend) -> TooLargeError:
    """It names a size that has been planned in its thriftiest layout, and found to fit."""

    def will_fit(other: RunState, **changes: object) -> bool:
        settings = replace(other.settings, **changes)  # type: ignore[arg-type]
        try:
            step = next_step(other, backend, settings=settings, corpus=blank_corpus(other.window))
            if step is None or bytes_of(step.graph.variables, [step.graph]) > error.room:
                return False
            thrifty = Layout(step.traced.recording.log_scale is not None, True, step.rows)
            return backend.memory(step.graphs(thrifty), thrifty.half) <= error.room
        except ChalkError:
            return False

    def advice() -> str:
        if not run.loop.predicts:
            return "Train an adapter, and choose a shorter window or fewer answer tokens, or a smaller model."
        if (run.settings.accumulate or run.settings.recompute is False) and will_fit(run):
            return "It will fit if accumulation and recomputing are left automatic."
        window = run.window
        while (window := window // 2) >= SHORTEST_ADVISED:
            if will_fit(run, window=window):
                return f"A context (or training window) of {window} tokens will fit."
        for name, size in reversed(PRESETS.items()):
            shape = {"layers": size.layers, "heads": size.heads, "width": size.width, "context": size.context}
            smaller = RunState(type(run.model)(replace(run.model.config, **shape)), run.base_tokeniser, loop=run.loop)  # type: ignore[arg-type]
            smaller.settings = replace(run.settings, batch=size.batch, window=None, trainable=None)
            if will_fit(smaller):
                listed = ", ".join(f"{key} {value}" for key, value in shape.items())
                return f"Choose a smaller model: the preset {name} ({listed}) will fit."
        return "Choose fewer layers, a smaller width or a smaller vocabulary, or another back end."

    return TooLargeError(f"{error} {advice()}")
