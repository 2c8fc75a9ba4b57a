"""The user's reward function, with whatever goes wrong in it told at its line."""

import inspect
import sys
import time
import traceback
from collections.abc import Callable
from numbers import Real
from pathlib import PurePath
from types import CodeType, FrameType
from typing import Any

import numpy as np

from chalklm.errors import ChalkError
from chalklm.models.code import Code
from chalklm.models.loops import TURN, EndlessLoop
from chalklm.models.mistakes import FILES, Mistake, cause_of

MOST_SECONDS = 5.0  # for one answer
LARGEST = 1e12  # the square of a reward must be a number too


class Reward:
    """From the text of a file that defines `reward`, which a checkpoint can hold, or from a function in a script.

    A run that was saved with such a function has neither, until it is given the function again.
    """

    def __init__(self, given: str | Callable[..., Any] | None) -> None:
        self.source = given if isinstance(given, str) else None
        self._function = None if isinstance(given, str) else given
        self._returned: int | None = None  # the line that the latest call ended on

    def load(self) -> None:
        """The file is run afresh, as a loop's is."""
        if self.source is not None:
            names = Code(self.source, "reward").names
            names[TURN] = lambda: None  # from here on each call has a clock of its own
            self._function = names.get("reward")
            if not callable(self._function):
                raise Mistake(
                    "There is no function called reward. Begin one with the line: def reward(question, answer):",
                    file="reward",
                )
        if self._function is None:
            raise ChalkError(
                "This run's reward was a function in a script, which a checkpoint cannot hold. "
                "Give it to train_on as reward=, or start a new fine-tuning."
            )
        inner = inspect.unwrap(self._function)
        self._code: CodeType | None = getattr(getattr(inner, "func", inner), "__code__", None)
        counts = [count for count in (2, 3) if _takes(self._function, count)]
        if not counts:
            raise self._mistake("A reward takes the question and the answer, and may take the expected answer too.")
        self._needs_expected = 2 not in counts
        third = list(inspect.signature(self._function).parameters)[2:3]  # one with a default may be for something else
        self._count = 3 if self._needs_expected or (3 in counts and third == ["expected"]) else 2

    def __call__(self, question: str, answer: str, expected: str | None) -> float:
        assert self._function is not None
        if expected is None and self._needs_expected:
            raise self._mistake(
                f"This reward needs the expected answer, and the question {question!r:.60} came with none. "
                "Choose a task or a file of questions with their answers, or another reward."
            )
        arguments = (question, answer, expected)[: 2 if expected is None else self._count]
        try:
            value = self._watched(self._function, arguments)
        except (Exception, SystemExit, EndlessLoop) as error:
            file = self._code and self._code.co_filename
            lines = [line for at, line in traceback.walk_tb(error.__traceback__) if at.f_code.co_filename == file]
            cause, line = cause_of(error).rstrip(".") + ".", lines[-1] if lines else None
        else:
            if isinstance(value, Real | np.bool_) and abs(value) <= LARGEST:  # type: ignore[operator]
                return float(value)
            cause, line = _not_a_reward(value), self._returned
        raise self._mistake(f"{cause} The question was {question!r:.80}, and the answer was {answer!r:.80}.", line)

    def _watched(self, function: Callable[..., Any], arguments: tuple[str | None, ...]) -> Any:
        """A worker cannot be interrupted, so each line that runs looks at the clock."""
        deadline, before, self._returned = time.monotonic() + MOST_SECONDS, sys.gettrace(), None

        def trace(frame: FrameType, event: str, value: object) -> Any:
            if event == "return" and frame.f_code is self._code:
                self._returned = frame.f_lineno
            elif event == "line" and time.monotonic() > deadline:
                raise EndlessLoop(
                    f"The reward was still going after {MOST_SECONDS:g} seconds, so it was stopped. "
                    "Make sure that it ends."
                )
            return trace

        sys.settrace(trace)
        try:
            return function(*arguments)
        finally:
            sys.settrace(before)

    def _mistake(self, text: str, line: int | None = None) -> ChalkError:
        code = self._code
        if code is None:
            return ChalkError(text)
        line = line or code.co_firstlineno
        if code.co_filename == FILES["reward"]:
            return Mistake(text, line, file="reward")
        return ChalkError(f"{PurePath(code.co_filename).name}, line {line}: {text}")


def _not_a_reward(value: object) -> str:
    if value is None:
        return "The reward gave None. Make sure that every way through it ends in return."
    return f"The reward gave {value!r:.40}. Return an ordinary number, such as 0 for a bad answer and 1 for a good one."


def _takes(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except (TypeError, ValueError):
        return False
    return True
