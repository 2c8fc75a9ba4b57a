"""A model in a script, and the two ways to get one."""

import secrets
from collections.abc import Collection, Coroutine, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from chalklm.commands import checkpoint, control, data, device, generate, talk, tune
from chalklm.commands.conversations import Message
from chalklm.commands.export import Format, export_to
from chalklm.commands.model import Choices
from chalklm.commands.prompts import Prompt
from chalklm.commands.session import Session
from chalklm.commands.train import resume, start
from chalklm.data.dataset import ReadOptions
from chalklm.errors import ChalkError
from chalklm.generation import Sampling, Search, TokenDetail
from chalklm.graph import Array
from chalklm.records import MismatchError, fields_of, from_json
from chalklm.scripting.adapters import Adapters
from chalklm.scripting.look import Look, look_at
from chalklm.scripting.runner import Listener, wait
from chalklm.training import Statistics, TrainSettings, Tuning

T = TypeVar("T")
Messages = Sequence[Mapping[str, str]]  # each has a "role" and a "content"


class Model:
    """A model with its tokeniser. `train` and `load` make one."""

    def __init__(self, backend: str) -> None:
        self._session = Session()
        self._conversations: list[list[Message]] | None = None
        self._wait(device.open(self._session, backend))

    def generate(self, prompt: str = "", **sampling: Any) -> str:
        """What follows the prompt. The options are max_tokens, temperature, top_k, top_p and seed."""
        return self._wait(generate.text(self._session, prompt, Sampling(**sampling)))

    def chat(self, messages: str | Messages, **sampling: Any) -> str:
        """The answer to one question, or to a conversation so far."""
        chat = [Message("user", messages)] if isinstance(messages, str) else _messages(messages)
        return self._wait(generate.write(self._session, Prompt(chat=chat), Sampling(**sampling))).text

    def stream(self, prompt: str = "", **sampling: Any) -> Iterator[tuple[str, TokenDetail]]:
        """As `generate`, but each token is drawn when it is asked for, and comes with its details."""
        asked, whole = Prompt(prompt), Sampling(**{"seed": secrets.randbits(32)} | sampling)
        drawn: list[int] = []
        while len(drawn) < whole.max_tokens:
            so_far = replace(whole, max_tokens=len(drawn) + 1)
            reply = self._wait(generate.write(self._session, asked, so_far, drawn))
            if reply.finished:
                return
            drawn = reply.ids
            (token,) = self._wait(talk.details(self._session, asked, so_far, drawn, len(drawn) - 1))
            yield token.label, token.detail

    def beams(self, prompt: str = "", *, beams: int = 4, max_tokens: int = 20) -> list[tuple[str, float]]:
        """The likeliest continuations, each with the logarithm of its probability."""
        found = self._wait(talk.beams(self._session, Prompt(prompt), Search(beams, max_tokens)))
        return [(each.text, each.log_probability) for each in found]

    def look(self, text: str, *, off: Collection[int] = ()) -> Look:
        """Hidden states and attention. `off` are heads to silence, numbered from 0 through the whole model."""
        return self._wait(look_at(self._session, text, off))

    def embed(self, texts: Sequence[str]) -> Array:
        """A row for each text."""
        return np.array(
            self._wait(talk.embed(self._session, [texts] if isinstance(texts, str) else list(texts))).vectors
        )

    def finetune(
        self,
        *material: str | PathLike[str] | Messages,
        unknown: Any = "refuse",
        progress: Listener = None,
        **options: Any,
    ) -> None:
        """On files, or on conversations. The options are those of Tuning, ReadOptions and TrainSettings."""
        files = [Path(each) for each in material if isinstance(each, str | PathLike)]
        written = [_messages(each) for each in material if not isinstance(each, str | PathLike)]
        if bool(files) == bool(written):
            raise ChalkError("Give either files or conversations to fine-tune on.")
        tuning = _taken(Tuning, options)
        if files:
            self._read(files, options)
        self._conversations = written or None
        request = tune.Request(tuning, self._conversations, unknown, options)
        self._wait(tune.start(self._session, request, samples=False), progress)

    def train_on(
        self,
        steps: int,
        *files: str | PathLike[str],
        rate: float | None = None,
        progress: Listener = None,
        **reading: Any,
    ) -> None:
        """Takes so many more steps of the latest run. A model that was loaded needs that run's files again."""
        total = len(self._session.need_model().history().losses) + TrainSettings(steps).steps
        if files:
            self._wait(data.load_files(self._session, [Path(file) for file in files], ReadOptions(**reading)))
        if rate is not None:
            self._wait(control.set_rate(self._session, rate))
        self._wait(resume(self._session, total, samples=False, conversations=self._conversations), progress)

    def statistics(self) -> Statistics:
        """Of the weights that the latest run trains, and of their gradients on its next batch."""
        return self._wait(control.statistics(self._session))

    def use_best(self) -> int:
        """Goes back to the weights that keep_best=True kept, and gives their step."""
        return self._wait(control.use_best(self._session))

    @property
    def adapters(self) -> Adapters:
        return Adapters(self._session)

    def logits(self, text: str) -> Array:
        """A score for each token that could follow the text."""
        return self._wait(generate.scores(self._session, text)).logits

    def weights(self) -> dict[str, Array]:
        return self._wait(self._session.need_model().model.read_weights())

    def save(self, path: str | PathLike[str]) -> None:
        self._wait(checkpoint.save_file(self._session, Path(path)))

    def export(self, path: str | PathLike[str], format: Format, *, f16: bool = False) -> None:
        """Writes a folder for "transformers", or a zip for "genai"."""
        self._wait(export_to(self._session, Path(path), format, f16))

    def _wait(self, work: Coroutine[Any, Any, T], progress: Listener = None) -> T:
        return wait(self._session, work, progress)

    def _read(self, files: Sequence[str | PathLike[str]], options: dict[str, Any]) -> None:
        """Takes the options that say how files are read out of `options`."""
        self._wait(data.load_files(self._session, [Path(file) for file in files], _taken(ReadOptions, options)))


def _taken(record: type[T], options: dict[str, Any]) -> T:
    kind: type = record
    return record(**{name: options.pop(name) for name in fields_of(kind) if name in options})


def _messages(messages: Messages) -> list[Message]:
    try:
        return list(from_json(list[Message], list(messages), "the conversation"))
    except MismatchError as error:
        raise ChalkError(f'In {error}. Give a list of {{"role": …, "content": …}}.') from None


def train(
    *files: str | PathLike[str],
    preset: str = "small",
    recipe: str = "default",
    tokeniser: str = "char",
    vocabulary: int = Choices.vocabulary,
    backend: str = "auto",
    progress: Listener = None,
    code: str | None = None,
    **options: Any,
) -> Model:
    """Trains a new model on the files. The options change the preset, as steps=500 does, or say how to read.

    `code` is the text of an edited model file, which runs with no sandbox.
    """
    model = Model(backend)
    model._read(files, options)
    choices = Choices(preset, recipe, tokeniser, vocabulary, options, code)
    model._wait(start(model._session, choices, samples=False), progress)
    return model


def load(
    path: str | PathLike[str], *, backend: str = "auto", follow_reference: bool = False, run_code: bool = False
) -> Model:
    """Opens a zip, a folder, a URL or a Hugging Face repository: ours, @genai-fi/nanogpt's or GPT-2's.

    A checkpoint with edited code needs `run_code`, and that code then runs with no sandbox.
    """
    model = Model(backend)
    model._wait(
        checkpoint.open_file(model._session, path if isinstance(path, str) else Path(path), follow_reference, run_code)
    )
    return model
