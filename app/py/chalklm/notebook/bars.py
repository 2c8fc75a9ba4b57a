"""Stands in for `tqdm`, with bars that the page draws."""

import itertools
import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any, Self

from chalklm.notebook.screen import show

_KEYS = itertools.count()


class tqdm:
    """Options that lay out a terminal's line are taken, and have no effect."""

    def __init__(
        self,
        iterable: Iterable[Any] | None = None,
        desc: str | None = None,
        total: float | None = None,
        leave: bool = True,
        *,
        disable: bool | None = False,
        unit: str = "it",
        initial: float = 0,
        mininterval: float = 0.1,
        postfix: Mapping[str, Any] | None = None,
        **layout: Any,
    ) -> None:
        self.iterable, self.desc, self.leave, self.disable, self.unit = iterable, desc or "", leave, disable, unit
        self.total = len(iterable) if total is None and isinstance(iterable, Sized) else total
        self.n, self.initial, self.mininterval = initial, initial, mininterval
        self._key, self._began, self._due = next(_KEYS), time.monotonic(), 0.0
        self.set_postfix(postfix)

    def __iter__(self) -> Iterator[Any]:
        if self.iterable is None:
            raise TypeError("This bar has nothing to go through. Give tqdm an iterable, or call its update().")
        with self:
            for item in self.iterable:
                yield item
                self.update()

    def __len__(self) -> int:
        if self.total is None:
            raise TypeError("This bar has no total.")
        return int(self.total)

    def __bool__(self) -> bool:
        return self.total != 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __str__(self) -> str:
        seconds = time.monotonic() - self._began
        rate = (self.n - self.initial) / seconds if seconds else 0.0
        count = f"{self.n / self.total:.0%} {self.n}/{self.total}" if self.total else f"{self.n}{self.unit}"
        left = f"<{_clock((self.total - self.n) / rate)}" if self.total and rate else ""
        notes = ", ".join(filter(None, [_clock(seconds) + left, f"{rate:.2f}{self.unit}/s", self.postfix]))
        return f"{self.desc}{': ' * bool(self.desc)}{count} [{notes}]"

    def update(self, n: float = 1) -> None:
        self.n += n
        if time.monotonic() >= self._due:
            self.refresh()

    def refresh(self) -> None:
        self._due = time.monotonic() + self.mininterval
        self._draw(str(self))

    def reset(self, total: float | None = None) -> None:
        self.n, self.total, self._began = 0, self.total if total is None else total, time.monotonic()
        self.refresh()

    def close(self) -> None:
        self._draw(str(self) if self.leave else None)
        self.disable = True

    def set_description(self, desc: str | None = None, refresh: bool = True) -> None:
        self.desc = desc or ""
        self.update(0)

    set_description_str = set_description

    def set_postfix(self, ordered_dict: Mapping[str, Any] | None = None, refresh: bool = True, **more: Any) -> None:
        given = {**(ordered_dict or {}), **more}
        self.set_postfix_str(
            ", ".join(f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in given.items())
        )

    def set_postfix_str(self, s: str = "", refresh: bool = True) -> None:
        self.postfix = s
        self.update(0)

    @staticmethod
    def write(s: str, file: Any = None, end: str = "\n") -> None:
        print(s, end=end, file=file)

    def _draw(self, words: str | None) -> None:
        """With None, the bar is taken away."""
        if not self.disable:
            done = float(self.n / self.total) if self.total else None
            show("bar", json.dumps({"key": self._key, "words": words, "done": done}))


def trange(*bounds: int, **options: Any) -> tqdm:
    return tqdm(range(*bounds), **options)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes:02}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
