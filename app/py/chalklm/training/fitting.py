"""Fits a training step into the device's memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from chalklm.backends import Backend, TooLargeError
from chalklm.errors import ChalkError
from chalklm.graph import Graph
from chalklm.training.presets import PRESETS
from chalklm.training.settings import TrainSettings
from chalklm.training.step import Layout, Step
from chalklm.training.trainable import make_optimiser

SHORTEST_ADVISED = 64  # tokens


@dataclass(frozen=True)
class Fit:
    layout: Layout
    graphs: list[Graph]
    memory: int  # bytes on the device


def fits(step: Step, settings: TrainSettings, backend: Backend) -> Iterator[Fit]:
    """The ways to lay the step out that should fit, fastest first. Raises TooLargeError when none is left."""
    half = backend.prefers_half if settings.precision == "auto" else settings.precision == "mixed"
    if settings.accumulate and step.batch % settings.accumulate:
        raise ChalkError(f"A batch of {step.batch} cannot be cut into {settings.accumulate} equal parts.")
    least, room = _held(step), backend.memory_limit
    for layout in _layouts(settings, half) if least <= backend.memory_limit else ():
        graphs = step.graphs(layout)
        try:
            least = backend.memory(graphs, half)
        except TooLargeError:
            continue
        if least <= backend.memory_limit:
            yield Fit(layout, graphs, least)
            room = min(room, least // 2)  # the device refused it, so it has less than it seemed to
    cause = (
        f"Training this model needs at least {least >> 20:,} MB, and this device can give about {room >> 20:,} MB."
        if least > room
        else "One of this model's tensors is larger than this device can hold."
    )
    raise TooLargeError(f"{cause} {_advice(step, settings, backend, half, room)}")


def beside(fit: Fit, backend: Backend, batch: int, trace: Callable[[int], Graph]) -> tuple[Graph, int]:
    """A graph for as many rows of a batch as there is memory for while the step keeps its own, and that number."""
    rows = batch // fit.layout.parts
    while True:
        graph = trace(rows)
        working = backend.memory([graph]) - 4 * sum(variable.size for variable in graph.variables)
        if rows == 1 or fit.memory + working <= backend.memory_limit:
            return graph, rows
        rows = max(rows // 4, 1)


def _held(step: Step) -> int:
    """The weights, their gradients and the optimiser's memory are needed whatever the layout."""
    held = [*step.model.parameters().values(), *step.optimiser.parameters.values(), *step.optimiser.state.values()]
    return 4 * sum(tensor.size for tensor in held)


def _advice(step: Step, settings: TrainSettings, backend: Backend, half: bool, room: int) -> str:
    """Names a size that has been planned in its thriftiest layout, and found to fit."""

    def will_fit(other: Step) -> bool:
        try:
            thrifty = Layout(half, recompute=True, parts=other.batch)
            return _held(other) <= room and backend.memory(other.graphs(thrifty), half) <= room
        except TooLargeError:
            return False

    if (settings.accumulate or settings.recompute is False) and will_fit(step):
        return "It will fit if accumulation and recomputing are left automatic."
    config = step.model.config
    window = step.window or config.context
    while (window := window // 2) >= SHORTEST_ADVISED:
        if will_fit(replace(step, window=window)):
            return f"A context (or training window) of {window} tokens will fit."
    for name, size in reversed(PRESETS.items()):
        smaller = replace(config, layers=size.layers, heads=size.heads, width=size.width, context=size.context)
        model = type(step.model)(smaller)
        optimiser = make_optimiser(model, replace(settings, trainable=None))
        if will_fit(replace(step, model=model, optimiser=optimiser, batch=size.batch, window=None)):
            shape = f"layers {size.layers}, heads {size.heads}, width {size.width}, context {size.context}"
            return f"Choose a smaller model: the preset {name} ({shape}) will fit."
    return "Choose fewer layers, a smaller width or a smaller vocabulary, or another back end."


def _layouts(settings: TrainSettings, half: bool) -> Iterator[Layout]:
    """Smaller parts cost little time while they are large, so they come before recomputing, which costs a third."""
    counts = [settings.accumulate or 1]
    for count in range(2, 1 if settings.accumulate else settings.batch + 1):
        if settings.batch % count == 0 and (count >= 2 * counts[-1] or count == settings.batch):
            counts.append(count)
    plain = [Layout(half, bool(settings.recompute), count) for count in counts]
    yield from plain[:3]
    if settings.recompute is None:
        yield from (replace(layout, recompute=True) for layout in plain[min(2, len(plain) - 1) :])
    else:
        yield from plain[3:]
