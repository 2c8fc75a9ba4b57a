"""A model in a script, and the two ways to get one."""

import copy
import json
import secrets
from collections.abc import Callable, Collection, Coroutine, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from chalklm.commands import data, library, talk
from chalklm.commands import train as training
from chalklm.commands.conversations import Message, learning_material, turns_of
from chalklm.commands.export import export_to
from chalklm.commands.model import Choices
from chalklm.commands.prompts import Prompt
from chalklm.data import Document
from chalklm.data.dataset import ReadOptions, tidy_document
from chalklm.data.readers.conversations import is_turn
from chalklm.errors import ChalkError
from chalklm.files.exporting import Format
from chalklm.files.packing import Bits
from chalklm.generation import Sampling, Search, TokenDetail
from chalklm.graph import Array
from chalklm.inspection.activations import Replacements, activations
from chalklm.inspection.statistics import Statistics, gradients_of
from chalklm.records import MismatchError, fields_of, from_json
from chalklm.scripting.adapters import Adapters
from chalklm.scripting.arguments import SETTINGS, checked, refuse_unknown, taken
from chalklm.scripting.results import History, Look, Tokeniser, look_at
from chalklm.scripting.runner import Listener, open_session, wait
from chalklm.training import TrainSettings
from chalklm.training.tuning import NO_VALIDATION, NOISE, Request, Tuning

T = TypeVar("T")
Messages = Sequence[Mapping[str, str]]  # each has a "role" and a "content"
File = str | PathLike[str]
# One text, or documents: each a text, a conversation, or a row of a table such as {"prompt", "chosen", "rejected"}.
Text = str | Sequence[str | Messages | Mapping[str, Any]]
Rewarding = Callable[..., Any] | str | None  # a function, or the text of a file that defines `reward`
Validation = float | File | Sequence[str | Messages]


