"""Statistics of weights and gradients. They have a plan of their own, so a step pays nothing for them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from chalklm.backends import Backend
from chalklm.graph import Array, Graph, tracing
from chalklm.models import LanguageModel, Parameter
from chalklm.ops import Tensor, absolute, concat, cross_entropy, feed, gradients, make_graph
from chalklm.training.history import perplexity
from chalklm.training.step import block_of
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


def statistics_graph(model: LanguageModel, weights: Mapping[str, Parameter], window: int, rows: int) -> Graph:
    """Blocks are recomputed, since this plan has to fit beside the step's."""
    with tracing(fresh=True):
        tokens, shares = feed("tokens", (rows, window + 1)), feed("shares", (rows, window))
        logits, targets = model.logits(tokens[:, :-1]), tokens[:, 1:]
        loss, accuracy = ((x * shares).sum() for x in (cross_entropy(logits, targets), first_choice(logits, targets)))
        found = gradients(loss, list(weights.values()), region=block_of)
        totals = concat([sums(tensor) for tensor in [*weights.values(), *found]])
        return make_graph({"loss": loss, "accuracy": accuracy, "sums": totals})


def sums(x: Tensor) -> Tensor:
    """The five numbers that `summary` needs."""
    numbers = x.sum(), (x * x).sum(), (absolute(x) < NEAR_ZERO).sum(), x.max(), (-x).max()
    return concat([number.reshape(1) for number in numbers])


async def measure(
    backend: Backend, graph: Graph, weights: Mapping[str, Parameter], tokens: Array, mask: Array | None
) -> Statistics:
    counted = np.ones(tokens[:, 1:].shape) if mask is None else mask
    program = await backend.compile(graph)
    try:
        results = await program.once(tokens=tokens, shares=counted / max(counted.sum(), 1))
    finally:
        program.close()
    of_weights, of_gradients = (
        {name: summary(row, weight.size) for (name, weight), row in zip(weights.items(), rows, strict=True)}
        for rows in results["sums"].reshape(2, len(weights), -1).tolist()
    )
    weight_norm, gradient_norm = (math.hypot(*(s.norm for s in part.values())) for part in (of_weights, of_gradients))
    loss, accuracy = float(results["loss"]), float(results["accuracy"])
    return Statistics(loss, perplexity(loss), accuracy, weight_norm, gradient_norm, of_weights, of_gradients)


def summary(numbers: list[float], size: int) -> Summary:
    total, squares, zeros, highest, lowest_negated = numbers
    mean = total / size
    std = max(squares / size - mean * mean, 0) ** 0.5
    return Summary(mean, std, -lowest_negated, highest, squares**0.5, zeros / size, math.isfinite(squares))
