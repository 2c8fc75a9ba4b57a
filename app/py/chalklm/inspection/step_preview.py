"""A training step, previewed: the run's own step is traced, and its updates are shown instead of kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from chalklm.backends.base import Arrays
from chalklm.errors import ChalkError
from chalklm.graph import Array, Graph, Node
from chalklm.graph.graph import replaced
from chalklm.inspection.distribution import Token, labelled
from chalklm.inspection.statistics import Summary, beside, summary, sums
from chalklm.ops import Tensor, argmax, concat, full, graph_of
from chalklm.ops.stream import KEY, Plan
from chalklm.records import Floats
from chalklm.tokenisers import Tokeniser
from chalklm.training.optimiser import trainable_weights
from chalklm.training.run import Run
from chalklm.training.step import Layout, Step
from chalklm.training.stepping import next_step

TEXTS, TOKENS = 6, 64  # the corner of the batch that is shown
CORNER = 8, 12  # and of each weight
RESTING_RATE = 0.1  # of the peak; for a run that has finished, whose own rate has fallen to nothing


@dataclass(frozen=True)
class Prediction:
    target: Token
    guess: Token  # the model's first choice
    counts: bool  # in the loss
    loss: float
    loss_after: float


@dataclass(frozen=True)
class Text:
    first: Token
    predictions: list[Prediction]


@dataclass(frozen=True)
class WeightChange:
    name: str
    shape: list[int]
    weights: Summary
    gradients: Summary  # before clipping
    changes: Summary
    columns: int
    corner: Floats  # (3, rows, columns): the first few weights, their gradients and their changes


@dataclass(frozen=True)
class StepPreview:
    step: int  # that would be taken
    batch: int
    rows: int  # of the batch, that there was memory for
    window: int
    learning_rate: float
    texts: list[Text]
    loss: float  # of all the rows, without dropout
    loss_after: float
    weights: list[WeightChange]


def _corner(x: Tensor) -> Tensor:
    return x.reshape(-1, x.shape[-1] if x.ndim else 1)[: CORNER[0], : CORNER[1]]


class Previewer:
    """The run is not changed by it. It works in f32, whatever the run's precision."""

    def __init__(self) -> None:
        self._key: object = None  # all that the plan was made from
        self._plan: Plan | None = None
        self._rows = 0

    async def run(self, run: Run, skip: int = 0) -> StepPreview:
        """On the batch that comes next, or `skip` batches after it."""
        run.need_prediction()
        async with run.paused():
            number, settings = run.step + 1, replace(run.settings, precision="f32")
            if number > settings.steps:
                rate = RESTING_RATE * settings.learning_rate
                settings = replace(settings, steps=number, learning_rate=rate, warmup=0, decay=0.0)
            step = next_step(run, run.backend, settings=settings, skipped=run.skipped + skip * settings.batch)
            if step is None:
                raise ChalkError("This run's step is not under jit, so it cannot be shown. Put @jit above it.")
            batch = _batch_of(step.traced.arrays) or run.batches(skip).batch(run.step)
            if self._plan is None or self._key != (run.backend, step.graph.structure()):
                self.close()
                graph, self._rows = beside(run, step.rows, partial(_graph, run, step, batch[0].shape[1]))
                self._plan, self._key = Plan(graph), (run.backend, step.graph.structure())
            inputs, targets, mask = (np.broadcast_to(x, batch[0].shape)[: self._rows] for x in batch)
            feeds = {str(n): x[: self._rows] if step.batched(x.shape) else x for n, x in enumerate(step.traced.arrays)}
            feeds |= {"inputs": inputs, "targets": targets, KEY: np.array([settings.seed, run.step]) % 2**24}
            replay = await self._plan.run(run.backend, {name: x[None] for name, x in feeds.items()}, 1)
        results = {name: values[0] for name, values in (await replay).items()}
        if not all(np.isfinite(numbers).all() for numbers in results.values()):
            raise ChalkError("This step would give numbers too large to hold. Train again with a lower learning rate.")
        tokens, tokeniser = np.concatenate([inputs[:, :1], targets], 1), run.trained_tokeniser()
        texts = [_text(results, n, tokens[n], mask[n] > 0, tokeniser) for n in range(min(TEXTS, self._rows))]
        before, after = (
            float((results[name] * mask).sum() / max(mask.sum(), 1)) for name in ("losses", "losses_after")
        )
        rate, changes = (
            float(results["learning_rate"]),
            _changes(results, trainable_weights(run.trained_model(), settings)),
        )
        return StepPreview(number, step.rows, self._rows, inputs.shape[1], rate, texts, before, after, changes)

    def close(self) -> None:
        if self._plan:
            self._plan.close()
        self._plan = None


def _batch_of(arguments: list[Array]) -> tuple[Array, Array, Array | float] | None:
    """The inputs, targets and mask among a step's arguments, if it takes them as the original does."""
    tables = [x for x in arguments if x.ndim == 2]
    if len(tables) < 2 or len({x.shape for x in tables}) > 1 or any(x.dtype.kind not in "iu" for x in tables[:2]):
        return None
    return tables[0], tables[1], tables[2] if len(tables) > 2 else 1.0


def _graph(run: Run, step: Step, time: int, rows: int) -> Graph:
    traced, model = step.traced_as(Layout(False, bool(run.layout and run.layout.recompute)), rows), run.trained_model()
    weights = [weight.variable for weight in trainable_weights(model, run.settings).values()]
    gradients = {weight: node for each in traced.recording.backward or () for weight, node in each.gradients.items()}
    new: dict[Node, Node] = {weight: traced.graph.updates.get(weight, weight) for weight in weights}

    def results(inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        losses, logits = run.loop.predict(model, inputs, targets, run.settings)
        trios = []
        for weight in weights:
            gradient = Tensor(gradients[weight]) if weight in gradients else full(weight.shape, 0.0)
            trios += [Tensor(weight), gradient, Tensor(new[weight]) - Tensor(weight)]
        rate = traced.recording.learning_rate
        return {
            "losses": losses,
            "losses_after": Tensor(replaced([losses.node], new)[0]),
            "guesses": argmax(logits[:TEXTS, :TOKENS]),
            "learning_rate": Tensor(rate).reshape() if rate else full((), 0.0),
            "sums": concat([sums(x) for x in trios]),
            "corners": concat([_corner(x).reshape(-1) for x in trios]),
        }

    return graph_of(results, inputs=(rows, time), targets=(rows, time))


def _changes(results: Arrays, weights: Mapping[str, Tensor]) -> list[WeightChange]:
    found, start = [], 0
    for (name, weight), rows in zip(weights.items(), results["sums"].reshape(len(weights), 3, -1), strict=True):
        now, gradients, changes = (summary(row, weight.size) for row in rows.tolist())
        corner = _corner(weight)
        numbers, start = results["corners"][start : start + 3 * corner.size], start + 3 * corner.size
        found.append(WeightChange(name, list(weight.shape), now, gradients, changes, corner.shape[1], numbers))
    return found


def _text(results: Arrays, row: int, tokens: Array, counted: Array, tokeniser: Tokeniser) -> Text:
    first, *targets = labelled(tokens[: TOKENS + 1].tolist(), tokeniser)
    guesses = [
        Token(token, tokeniser.label(token) if token < tokeniser.size else "")  # the vocabulary may be padded
        for token in results["guesses"][row].astype(int).tolist()
    ]
    numbers = counted.tolist(), results["losses"][row].tolist(), results["losses_after"][row].tolist()
    return Text(first, [Prediction(*fields) for fields in zip(targets, guesses, *numbers, strict=False)])
