"""Fits a training step into the device's memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from chalklm.backends import Backend, TooLargeError
from chalklm.errors import ChalkError
from chalklm.graph import Graph
from chalklm.training.settings import TrainSettings
from chalklm.training.step import Layout, Step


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
    # The weights, their gradients and the optimiser's memory are needed whatever the layout.
    held = [*step.model.parameters().values(), *step.optimiser.parameters.values(), *step.optimiser.state.values()]
    least = 4 * sum(tensor.size for tensor in held)
    for layout in _layouts(settings, half) if least <= backend.memory_limit else ():
        graphs = step.graphs(layout)
        try:
            least = backend.memory(graphs, half)
        except TooLargeError:
            continue
        if least <= backend.memory_limit:
            yield Fit(layout, graphs, least)
    raise TooLargeError(
        f"Training this model needs at least {least / 2**20:,.0f} MB, which this device cannot give "
        f"(it has about {backend.memory_limit / 2**20:,.0f} MB). Choose fewer layers, a smaller width or a "
        "shorter context."
    )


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
