"""Runs an edited file. Nothing here is a sandbox: whoever calls this has the user's consent."""

import ast
import builtins
import functools
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn, Self, TypeVar

from chalklm.backends.base import BackendError, CannotWaitError
from chalklm.errors import ChalkError
from chalklm.models.config import GPTConfig
from chalklm.models.gpt import GPT
from chalklm.models.language import LanguageModel
from chalklm.models.llama import Llama
from chalklm.models.loops import TURN, EndlessLoop, Watch, watch_loops
from chalklm.models.mistakes import FILES, File, Mistake, mistake_from
from chalklm.sizes import format_bytes

MAX_BYTES = 1 << 20
LOOP_SECONDS = 5.0
DRAWING = ("matplotlib", "tqdm", "IPython")  # which a notebook has, so a file that ran there may import them
ORIGINALS: dict[str, type[LanguageModel]] = {"gpt": GPT, "llama": Llama}

T = TypeVar("T")


def original_source(file: File = "model", architecture: str = "gpt") -> str:
    if file == "reward":
        return ""  # every line of one is the user's
    path = f"models/{architecture}.py" if file == "model" else f"training/{FILES[file]}"
    return (Path(__file__).parents[1] / path).read_text(encoding="utf-8")


def parse(source: str, file: File = "model") -> ast.Module:
    if len(source.encode(errors="replace")) > MAX_BYTES:
        raise Mistake(f"A file can hold at most {format_bytes(MAX_BYTES)}. Shorten it.", file=file)
    try:
        return ast.parse(source, FILES[file])
    except Exception as error:
        raise mistake_from(error, source, "", file) from None


def _refuse(call: str, why: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: object) -> NoReturn:
        raise ChalkError(f"{call} cannot be used here: {why}")

    return refuse


_REFUSED = {
    "input": _refuse("input()", "there is nobody to answer it. Write the value in the file."),
    **{
        name: _refuse(f"{name}()", "it would end all of Python. To leave a function, use return.")
        for name in ("exit", "quit")
    },
}


class _Undrawn:
    """Takes the place of a library that draws, and of all that is in it. A call gives back what it was to show."""

    def __getattr__(self, name: str) -> Self:
        return self

    def trange(self, *bounds: int, **options: object) -> range:
        return range(*bounds)

    def __setitem__(self, name: str, value: object) -> None: ...

    def __call__(self, *shown: object, **options: object) -> object:
        return shown[0] if shown else self


def _import(name: str, *rest: Any, **named: Any) -> object:
    try:
        return builtins.__import__(name, *rest, **named)
    except ModuleNotFoundError:
        if name.partition(".")[0] in DRAWING:
            return _Undrawn()
        raise


def _torch_for(tree: ast.Module) -> Callable[[], AbstractContextManager[None]]:
    """If the file imports torch, the context in which that is ours. The page fetches it only then."""
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom))
    if not any(re.search(r"\btorch\b", ast.unparse(node)) for node in imports):
        return nullcontext
    from chalklm.torch.installing import installed

    return installed


class Code:
    """A model file or a loop file that has been run."""

    def __init__(self, source: str, file: File = "model") -> None:
        self.source, self.file, self._watch = source, file, Watch(LOOP_SECONDS)
        module = sys.modules[f"chalklm_{file}"] = ModuleType(f"chalklm_{file}")  # dataclasses look their module up
        self.names = vars(module)
        self.names.update(_REFUSED | {TURN: self._watch.turn}, __builtins__=vars(builtins) | {"__import__": _import})
        tree = watch_loops(parse(source, file))
        self._torch = _torch_for(tree)
        self.guard(lambda: exec(compile(tree, FILES[file], "exec", dont_inherit=True), self.names))()

    def guard(self, function: Callable[..., T]) -> Callable[..., T]:
        """Whatever goes wrong in the function leaves it as a Mistake at its line, unless the device is to blame."""

        def guarded(*arguments: Any, **options: Any) -> T:
            self._watch.restart()
            try:
                with self._torch():
                    return function(*arguments, **options)
            except (Exception, SystemExit, EndlessLoop) as error:
                if isinstance(error, Mistake | BackendError) and not isinstance(error, CannotWaitError):
                    raise
                originals = "\n".join(original_source(self.file, architecture) for architecture in ORIGINALS)
                raise mistake_from(error, self.source, originals, self.file) from None

        return guarded

    def last(self, base: type[T], method: str) -> type[T] | None:
        """The file's last class that extends `base`, with the mistakes of making it and of `method` explained."""
        kind = self._last_class(base)
        return kind and self._guarded(kind, "__init__", method)

    def _last_class(self, base: type[T]) -> type[T] | None:
        own = [x for x in self.names.values() if isinstance(x, type) and x.__module__ == self.names["__name__"]]
        return next((kind for kind in reversed(own) if issubclass(kind, base)), None)

    def _guarded(self, kind: type[T], *methods: str) -> type[T]:
        guarded = {name: self.guard(getattr(kind, name)) for name in methods}
        return type(kind.__name__, (kind,), guarded | {"__edited__": self})

    def _torch_model(self) -> type[LanguageModel] | None:
        from chalklm.models.from_torch import wrap
        from chalklm.torch import nn

        kind = self._last_class(nn.Module)
        return self._guarded(wrap(kind), "__init__", "logits", "initialise", "__deepcopy__") if kind else None

    def model(self, config: GPTConfig) -> LanguageModel:
        kind = self.last(LanguageModel, "logits")
        if kind is None and self._torch is not nullcontext:
            kind = self._torch_model()
        if kind is None:
            raise Mistake("There is no model here. Write a class that extends LanguageModel, or PyTorch's nn.Module.")
        model = kind(config)
        if "adapters" not in vars(model) or model.config != config:
            raise Mistake("The model's __init__ must call super().__init__(config), with the config that it was given.")
        if not model.parameters():
            raise Mistake(f"{kind.__name__} has no weights to train. Give it some, or put the model's class last.")
        return model


_run = functools.lru_cache(maxsize=4)(Code)


def make_model(config: GPTConfig, source: str | None = None) -> LanguageModel:
    """The model that an edited file defines, or else the original."""
    return ORIGINALS[config.architecture](config) if source is None else _run(source).model(config)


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
            "Read the .py files in the zip, and if you trust them, add --run-code."
        )
        self.source = source
