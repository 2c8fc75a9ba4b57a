"""Statistics of weights and gradients. They have a plan of their own, so a step pays nothing for them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalklm.graph import Array, Graph
from chalklm.models.module import block_of
from chalklm.ops import Tensor, absolute, concat, graph_of
from chalklm.ops.autodiff import gradients
from chalklm.training.history import perplexity
from chalklm.training.optimiser import trainable_weights
from chalklm.training.run import Run
from chalklm.training.validation import first_choice

NEAR_ZERO = 1e-8


@dataclass(frozen=True)
class Summary:
    """Of the numbers in one tensor."""

    mean: float
    std: float
    min: float
    max: float
    norm: float
    sparsity: float  # the share that are next to zero
    finite: bool


@dataclass(frozen=True)
class Statistics:
    """Of the weights that are being trained, on texts from the batch that comes next, without dropout."""

    loss: float
    perplexity: float
    accuracy: float
    weight_norm: float
    gradient_norm: float
    weights: dict[str, Summary]
    gradients: dict[str, Summary]


def beside(run: Run, rows: int, trace: Callable[[int], Graph]) -> tuple[Graph, int]:
    """A graph for as many of the rows as there is memory for while the run's step keeps its own, and that number."""
    driver, backend = run.driver, run.backend
    rows, taken = min(rows, driver.rows), driver.fit.memory if driver.fit else 0
    while True:
        graph = trace(rows)
        working = backend.memory([graph]) - 4 * sum(variable.size for variable in graph.variables)
        if rows == 1 or taken + working <= backend.memory_limit:
            return graph, rows
        rows = max(rows // 4, 1)


def _with_gradients(
    run: Run, inputs: Tensor, targets: Tensor, mask: Tensor
) -> tuple[Tensor, Tensor, dict[str, tuple[Tensor, Tensor]]]:
    """The loop's own loss, the accuracy, and each trained weight with its gradient.

    Blocks are recomputed, since this plan has to fit beside the step's.
    """
    model = run.trained_model()
    weights, (losses, logits) = (
        trainable_weights(model, run.settings),
        run.loop.predict(model, inputs, targets, run.settings),
    )
    loss, accuracy = ((x * mask).sum() / mask.sum() for x in (losses, first_choice(logits, targets)))
    found = gradients(loss, list(weights.values()), region=block_of)
    return loss, accuracy, dict(zip(weights, zip(weights.values(), found, strict=True), strict=True))


async def _on_batch(
    run: Run, results: Callable[..., Mapping[str, Tensor]], ids: Array | None = None
) -> dict[str, Array]:
    """On these ids, or on as many texts of the next batch as there is memory for."""
    async with run.paused():
        inputs, targets, mask = run.batches().batch(run.step) if ids is None else (ids[None, :-1], ids[None, 1:], 1.0)
        feeds = {"inputs": inputs, "targets": targets, "mask": np.broadcast_to(mask, inputs.shape)}

        def trace(rows: int) -> Graph:
            shapes: dict[str, Any] = dict.fromkeys(feeds, (rows, inputs.shape[1]))
            return graph_of(lambda **batch: results(*_with_gradients(run, **batch)), **shapes)

        graph, rows = beside(run, len(inputs), trace)
        return await run.backend.once(graph, **{name: values[:rows] for name, values in feeds.items()})


async def gradients_of(run: Run, ids: Array | None = None) -> dict[str, Array]:
    return await _on_batch(run, lambda loss, accuracy, pairs: {name: pair[1] for name, pair in pairs.items()}, ids)


async def statistics(run: Run) -> Statistics:
    """Another task may ask at any time. The run is not changed by it."""
    weights = trainable_weights(run.trained_model(), run.settings)

    def results(loss: Tensor, accuracy: Tensor, pairs: dict[str, tuple[Tensor, Tensor]]) -> dict[str, Tensor]:
        return {"loss": loss, "accuracy": accuracy, "sums": concat([sums(x) for pair in pairs.values() for x in pair])}

    found = await _on_batch(run, results)
    of_weights, of_gradients = (
        {name: summary(row, weight.size) for (name, weight), row in zip(weights.items(), rows, strict=True)}
        for rows in found["sums"].reshape(len(weights), 2, -1).swapaxes(0, 1).tolist()
    )
    weight_norm, gradient_norm = (math.hypot(*(s.norm for s in part.values())) for part in (of_weights, of_gradients))
    loss, accuracy = float(found["loss"]), float(found["accuracy"])
    return Statistics(loss, perplexity(loss), accuracy, weight_norm, gradient_norm, of_weights, of_gradients)


def sums(x: Tensor) -> Tensor:
    """The five numbers that `summary` needs."""
    numbers = x.sum(), (x * x).sum(), (absolute(x) < NEAR_ZERO).sum(), x.max(), (-x).max()
    return concat([number.reshape(1) for number in numbers])


def summary(numbers: list[float], size: int) -> Summary:
    total, squares, zeros, highest, lowest_negated = numbers
    mean = total / size
    std = max(squares / size - mean * mean, 0) ** 0.5
    return Summary(mean, std, -lowest_negated, highest, squares**0.5, zeros / size, math.isfinite(squares))
