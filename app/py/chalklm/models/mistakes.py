"""Turns an exception in an edited file into a sentence at a line."""

import ast
import re
import traceback
from collections.abc import Collection, Iterator
from types import FrameType
from typing import Literal, get_args

from chalklm import ops
from chalklm.errors import ChalkError
from chalklm.graph import Shape
from chalklm.models.config import GPTConfig
from chalklm.models.loops import EndlessLoop
from chalklm.models.toolbox import toolbox
from chalklm.ops import ShapeError, Tensor

File = Literal["model", "loop", "supervised", "dpo", "reinforce", "reward"]
# As a checkpoint and a traceback name them.
FILES: dict[File, str] = {file: f"{file}.py" for file in get_args(File)} | {"loop": "train.py"}
LONGEST_CAUSE = 400
# For methods that a programmer knows from PyTorch.
INSTEAD = {
    "abs": "absolute(x) from chalklm.ops",
    "clamp": "maximum and minimum from chalklm.ops",
    "contiguous": "the tensor as it is",
    "expand": "broadcast(x, shape) from chalklm.ops",
    "masked_fill": "where(mask, value, x) from chalklm.ops",
    "squeeze": "reshape",
    "tril": "a mask such as arange(n)[:, None] >= arange(n)",
    "unsqueeze": "None in an index, as in x[:, None]",
    "view": "reshape",
}


class Mistake(ChalkError):
    """`line` counts from 1. `related` are the other lines that were running."""

    def __init__(self, text: str, line: int | None = None, related: Collection[int] = (), file: File = "model") -> None:
        super().__init__(f"{FILES[file]}, line {line}: {text}" if line else f"{FILES[file]}: {text}")
        self.text, self.line, self.related, self.file = text, line, sorted(related), file


def mistake_from(error: BaseException, source: str, original: str, file: File) -> Mistake:
    """The blame goes to the innermost running line that the user wrote, or else to the innermost of the file."""
    if isinstance(error, SyntaxError) and error.filename == FILES[file]:
        return Mistake(f"Python cannot read this line: {error.msg}.", error.lineno, file=file)
    lines, unchanged = source.split("\n"), set(original.split("\n"))
    running = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename == FILES[file] and line and line <= len(lines)
    ]
    text = cause_of(error)
    if isinstance(error, FileNotFoundError) and file == "model":
        text = (
            f"There is no file {error.filename} here. "
            'Put `if __name__ == "__main__":` above the lines that read a text and train on it.'
        )
    if "None" in text and (silent := without_return(source, file)):
        return silent
    if not running:
        return Mistake(text, file=file)
    written = [(frame, line) for frame, line in running if lines[line - 1] not in unchanged]
    frame, line = (written or running)[-1]
    if isinstance(error, ShapeError):
        text += _tensors_in_words(frame, lines[line - 1], [frame for frame, _ in running])
    if not written and (scope := getattr(frame.f_locals.get("self"), "_scope", "")):
        text += f" This happened in {scope}."
    return Mistake(text, line, {other for _, other in running} - {line}, file)


def without_return(source: str, file: File) -> Mistake | None:
    """The first function that is declared to give a result, and has no line that does."""
    for function in ast.walk(ast.parse(source)):
        if isinstance(function, ast.FunctionDef):
            declared = function.returns and ast.unparse(function.returns) != "None"
            inner = {
                node
                for f in ast.walk(function)
                if isinstance(f, ast.FunctionDef) and f is not function
                for node in ast.walk(f)
            }
            ends = (node for node in ast.walk(function) if node not in inner)
            gives = any(
                isinstance(n, ast.Yield | ast.YieldFrom) or (isinstance(n, ast.Return) and n.value) for n in ends
            )
            if (declared or function.name in ("forward", "step")) and not gives:
                cause = (
                    f"{function.name} ends without giving its result. Finish it with a line that begins with return."
                )
                return Mistake(cause, function.lineno, file=file)
    return None


