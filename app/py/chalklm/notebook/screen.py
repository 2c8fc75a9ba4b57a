"""Where a cell's text, figures and progress bars go."""

import contextlib
import io
import sys
import time
from collections.abc import Callable, Iterator
from typing import ClassVar, Literal

Kind = Literal["stdout", "stderr", "result", "error", "markdown", "figure", "bar", "clear"]
Listener = Callable[[Kind, str], None]  # the text of a figure, a bar or an error is JSON

WINDOW_SECONDS, LINES_AT_ONCE = 0.1, 10  # lines that come faster than this are sent together


class Screen:
    current: ClassVar["Screen | None"] = None  # of the cell that is running

    def __init__(self, listener: Listener, shown: Callable[[], object]) -> None:
        """`shown` is called after each line or figure, where even imported code can then be interrupted."""
        self._listener, self._shown = listener, shown
        self._stream: Kind = "stdout"
        self._unsent: list[str] = []
        self._window, self._lines = 0.0, 0

    @contextlib.contextmanager
    def showing(self) -> Iterator[None]:
        Screen.current = self
        try:
            with contextlib.redirect_stdout(_STDOUT), contextlib.redirect_stderr(_STDERR):
                yield
        finally:
            Screen.current = None
            self.flush()

    def show(self, kind: Kind, text: str = "") -> None:
        self.flush()
        self._listener(kind, text)
        self._shown()

    def write(self, stream: Kind, text: str) -> None:
        if stream != self._stream:
            self.flush()
            self._stream = stream
        self._unsent.append(text)
        if text.endswith("\n"):
            self.hurry()
            self._shown()

    def hurry(self) -> None:
        if (now := time.monotonic()) > self._window:
            self._window, self._lines = now + WINDOW_SECONDS, 0
        self._lines += 1
        if self._lines <= LINES_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        text, self._unsent = "".join(self._unsent), []
        if text:
            self._listener(self._stream, text)


class _Stream(io.TextIOBase):
    """A logger that keeps it writes under whichever cell is running."""

    encoding = "utf-8"

    def __init__(self, kind: Kind) -> None:
        self._kind = kind

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if Screen.current:
            Screen.current.write(self._kind, text)
        return len(text)

    def flush(self) -> None:
        if Screen.current:
            Screen.current.hurry()


_STDOUT, _STDERR = _Stream("stdout"), _Stream("stderr")


def show(kind: Kind, text: str = "") -> None:
    """A terminal is given the words, and told of a figure."""
    if Screen.current:
        Screen.current.show(kind, text)
    elif kind == "figure":
        print("A figure was not drawn. To draw it outside the page: pip install matplotlib", file=sys.stderr)
    elif kind in ("result", "markdown"):
        print(text)
