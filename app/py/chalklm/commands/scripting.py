"""The commands as plain functions, for users' scripts. `chalklm` exports these."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from chalklm.commands import checkpoint, data, device, generate
from chalklm.commands.model import Choices
from chalklm.commands.session import Session
from chalklm.commands.train import Report, interrupt, start
from chalklm.generation import Sampling
from chalklm.graph import Array
from chalklm.training import Progress

T = TypeVar("T")


class Model:
    """A model with its tokeniser. `train` and `load` make one."""

    def __init__(self, backend: str) -> None:
        self._session = Session()
        self._wait(device.open(self._session, backend))

    def generate(self, prompt: str = "", **sampling: Any) -> str:
        """What follows the prompt. The options are max_tokens, temperature, top_k, top_p and seed."""
        return self._wait(generate.text(self._session, prompt, Sampling(**sampling)))

    def logits(self, text: str) -> Array:
        """A score for each token that could follow the text."""
        return self._wait(generate.scores(self._session, text)).logits

    def weights(self) -> dict[str, Array]:
        return self._wait(self._session.need_model().model.read_weights())

    def save(self, path: str | PathLike[str]) -> None:
        self._wait(checkpoint.save_file(self._session, Path(path)))

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        """In a thread of its own, since a notebook's thread already runs an event loop."""
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(asyncio.run, work).result()
            except KeyboardInterrupt:
                interrupt(self._session)
                raise


def train(
    *files: str | PathLike[str],
    preset: str = "small",
    recipe: str = "default",
    tokeniser: str = "char",
    backend: str = "auto",
    progress: Callable[[Progress], object] | None = None,
    **changes: Any,
) -> Model:
    """Trains a new model on the files. `changes` are to the preset, such as steps=500 or layers=2."""
    model = Model(backend)
    session = model._session

    def listen(event: object) -> None:
        if progress and isinstance(event, Report):
            progress(event.progress)

    session.listeners.append(listen)
    model._wait(data.load_files(session, [Path(file) for file in files]))
    model._wait(start(session, Choices(preset, recipe, tokeniser, changes=changes), samples=False))
    return model


def load(path: str | PathLike[str], *, backend: str = "auto") -> Model:
    model = Model(backend)
    model._wait(checkpoint.open_file(model._session, Path(path)))
    return model
