"""Notes each call, and runs all that is pending when numbers are wanted, a step ends, or too much has gathered."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any
from weakref import ref

import numpy as np

from chalklm.graph import Array
from chalklm.torch.engine.device import DEVICE
from chalklm.torch.engine.drafts import SERIAL, Listing
from chalklm.torch.engine.host import as_stored
from chalklm.torch.engine.places import LARGE, Coming, Place, arrive, fetch, upload
from chalklm.torch.engine.plans import ANYWHERE, BACK, NUMBERS, Recipe, recipe_for
from chalklm.torch.engine.steps import STEPS, Op, Step, step_for
from chalklm.torch.engine.values import (
    DEFERRED,
    FREED,
    LOST,
    OWN,
    PENDING,
    REPLAY,
    RESIDENT,
    TRACED,
    TRACKED,
    UNREPEATABLE,
    Value,
    frozen,
)

MOST_PENDING = 3000  # calls
MOST_READS = 16
SMALL = 16  # numbers. So small a result, such as a loss, comes back to the host unasked.


class Pending:
    """What has been noted since the last run."""

    __slots__ = ("backwards", "calls", "cut", "fleeting", "grad", "holders", "host_runs", "host_work", "replayed")

    def __init__(self) -> None:
        self.grad = True  # off under no_grad
        self.calls = self.backwards = 0
        self.holders: list[ref[Any]] = []  # of the cells and values that must get numbers, if they are still alive
        self.replayed: list[Value] = []
        self.fleeting: list[ref[Value]] = []  # calls that mean nothing after the next run
        self.cut: Any = None
        # Calls that need no more work than this are run by NumPy the first few times, to spare a compilation.
        self.host_work, self.host_runs = 2**23, 2


NOW = Pending()


def record(op: Op, inputs: list[Any], options: tuple[Any, ...] = ()) -> Value:
    """The inputs are values and Python numbers. This is the one function that every call passes through."""
    flags, key = 0, [op, options, False]
    for x in inputs:
        if type(x) is Value:
            flags |= x.flags
            key.append(x.spec)
        else:
            key.append(type(x))
    if flags & TRACKED and not NOW.grad:
        key[2] = True
        flags &= ~TRACKED
    step = STEPS.get(found := tuple(key)) or step_for(found)
    if not flags & DEFERRED and step.eager:
        return Value(step.spec, OWN, None, (), _at_once(step, inputs))
    if flags & (OWN | LOST):
        inputs = [_captured(x) if type(x) is Value else x for x in inputs]
    NOW.calls += 1
    return Value(step.spec, flags & (TRACED | TRACKED * step.differentiable) | PENDING | DEFERRED, step, inputs)


def record_several(op: Op, inputs: list[Any], options: tuple[Any, ...] = ()) -> list[Value]:
    whole = record(op, inputs, options)
    shared = (whole,)
    return [Value(part.spec, whole.flags, part, shared) for part in whole.step.parts]


def _captured(value: Value) -> Value:
    if value.flags & LOST:
        fetch(value)
    return frozen(value) if value.flags & OWN else value


def _at_once(step: Step, inputs: list[Any]) -> Array:
    arrays = [x.array if type(x) is Value else x for x in inputs]
    if step.op.host is None:
        return as_stored(step.interpreter.run({str(n): x for n, x in enumerate(arrays)})["0"], step.spec.dtype)
    with np.errstate(all="ignore"):
        return np.asarray(step.op.host(*arrays, *step.options), step.spec.dtype.numpy, order="C")


def cut_before(call: Any) -> None:
    """For when too much is pending. A long loop is always cut at the same call, so that its plans repeat."""
    if NOW.cut in (None, call) or NOW.calls > 2 * MOST_PENDING:
        NOW.cut = call
        flush()


def numbers_of(value: Value) -> Array:
    if value.flags & PENDING and not value.flags & TRACED:
        flush(value)
    return fetch(value)


def flush(wanted: Value | None = None) -> None:
    """Works out every pending tensor that is still alive, as one run."""
    cells: dict[Value, Any] = {} if wanted is None else {wanted: None}
    for each in NOW.holders:
        if type(holder := each()) is Value:
            cells.setdefault(holder)
        elif holder is not None:
            cells[holder.value] = holder
    results = sorted([value for value in cells if value.flags & (PENDING | TRACED) == PENDING], key=SERIAL)
    try:
        if results:
            _run(results, cells, wanted)
    except Exception:
        for value in results:
            if value.flags & PENDING and not (cells[value] and cells[value].restore()):
                value.flags, value.inputs = value.flags & ~PENDING | LOST, ()
        raise
    _settle([])


def _settle(results: Sequence[Value]) -> None:
    """A value that has numbers keeps its call only if a gradient may yet go through it."""
    for value in [*results, *NOW.replayed]:
        value.flags &= ~(PENDING | REPLAY)
        if value.flags & (TRACKED | FREED) != TRACKED:
            value.inputs = ()
    for each in NOW.fleeting:
        if (left := each()) is not None:
            left.flags, left.inputs = left.flags & ~PENDING | LOST, ()
    NOW.holders, NOW.replayed, NOW.fleeting, NOW.calls, NOW.backwards = [], [], [], 0, 0


def _run(results: list[Value], cells: dict[Value, Any], wanted: Value | None) -> None:
    listing = Listing(results)
    recipe = recipe_for(listing)
    template, leaves = recipe.template, [listing.leaves[n] for n in recipe.leaves]
    numbers = [x.value if x.index is None else listing.numbers[x.index] for x in recipe.numbers]
    del listing
    template.notice(numbers)
    if recipe.padded and recipe.has_dropout:
        for value in results:
            value.flags |= UNREPEATABLE
    new_and_small = template.runs <= NOW.host_runs and template.work <= NOW.host_work
    if template.on_host or (new_and_small and _at_hand(leaves, results)):
        for value, array in zip(results, template.run_on_host(list(map(fetch, leaves)), numbers), strict=True):
            arrive(value, array)
        return _settle(results)
    sources, feeds = _sources(recipe, leaves)
    if template.moving:
        feeds[NUMBERS] = np.array([[numbers[n] for n in template.moving]], np.float32)
    plan = template.plan(sources, tuple([_wish(value, cells[value], wanted) for value in results]))
    del leaves
    _settle(results)  # which frees the old values that only these calls needed
    for place in plan.targets:
        if place is not None and place.user() is not None:
            place.vacate(updating=place not in plan.chosen)
    try:
        run = DEVICE.run(plan.program, feeds)
    except BaseException:
        for value in results:
            value.flags |= LOST
        raise
    for n, (value, place) in enumerate(zip(results, plan.targets, strict=True)):
        if place is None:
            value.place = Coming(run, str(n))
        else:
            place.give(value)
    DEVICE.catch_up()


def _at_hand(leaves: list[Value], results: list[Value]) -> bool:
    """A few small tensors may be read back, but weights that have reached the device are updated there."""
    away = [leaf.spec.size for leaf in leaves if leaf.array is None]
    return not away or (
        len(away) <= MOST_READS and sum(away) <= 4 * LARGE and not any(x.flags & RESIDENT for x in results)
    )


def _sources(recipe: Recipe, leaves: list[Value]) -> tuple[tuple[Place | None, ...], dict[str, Array]]:
    sources, feeds = list[Place | None](), {}
    for n, leaf in enumerate(leaves):
        if type(leaf.place) is not Place:
            if leaf.flags & RESIDENT or (leaf.spec.size > LARGE and not recipe.padded):
                upload(leaf)
            else:
                feeds[str(n)] = np.asarray(recipe.template.feed(n, fetch(leaf)), np.float32)[None]
        sources.append(leaf.place)
    return tuple(sources), feeds


def _wish(value: Value, cell: Any, wanted: Value | None) -> Any:
    """A tensor that has changed in place stays in its place."""
    old = cell and cell.before and cell.before()
    if old is not None and type(old.place) is Place and (value is not wanted or value.flags & RESIDENT):
        return old.place
    return BACK if (value is wanted or value.spec.size <= SMALL) and not value.flags & RESIDENT else ANYWHERE
