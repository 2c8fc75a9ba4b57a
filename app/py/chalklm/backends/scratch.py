"""Scratch memory. Programs run one after another and keep nothing in it, so they can all use the same."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence


def _match(wanted: Sequence[int], spare: dict[int, int]) -> list[int | None]:
    """For each size, the key of a spare piece that holds it without much waste."""
    free = sorted(spare, key=spare.__getitem__)
    found: list[int | None] = []
    for size in wanted:
        found.append(key := next((key for key in free if size <= spare[key] <= 4 * size), None))
        if key is not None:
            free.remove(key)
    return found


def shared_bytes(plans: Iterable[Sequence[int]]) -> int:
    """What would be taken if each of these lists of sizes were borrowed in turn."""
    made: list[int] = []
    for wanted in plans:
        made += [size for size, key in zip(wanted, _match(wanted, dict(enumerate(made))), strict=True) if key is None]
    return sum(made)


class Scratch:
    """A piece is known by the handle that `create` gives for a size in bytes."""

    def __init__(self, create: Callable[[int], int], destroy: Callable[[int], None]) -> None:
        self._create, self._destroy = create, destroy
        self._sizes: dict[int, int] = {}
        self._borrowers: Counter[int] = Counter()
        self._returned: list[int] = []  # the garbage collector may give some back at any moment
        self._busy = False

    def borrow(self, sizes: Sequence[int]) -> list[int]:
        """Largest first. If there is no room for all, none is taken."""
        handles: list[int] = []
        self._busy = True
        try:
            for size, handle in zip(sizes, _match(sizes, self._sizes), strict=True):
                if handle is None:
                    self._sizes[handle := self._create(size)] = size
                handles.append(handle)
                self._borrowers[handle] += 1
        except BaseException:
            self._returned += handles
            raise
        finally:
            self._settle()
        return handles

    def give_back(self, handles: list[int]) -> None:
        self._returned += handles
        if not self._busy:
            self._settle()

    def _settle(self) -> None:
        self._busy = True
        while self._returned:
            self._borrowers[handle := self._returned.pop()] -= 1
            if not self._borrowers[handle]:
                del self._borrowers[handle], self._sizes[handle]
                self._destroy(handle)
        self._busy = False
