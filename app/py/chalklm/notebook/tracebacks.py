"""An exception as the user's own lines, and one sentence."""

import os
import traceback
from dataclasses import dataclass

from chalklm.errors import ChalkError

MOST_FRAMES = 12
LONGEST_MESSAGE = 4000
CELL = "<cell "  # how a cell's file name begins


@dataclass(frozen=True)
class Failure:
    name: str  # of the exception's class
    message: str
    trace: str  # the user's lines that were running, the outermost first
    line: int | None  # the innermost of them in the cell that was run


def failure_of(error: BaseException, file: str) -> Failure:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
    if isinstance(error, SyntaxError) and error.filename and _is_users(error.filename):
        frames.append(traceback.FrameSummary(error.filename, error.lineno, "<module>"))
    line = next((frame.lineno for frame in reversed(frames) if frame.filename == file), None)
    shown = [_in_words(frame) for frame in frames]
    if len(shown) > MOST_FRAMES:
        shown[MOST_FRAMES // 2 : -MOST_FRAMES // 2] = [f"… {len(shown) - MOST_FRAMES} more calls …"]
    name = "ChalkError" if isinstance(error, ChalkError) else type(error).__name__
    return Failure(name, _message(error)[:LONGEST_MESSAGE], "\n".join(shown), line)


def _is_users(file: str) -> bool:
    return file.startswith(CELL) or (os.path.dirname(file) == os.getcwd())


def _in_words(frame: traceback.FrameSummary) -> str:
    place = f"Cell [{frame.filename[len(CELL) : -1]}]" if frame.filename.startswith(CELL) else frame.filename
    inside = "" if frame.name == "<module>" else f", in {frame.name}"
    return f"{os.path.basename(place)}, line {frame.lineno}{inside}\n    {frame.line}"


def _message(error: BaseException) -> str:
    """With Python's own suggestion, where it has one."""
    if isinstance(error, SyntaxError):
        return str(error.msg)
    said = "".join(traceback.TracebackException.from_exception(error, limit=0).format_exception_only())
    return said.partition(": ")[2].strip()