def cause_of(error: BaseException) -> str:
    """One line, with the way out of the commonest slips."""
    if isinstance(error, ChalkError | EndlessLoop):
        return str(error)
    if isinstance(error, SystemExit):
        return "SystemExit would end all of Python. To leave a function, use return."
    if isinstance(error, RecursionError):
        return "This calls itself without end. Make sure that the calls stop somewhere."
    if isinstance(error, NameError) and error.name in ops.__all__:
        return f"{error.name} has not been imported. Add the line: from chalklm.ops import {error.name}"
    if isinstance(error, ModuleNotFoundError):
        return f"There is no library called {error.name} here. Use chalklm.ops, NumPy or Python's own modules."
    if isinstance(error, TypeError) and "Tensor" in str(error) and "ufunc" in str(error):
        return "NumPy cannot work on a tensor. Use the function from chalklm.ops."
    if isinstance(error, AttributeError) and isinstance(error.obj, Tensor) and (name := error.name):
        function = f"{tool.call} from chalklm.ops" if (tool := toolbox().get(name)) else None
        if instead := INSTEAD.get(name, function):
            return f"A tensor has no {name}. Use {instead}."
    said = traceback.TracebackException.from_exception(error, limit=0).format_exception_only()
    return " ".join("".join(said).split())[:LONGEST_CAUSE] + _right_call(error)


def _right_call(error: BaseException) -> str:
    """If one of our functions was given the wrong arguments, the ones that it takes."""
    tool = toolbox().get(str(error).partition("()")[0]) if isinstance(error, TypeError) else None
    return f". It is {tool.call}. {tool.meaning}".rstrip() if tool else ""


def _tensors_in_words(frame: FrameType, line: str, running: list[FrameType]) -> str:
    """What the tensors that a line names hold. The outermost call knows the model and its batch of ids."""
    outermost = list(running[0].f_locals.values())
    config = next((found for value in outermost if (found := getattr(value, "config", None))), None)
    ids = next((value.shape[:2] for value in outermost if isinstance(value, Tensor) and value.ndim > 1), ())
    if not isinstance(config, GPTConfig):
        return ""
    named = [f"{name} is {_in_words(tensor.shape, ids, config)}" for name, tensor in _tensors_on(line, frame)]
    return f" Here {'; '.join(named)}." if named else ""


def _tensors_on(line: str, frame: FrameType) -> Iterator[tuple[str, Tensor]]:
    used = re.sub(r"^[\w\s,]+=(?!=)", "", line.partition("#")[0])
    for name in dict.fromkeys(re.findall(r"(?<![\w.])(?:self\.)?[^\W\d]\w*", used)):
        first, _, member = name.partition(".")
        value = frame.f_locals.get(first)
        value = getattr(value, member, None) if member else value
        if isinstance(value, Tensor):
            yield name, value
        elif isinstance(weight := getattr(value, "weight", None), Tensor):
            yield f"{name}.weight", weight


def _in_words(shape: Shape, ids: Shape, config: GPTConfig) -> str:
    """Such as "16 texts × 64 positions × 192 numbers (the width)"."""
    batched = bool(ids) and len(shape) > 2 and shape[:2] == ids
    words = [f"{ids[0]} texts", f"{ids[1]} positions"] if batched else []
    if batched and len(shape) == 4 and shape[2] == config.heads:
        return " × ".join([*words, f"{config.heads} heads", f"{shape[3]} numbers"])
    meanings = [(config.vocab_size, "the vocabulary"), (config.width, "the width")]
    meanings += [
        (times * config.width, f"{times} times the width") for times in sorted({2, 3, config.mlp_factor} - {1})
    ]
    for size in shape[len(words) :]:
        meant = " or ".join(meaning for number, meaning in meanings if number == size)
        words.append(f"{size}{' numbers' * batched}" + (f" ({meant})" if meant else ""))
    return " × ".join(words) or "one number"