class Model:
    """A model with its tokeniser. `train` and `load` make one."""

    def __init__(self, backend: str) -> None:
        self._session = open_session(backend)

    @checked
    def generate(self, prompt: str = "", **sampling: Any) -> str:
        """What follows the prompt. The options are max_tokens, temperature, top_k, top_p and seed."""
        return self._wait(talk.text(self._session, prompt, taken(Sampling, sampling, whole=True)))

    @checked
    def chat(self, messages: str | Messages, **sampling: Any) -> str:
        """The answer to one question, or to a conversation so far."""
        chat = [Message("user", messages)] if isinstance(messages, str) else _messages(messages)
        return self._wait(talk.write(self._session, Prompt(chat=chat), taken(Sampling, sampling, whole=True))).text

    @checked
    def stream(self, prompt: str = "", **sampling: Any) -> Iterator[tuple[str, TokenDetail]]:
        """As `generate`, but each token is drawn when it is asked for, and comes with its details."""
        asked, whole = Prompt(prompt), taken(Sampling, {"seed": secrets.randbits(32)} | sampling, whole=True)
        drawn: list[int] = []
        while len(drawn) < whole.max_tokens:
            so_far = replace(whole, max_tokens=len(drawn) + 1)
            reply = self._wait(talk.write(self._session, asked, so_far, drawn))
            if reply.finished:
                return
            drawn = reply.ids
            (token,) = self._wait(talk.details(self._session, asked, so_far, drawn, len(drawn) - 1))
            yield token.label, token.detail

    @checked
    def beams(self, prompt: str = "", *, beams: int = 4, max_tokens: int = 20) -> list[tuple[str, float]]:
        """The likeliest continuations, each with the logarithm of its probability."""
        found = self._wait(talk.beams(self._session, Prompt(prompt), Search(beams, max_tokens)))
        return [(each.text, each.log_probability) for each in found]

    @checked
    def look(self, text: str, *, off: Collection[int] = ()) -> Look:
        """Hidden states and attention. `off` are heads to silence, numbered from 0 through the whole model."""
        return self._wait(look_at(self._session, text, off))

    @checked
    def embed(self, texts: Iterable[str]) -> Array:
        """A row for each text."""
        return np.array(
            self._wait(talk.embed(self._session, [texts] if isinstance(texts, str) else list(texts))).vectors
        )

    @checked
    def finetune(
        self,
        *material: File | Messages,
        unknown: Any = "refuse",
        progress: Listener = None,
        text: Text | None = None,
        validation: Validation | None = None,
        loop: str | None = None,
        method: Any = None,
        reward: Rewarding = None,
        **options: Any,
    ) -> None:
        """On files, conversations or `text`. The options are those of Tuning, ReadOptions and TrainSettings.

        `method` is "supervised", "dpo", or "reinforce", which is the default if there is a `reward`.
        """
        refuse_unknown(options, [*fields_of(Tuning), *fields_of(ReadOptions), *fields_of(TrainSettings), *NOISE])
        files = [each for each in material if isinstance(each, str | PathLike)]
        written = [_messages(each) for each in material if not isinstance(each, str | PathLike)]
        if bool(files or text is not None) == bool(written):
            raise ChalkError("Give either files or conversations to fine-tune on.")
        if written and validation is not None:
            raise ChalkError("To choose their validation, give the conversations as a list: text=[…].")
        if not written:
            self._read(files, text, validation, taken(ReadOptions, options))
        method = method or ("supervised" if reward is None else "reinforce")
        source, function = (None, reward) if callable(reward) else (reward, None)
        request = Request(taken(Tuning, options), unknown, options, loop, method, source)
        if method != "supervised" and validation is not None:
            raise ChalkError(NO_VALIDATION)
        self._wait(training.finetune_by(self._session, request, function, written or None, samples=False), progress)

    @checked
    def train_on(
        self,
        steps: int,
        *files: File,
        learning_rate: float | None = None,
        progress: Listener = None,
        text: Text | None = None,
        validation: Validation | None = None,
        reward: Callable[..., Any] | None = None,
        **reading: Any,
    ) -> None:
        """Takes so many more steps of the latest run. A model that was loaded needs that run's text again.

        If that run's reward was a function, it needs the `reward` again too.
        """
        run, options = self._session.need_run(), taken(ReadOptions, reading, whole=True)
        total = run.step + TrainSettings(steps).steps
        if files or text is not None:
            self._read(files, text, validation, options)
            run.give_text(learning_material(self._session, None, run.loop.method))
        if reward is not None:
            run.give_reward(reward)
        if learning_rate is not None:
            self._wait(training.set_learning_rate(self._session, learning_rate))
        self._wait(training.resume(self._session, total, samples=False), progress)

    @checked
    def statistics(self) -> Statistics:
        """Of the weights that the latest run trains, and of their gradients on its next batch."""
        return self._wait(training.statistics(self._session))

    @checked
    def use_best(self) -> int:
        """Goes back to the weights that keep_best=True kept, and gives their step."""
        return self._wait(training.use_best(self._session))

    @property
    def adapters(self) -> Adapters:
        return Adapters(self._session)

    @property
    def history(self) -> History:
        """Of the latest run."""
        history = copy.deepcopy(self._session.need_run().history)
        return History(
            np.array(history.losses), history.validation, history.accuracy, history.bits_per_byte, history.figures
        )

    @property
    def tokeniser(self) -> Tokeniser:
        return Tokeniser(self._session.need_run().tokeniser)

    @checked
    def logits(self, text: str, *, replace: Replacements | None = None) -> Array:
        """A logit for each token that could follow the text. `replace` is as for `activations`."""
        if not replace:
            return self._wait(talk.logits(self._session, text)).logits
        return self.activations(text, "logits", replace=replace)["logits"][
            -1, : self._session.need_run().tokeniser.size
        ]

    @checked
    def activations(self, text: str, *names: str, replace: Replacements | None = None) -> dict[str, Array]:
        """Those of these names, or all. `replace` gives some an array, or a function of the tensor, in their place."""
        run = self._wait(self._session.run_on_device())
        ids = run.generator.window(self.tokeniser.encode(text))
        return self._wait(activations(run.model, run.backend, ids, names, replace or {}))

    @checked
    def gradients(self, text: str | None = None) -> dict[str, Array]:
        """Of the loss on this text, or else on the next batch, for each weight that the latest run trains."""
        if text is None:
            return self._wait(gradients_of(self._wait(training.with_its_text(self._session))))
        run = self._wait(self._session.run_on_device())
        if len(ids := self.tokeniser.encode(text)[-run.model.config.context - 1 :]) < 2:
            raise ChalkError("A loss needs a text of two tokens or more: one to read, and one to predict.")
        return self._wait(gradients_of(run, np.array(ids)))

    @checked
    def weights(self) -> dict[str, Array]:
        return self._wait(self._session.need_run().model.read_weights())

    @checked
    def set_weights(self, weights: Mapping[str, Any]) -> None:
        """Changes those that are named, or none if any is wrong."""
        self._session.need_run().set_weights(weights)

    @checked
    def save(self, path: File) -> None:
        self._wait(library.save_file(self._session, Path(path)))

    @checked
    def export(self, path: File, format: Format, *, f16: bool = False) -> None:
        """Writes a file for "gguf", a folder for "transformers", "peft" or "pytorch", or a zip for "genai"."""
        self._wait(export_to(self._session, Path(path), format, f16))

    def _wait(self, work: Coroutine[Any, Any, T], progress: Listener = None) -> T:
        return wait(self._session, work, progress)

    def _read(
        self, files: Sequence[File], text: Text | None, validation: Validation | None, options: ReadOptions
    ) -> None:
        if files and text is not None:
            raise ChalkError("Give either files or text=, not both.")
        if text is None:
            self._wait(data.load_files(self._session, [Path(file) for file in files], options))
        elif text and all(isinstance(each, Mapping) and not is_turn(each) for each in text):
            rows = "".join(json.dumps(dict(each), default=str) + "\n" for each in text)  # type: ignore[arg-type]
            self._wait(data.load(self._session, [data.File("text.jsonl", rows.encode())], options))
        else:
            data.load_documents(self._session, _documents(text), "text")
        if isinstance(validation, str | PathLike):
            self._wait(data.set_validation(self._session, Path(validation), options))
        elif validation is not None:
            self._session.validation = _documents(validation) if isinstance(validation, Sequence) else float(validation)


