"""The functions of a loop file, such as train.py, or of an edited copy, with what they give checked."""

import inspect
import sys
from collections.abc import AsyncGenerator, Callable, Generator
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

from chalklm.errors import ChalkError
from chalklm.models import LanguageModel
from chalklm.models.code import Code
from chalklm.models.mistakes import FILES, Mistake, without_return
from chalklm.ops import Tensor
from chalklm.ops.context import recording
from chalklm.training import dpo, reinforce, supervised
from chalklm.training import train as original
from chalklm.training.batches import Batches
from chalklm.training.pairs import Pairs
from chalklm.training.questions import Asking, Questions
from chalklm.training.reward import Reward
from chalklm.training.settings import TrainSettings

Figures = dict[str, Tensor | float]
Given = Figures | Asking
Data = Batches | Pairs | Questions
Method = Literal["supervised", "dpo", "reinforce"]  # of fine-tuning; each has a loop file of its name
ORIGINALS = {"loop": original, "supervised": supervised, "dpo": dpo, "reinforce": reinforce}
FUNCTIONS = ("train", "token_losses", "probabilities")  # any that a file leaves out is the original's
HELPERS = ("token_losses", "schedule", "clip")  # which the original `train` takes from its own file
MOST_FIGURES, LONGEST_NAME = 16, 40


@dataclass
class Loop:
    source: str | None = None  # None is the original
    method: Method | None = None  # None is train.py
    reward: Reward | None = None  # for reinforce.py

    def __post_init__(self) -> None:
        self._code: Code | None = None

    @property
    def file(self) -> Literal["loop"] | Method:
        return self.method or "loop"

    @property
    def predicts(self) -> bool:
        """Whether it learns to predict a text, and not from preferences or a reward."""
        return self.method in (None, "supervised")

    def bequeathed(self) -> "Loop":
        """What stays with the model once this run is over."""
        return Loop(self.source if self.predicts else None)

    def _function(self, name: str) -> Callable[..., Any]:
        if self.source is not None and self._code is None:
            self._code = Code(self.source, self.file)
        usual = getattr(ORIGINALS[self.file] if name == "train" else original, name)
        function: Callable[..., Any] = (self._code.names if self._code else {}).get(name, usual)
        if not inspect.isfunction(function) and not hasattr(function, "__wrapped__"):
            raise Mistake(f"{name} must be a function, as it is in the original {FILES[self.file]}.", file=self.file)
        return function

    def guard(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return self._code.guard(function) if self._code else function

    def _mistake(self, text: str, function: Any, line: int | None = None) -> ChalkError:
        """A function with no `return` is the likeliest cause of a None."""
        if "None" in text and (silent := without_return(self.source or "", self.file)):
            return silent
        own = getattr(getattr(function, "__code__", None), "co_filename", "") == FILES[self.file]
        return Mistake(text, (line or function.__code__.co_firstlineno) if own else None, file=self.file)

    def steps(self, model: LanguageModel, data: Data, settings: TrainSettings, start: int) -> Generator[Given]:
        """The file is run afresh, so that nothing lasts in it that would not last in a checkpoint."""
        self._code = None
        train, *_ = map(self._function, FUNCTIONS)
        for name in HELPERS if any(train is each.train for each in ORIGINALS.values()) else ():
            if (helper := self._function(name)) is not getattr(original, name):
                raise self._mistake(f"Nothing calls this {name}, since the file has no function called train.", helper)
        if not inspect.isgeneratorfunction(train) and not inspect.isasyncgenfunction(train):
            raise self._mistake('train never yields. After each step, add the line: yield {"loss": loss}', train)
        if self.reward:
            self.reward.load()
        begun = self.guard(train)(model, data, settings, start)
        steps = _unwound(begun) if inspect.isasyncgen(begun) else begun
        advance, taken = self.guard(next), False
        while (given := advance(steps, steps)) is not steps:
            if not isinstance(given, Asking):
                given, taken = given if isinstance(given, dict) else {"loss": given}, True
                if problem := _problem_with(given):
                    frame = begun.ag_frame if inspect.isasyncgen(begun) else begun.gi_frame
                    raise self._mistake(problem, train, frame.f_lineno if frame else None)
            yield given
        if not taken:
            raise self._mistake("train ended before it had yielded a step. Check its loop's range.", train)

    def predict(
        self, model: LanguageModel, inputs: Tensor, targets: Tensor, settings: TrainSettings
    ) -> tuple[Tensor, Tensor]:
        """In a trace: the file's loss for each token (batch, time), and the logits behind it."""
        function, inputs, targets = (
            self._function("token_losses"),
            Tensor(inputs.node, "i32"),
            Tensor(targets.node, "i32"),
        )
        losses = self.guard(function)(model, inputs, targets, settings)
        if not isinstance(losses, Tensor) or losses.shape != targets.shape:
            wanted = f"one loss for each token, shape {targets.shape}"
            raise self._mistake(f"token_losses must return {wanted}, not {_described(losses)}.", function)
        logits = recording().activations.get("")
        return losses, Tensor(logits) if logits and logits.shape[:-1] == targets.shape else model(inputs)

    def probabilities(self, logits: Tensor, temperature: Tensor) -> Tensor:
        function = self._function("probabilities")
        found = self.guard(function)(logits, temperature)
        if not isinstance(found, Tensor) or found.shape != logits.shape:
            wanted = f"a number for each token, shape {logits.shape}"
            raise self._mistake(f"probabilities must return {wanted}, not {_described(found)}.", function)
        return found if found.node.op == "softmax" else found / found.sum()


def _unwound(steps: AsyncGenerator[Any, Any]) -> Generator[Any]:
    """What an `async` loop awaits and what it yields, in their order."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, None)  # an event loop that knew of it would close it, and a run outlasts several
    step = anext(steps)
    sys.set_asyncgen_hooks(*hooks)
    while True:
        try:
            awaited = step.__await__().send(None)
            while not isinstance(awaited, Asking):
                awaited = step.__await__().throw(ChalkError("A loop can await nothing but data.answers(…)."))
        except StopAsyncIteration:
            return
        except StopIteration as yielded:
            awaited, step = yielded.value, anext(steps)
        yield awaited


def _described(value: object) -> str:
    return f"shape {value.shape}" if isinstance(value, Tensor) else f"{value!r:.40}"


def _problem_with(figures: dict[Any, Any]) -> str | None:
    if "loss" not in figures or len(figures) > MOST_FIGURES:
        return f'A step must yield its "loss", and at most {MOST_FIGURES} figures in all.'
    for name, value in figures.items():
        if not isinstance(name, str) or not 0 < len(name) <= LONGEST_NAME:
            return f"A figure's name must be a text of 1 to {LONGEST_NAME} characters, not {name!r:.40}."
        if not (value.size == 1 if isinstance(value, Tensor) else isinstance(value, Real)):
            return f"The figure {name!r} must be one number, not {_described(value)}."
    return None
