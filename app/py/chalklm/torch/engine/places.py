"""Where a value's numbers are when they are not on the host, and how they come back."""

from __future__ import annotations

from collections.abc import Callable, Container
from weakref import WeakKeyDictionary, ref

from chalklm.graph import Array, Shape, Variable
from chalklm.torch.engine.device import DEVICE, Run
from chalklm.torch.engine.host import as_stored
from chalklm.torch.engine.values import DEFERRED, LOST, RESIDENT, TRACKED, WEIGHT, Value, facts_of
from chalklm.torch.errors import NotCoveredError

LARGE = 2**16  # numbers. A larger tensor stays on the device once it has been there.
OVERWRITTEN = (
    "one of the variables needed for gradient computation has been modified by an inplace operation, "
    "such as an optimiser's step. Call backward() before the weights change."
)
GONE = "This tensor has no numbers: a run failed, or it was made from a `grad` that has gone. Work it out again."


class Place:
    """A variable, which holds one value at a time. A loop's values take the same places, and so the same plan."""

    __slots__ = ("__weakref__", "user", "variable")

    def __init__(self, shape: Shape) -> None:
        self.variable = Variable(shape)
        self.user: Callable[[], Value | None] = lambda: None

    def give(self, value: Value) -> None:
        self.user, value.place = ref(value), self

    def vacate(self, updating: bool) -> None:
        """A value that is still in use moves to the host. A weight's old one is lost, as it is in PyTorch."""
        if (value := self.user()) is not None:
            if value.array is None and not (updating and value.flags & WEIGHT):
                fetch(value)
            value.flags |= LOST if value.array is None else 0
            value.place, self.user = None, lambda: None


_places: dict[Shape, WeakKeyDictionary[Place, None]] = {}  # oldest first. Plans and values keep them alive.


def free_place(shape: Shape, taken: Container[Place] = ()) -> Place:
    alike = _places.setdefault(shape, WeakKeyDictionary())
    found = next((place for place in alike if place.user() is None and place not in taken), None) or Place(shape)
    alike[found] = None
    return found


def forget_places() -> None:
    _places.clear()


class Coming:
    """One of a run's results."""

    __slots__ = ("name", "run")

    def __init__(self, run: Run, name: str) -> None:
        self.run, self.name = run, name


def upload(value: Value) -> None:
    place = free_place(value.spec.shape)
    place.variable.write(fetch(value))
    place.give(value)
    if value.flags & WEIGHT and value.spec.size > LARGE:
        value.array = None


def arrive(value: Value, numbers: Array) -> Array:
    """The numbers may be padded."""
    if numbers.shape != value.spec.shape:
        numbers = numbers[tuple(map(slice, value.spec.shape))]
    value.array = as_stored(numbers, value.spec.dtype)
    if not value.flags & (RESIDENT | TRACKED) and (value.spec.size <= LARGE or type(value.place) is not Place):
        value.flags &= ~DEFERRED
    value.flags |= facts_of(value)
    return value.array


def fetch(value: Value) -> Array:
    """The numbers of a value that is not pending."""
    if value.array is not None:
        return value.array
    if type(place := value.place) is Place:
        return arrive(value, DEVICE.read(place.variable))
    if type(place) is Coming:
        numbers = arrive(value, place.run.results()[place.name][0, ...])
        value.place = None
        return numbers
    if value.flags & LOST:
        raise RuntimeError(OVERWRITTEN if value.flags & WEIGHT else GONE)
    raise NotCoveredError(
        "Asking for a tensor's numbers in a model file", "The model is traced, not run: use torch.where to choose."
    )
