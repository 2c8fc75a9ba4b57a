"""A training step, rehearsed: the run's own step is traced, and its updates are shown instead of kept."""

from dataclasses import dataclass

import numpy as np

from chalklm.backends import Backend, Program
from chalklm.backends.base import Arrays
from chalklm.errors import ChalkError
from chalklm.graph import Array, Graph, Node, tracing
from chalklm.inspection.chances import Token, labelled
from chalklm.inspection.rewrites import replaced
from chalklm.ops import Tensor, arange, concat, cross_entropy, feed, make_graph
from chalklm.ops.movement import unpack
from chalklm.records import Floats
from chalklm.tokenisers import Tokeniser
from chalklm.training import Trainer
from chalklm.training.fitting import beside
from chalklm.training.statistics import Summary, summary, sums
from chalklm.training.step import Layout, Step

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
class Rehearsed:
    step: int  # that would be taken
    batch: int
    rows: int  # of the batch, that there was memory for
    window: int
    rate: float
    texts: list[Text]
    loss: float  # of all the rows, without dropout
    loss_after: float
    weights: list[WeightChange]


def _corner(x: Tensor) -> Tensor:
    return x.reshape(-1, x.shape[-1] if x.ndim else 1)[: CORNER[0], : CORNER[1]]


class Rehearsal:
    """The run is not changed by it. It works in f32, whatever the run's precision."""

    def __init__(self, trainer: Trainer, backend: Backend) -> None:
        self.trainer, self.backend = trainer, backend
        self._program: Program | None = None
        self._rows = 0

    async def run(self, tokeniser: Tokeniser, skip: int = 0) -> Rehearsed:
        """On the batch that comes next, or `skip` batches after it."""
        program = self._program = self._program or await self._compile()
        trainer, settings, step = self.trainer, self.trainer.settings, self.trainer.step
        tokens, mask = trainer.batches.take(trainer.position + skip * settings.batch, self._rows)
        counted = np.ones(tokens[:, 1:].shape, bool) if mask is None else mask
        shares = counted / max(counted.sum(), 1)
        rate = float(settings.rates(np.array(step))) if step < settings.steps else RESTING_RATE * settings.rate
        key, controls = np.array([settings.seed, step]) % 2**24, np.array([rate, step + 1, 0, 0])
        results = await program.once(tokens=tokens, shares=shares, key=key, controls=controls)
        if not all(np.isfinite(numbers).all() for numbers in results.values()):
            raise ChalkError("This step would give numbers too large to hold. Train again with a lower learning rate.")
        texts = [_text(results, n, tokens[n], counted[n], tokeniser) for n in range(min(TEXTS, self._rows))]
        before, after = (float((results[name] * shares).sum()) for name in ("losses", "losses_after"))
        weights = self._weights(results)
        return Rehearsed(step + 1, settings.batch, self._rows, trainer.window, rate, texts, before, after, weights)

    async def _compile(self) -> Program:
        trainer, fit = self.trainer, self.trainer.estimate()

        def trace(rows: int) -> Graph:
            return self._graph(trainer.plans.step(trainer.settings, rows), fit.layout.recompute)

        with trainer.model.adapters.using(trainer.plans.adapter):
            graph, self._rows = beside(fit, self.backend, trainer.settings.batch, trace)
        return await self.backend.compile(graph)

    def _graph(self, step: Step, recompute: bool) -> Graph:
        (real,), weights = step.graphs(Layout(half=False, recompute=recompute, parts=1)), step.optimiser.parameters
        flat = next(node for node in real.nodes if node.op == "pack")
        gradients = dict(zip(step.order(), unpack(Tensor(flat), [weights[n] for n in step.order()]), strict=True))
        new: dict[Node, Node] = {weight.node: real.updates.get(weight.node, weight.node) for weight in weights.values()}
        trios = [x for name, w in weights.items() for x in (w, gradients[name], Tensor(new[w.node]) - w)]
        with tracing(fresh=True, inputs=dict(real.inputs)):
            tokens = feed("tokens", (step.batch, self.trainer.window + 1))
            logits = step.model.logits(tokens[:, :-1])
            losses, shown = cross_entropy(logits, tokens[:, 1:]), logits[:TEXTS, :TOKENS]
            outputs = {
                "losses": losses,
                "losses_after": Tensor(replaced(losses.node, new)),
                "guesses": ((shown == shown.max(-1, keepdims=True)) * arange(shown.shape[-1])).max(-1),
                "sums": concat([sums(x) for x in trios]),
                "corners": concat([_corner(x).reshape(-1) for x in trios]),
            }
        return make_graph(outputs)

    def _weights(self, results: Arrays) -> list[WeightChange]:
        weights, found, start = self.trainer.optimiser.parameters, [], 0
        for (name, weight), rows in zip(weights.items(), results["sums"].reshape(len(weights), 3, -1), strict=True):
            now, gradients, changes = (summary(row, weight.size) for row in rows.tolist())
            corner = _corner(weight)
            numbers, start = results["corners"][start : start + 3 * corner.size], start + 3 * corner.size
            found.append(WeightChange(name, list(weight.shape), now, gradients, changes, corner.shape[1], numbers))
        return found

    def close(self) -> None:
        if self._program:
            self._program.close()
        self._program = None


def _text(results: Arrays, row: int, tokens: Array, counted: Array, tokeniser: Tokeniser) -> Text:
    first, *targets = labelled(tokens[: TOKENS + 1].tolist(), tokeniser)
    guesses = [
        Token(token, tokeniser.label(token) if token < tokeniser.size else "")  # the vocabulary may be padded
        for token in results["guesses"][row].astype(int).tolist()
    ]
    numbers = counted.tolist(), results["losses"][row].tolist(), results["losses_after"][row].tolist()
    return Text(first, [Prediction(*fields) for fields in zip(targets, guesses, *numbers, strict=False)])