def _documents(text: Text) -> list[Document]:
    found = (
        [text]
        if isinstance(text, str)
        else [each if isinstance(each, str) else turns_of(_messages(each)) for each in text]
    )
    if not any(found):
        raise ChalkError("There is no text to learn from. Give a text, or a list of texts or conversations.")
    return [tidy_document(each) for each in found if each]


def _messages(messages: Any) -> list[Message]:
    try:
        return list(
            from_json(list[Message], list(messages) if isinstance(messages, Iterable) else messages, "messages")
        )
    except MismatchError as error:
        advice = 'Give a list of {"role": …, "content": …}, or rows such as preferences as text=[…].'
        raise ChalkError(f"This is no conversation: {error}. {advice}") from None


@checked
def train(
    *files: File,
    preset: str = "small",
    recipe: str = "default",
    tokeniser: str = "char",
    vocabulary: int = Choices.vocabulary,
    backend: str = "auto",
    progress: Listener = None,
    code: str | None = None,
    loop: str | None = None,
    text: Text | None = None,
    validation: Validation | None = None,
    **options: Any,
) -> Model:
    """Trains a new model on the files, or on `text`. The options are settings, such as steps=500, or say how to read.

    `code` and `loop` are the texts of an edited gpt.py and train.py, which run with no sandbox.
    """
    refuse_unknown(options, [*fields_of(ReadOptions), *SETTINGS])
    model = Model(backend)
    model._read(files, text, validation, taken(ReadOptions, options))
    choices = Choices(preset, recipe, tokeniser, vocabulary, options, code, loop)
    model._wait(training.start(model._session, choices, samples=False), progress)
    return model


@checked
def load(
    path: File,
    *,
    backend: str = "auto",
    follow_reference: bool = False,
    run_code: bool = False,
    bits: int | None = None,
) -> Model:
    """Opens a zip, a folder, a URL or a Hugging Face repository: ours, @genai-fi/nanogpt's, a GPT-2 or a Llama.

    With `bits` (8, 16 or 32) its matrices are kept so, and not as its files have them.
    A checkpoint with edited code needs `run_code`, and that code then runs with no sandbox.
    """
    model = Model(backend)
    model._wait(
        library.open_file(
            model._session, path if isinstance(path, str) else Path(path), follow_reference, run_code, cast(Bits, bits)
        )
    )
    return model
