"""Runs an edited model file. Nothing here is a sandbox: whoever calls this has the user's consent."""

import ast
import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from chalklm.errors import ChalkError
from chalklm.models.config import GPTConfig
from chalklm.models.gpt import GPT
from chalklm.models.language import LanguageModel
from chalklm.models.loops import TURN, EndlessLoop, Watch, watch_loops
from chalklm.models.mistakes import FILE, Mistake, mistake_from

MAX_BYTES = 1 << 20
LOOP_SECONDS = 5.0
MODULE = "chalklm_model"

T = TypeVar("T")


def original_source() -> str:
    return Path(__file__).with_name("gpt.py").read_text(encoding="utf-8")


@contextmanager
def at_its_line(source: str) -> Iterator[None]:
    """Whatever goes wrong inside leaves as a Mistake."""
    try:
        yield
    except Mistake:
        raise
    except (Exception, SystemExit, EndlessLoop) as error:
        raise mistake_from(error, source, original_source()) from None


def parse(source: str) -> ast.Module:
    if len(source.encode(errors="replace")) > MAX_BYTES:
        raise Mistake(f"A model file can hold at most {MAX_BYTES >> 20} MB. Shorten it.")
    with at_its_line(source):
        return ast.parse(source, FILE)


class Code:
    """A model file that has been run."""

    def __init__(self, source: str) -> None:
        self.source, self._watch = source, Watch(LOOP_SECONDS)
        module = sys.modules[MODULE] = ModuleType(MODULE)  # dataclasses look their module up
        self._names = vars(module)
        self._names[TURN] = self._watch.turn
        with at_its_line(source):
            exec(compile(watch_loops(parse(source)), FILE, "exec", dont_inherit=True), self._names)

    def last(self, base: type[T], method: str) -> type[T] | None:
        """The file's last class that extends `base`, with the mistakes of making it and of `method` explained."""
        classes = [value for value in self._names.values() if isinstance(value, type) and value.__module__ == MODULE]
        found = [kind for kind in classes if issubclass(kind, base)]
        return self._guarded(found[-1], method) if found else None

    def model(self, config: GPTConfig) -> LanguageModel:
        kind = self.last(LanguageModel, "logits")
        if kind is None:
            raise Mistake("There is no model here. Write a class that extends LanguageModel.")
        model = kind(config)
        if "adapters" not in vars(model) or model.config != config:
            raise Mistake("The model's __init__ must call super().__init__(config), with the config that it was given.")
        return model

    def _guarded(self, kind: type[T], method: str) -> type[T]:
        def guard(function: Callable[..., Any]) -> Callable[..., Any]:
            def guarded(*arguments: Any, **options: Any) -> Any:
                self._watch.restart()
                with at_its_line(self.source):
                    return function(*arguments, **options)

            return guarded

        methods = {name: guard(getattr(kind, name)) for name in ("__init__", method)}
        return type(kind.__name__, (kind,), methods | {"__edited__": self})


_run = functools.lru_cache(maxsize=4)(Code)


def make_model(config: GPTConfig, source: str | None = None) -> LanguageModel:
    """The model that an edited file defines, or else the original."""
    return GPT(config) if source is None else _run(source).model(config)


def code_of(model: LanguageModel) -> Code | None:
    return getattr(model, "__edited__", None)


def source_of(model: LanguageModel) -> str | None:
    code = code_of(model)
    return code.source if code else None


class NeedsConsentError(ChalkError):
    """A file holds code, which has not been run."""

    def __init__(self, name: str, source: str) -> None:
        super().__init__(
            f"{name} holds its own Python, and outside the page there is no sandbox: it could do all that you can. "
            f"Read {FILE} in the zip, and if you trust it, add --run-code (in Python, run_code=True)."
        )
        self.source = source
