"""One training step as graphs: forward, backward, clipping, the optimiser and the guard against overflow."""

import re
from dataclasses import dataclass

from chalklm.graph import Graph, Node, tracing
from chalklm.models import LanguageModel
from chalklm.ops import (
    State,
    Tensor,
    concat,
    cross_entropy,
    feed,
    floor,
    gradients,
    is_finite,
    make_graph,
    maximum,
    minimum,
    sqrt,
    where,
)
from chalklm.ops.movement import pack, unpack
from chalklm.optimisers import Optimiser, Updates

# In mixed precision the loss is multiplied by 2**floor(level), so that small gradients survive in f16.
# The level creeps up with each good step and drops at an overflow.
FIRST_LEVEL, HIGHEST_LEVEL, LEVEL_RISE = 12.0, 20.0, 1 / 512


@dataclass(frozen=True)
class Layout:
    """How a step is fitted to the device."""

    half: bool
    recompute: bool
    parts: int  # a batch goes through in this many parts


@dataclass(frozen=True)
class Step:
    model: LanguageModel
    optimiser: Optimiser
    level: State
    batch: int
    masked: bool
    clip: float
    smoothing: float
    window: int | None = None
    orthogonal: bool = False

    def graphs(self, layout: Layout) -> list[Graph]:
        """The whole step; or one graph to run for each part of the batch, and one to finish with.

        The last gives `measures`: the loss and the gradient's norm.
        """
        with tracing(fresh=True, training=True):
            loss, flat = self._gradient(layout)
            if layout.parts == 1:
                return [self._update(loss, flat, layout, {})]
        losses, total = State(loss.shape), State(flat.shape)
        gather = make_graph({}, {losses: losses + loss, total: total + flat})
        with tracing(fresh=True, training=True):
            zero = feed("controls", (4,))[2]
            return [gather, self._update(losses, total, layout, {losses: zero, total: zero})]

    def order(self) -> list[str]:
        """Parameters of one shape lie together, so that an optimiser can take their gradients as one stack."""
        parameters = self.optimiser.parameters
        return sorted(parameters, key=lambda name: (parameters[name].role, parameters[name].shape))

    def _gradient(self, layout: Layout) -> tuple[Tensor, Tensor]:
        rows, context = self.batch // layout.parts, self.window or self.model.config.context
        tokens = feed("tokens", (rows, context + 1))
        with tracing(relaxed=True):
            surprise = cross_entropy(self.model.logits(tokens[:, :-1]), tokens[:, 1:], self.smoothing)
        shares = feed("shares", (rows, context)) if self.masked else 1 / (self.batch * context)
        loss = (surprise * shares).sum()
        found = gradients(
            loss,
            [self.optimiser.parameters[name] for name in self.order()],
            seed=2.0 ** floor(self.level) if layout.half else None,
            region=block_of if layout.recompute else lambda node: "",
        )
        return loss, pack(found)

    def _update(self, loss: Tensor, flat: Tensor, layout: Layout, updates: Updates) -> Graph:
        controls = feed("controls", (4,))  # rate, step, 0, 0
        unscale = 0.5 ** floor(self.level) if layout.half else 1.0
        squares = (flat * flat).sum()
        norm, good = sqrt(squares) * unscale, is_finite(squares)
        factor = unscale * minimum(1.0, self.clip / (norm + 1e-6)) if self.clip else unscale
        names = self.order()
        parts = unpack(flat * factor, [self.optimiser.parameters[name] for name in names])
        if self.orthogonal:
            parts = [_across(part, self.optimiser.parameters[name]) for name, part in zip(names, parts, strict=True)]
        proposed = self.optimiser.update(dict(zip(names, parts, strict=True)), controls[0], controls[1])
        changes = {state: where(good, new, state) for state, new in proposed.items()}
        measures = concat([loss.reshape(1), norm.reshape(1)])
        if layout.half:
            risen, dropped = minimum(self.level + LEVEL_RISE, HIGHEST_LEVEL), maximum(floor(self.level) - 1.0, 0.0)
            changes[self.level] = where(good, risen, dropped)
        return make_graph({"measures": measures}, changes | updates)


def _across(gradient: Tensor, weight: Tensor) -> Tensor:
    """The gradient at right angles to its weight, and as long as before (Prieto and others, 2025)."""
    rest = gradient - weight * ((gradient * weight).sum() / ((weight * weight).sum() + 1e-30))
    return rest * (sqrt((gradient * gradient).sum()) / (sqrt((rest * rest).sum()) + 1e-15))


def block_of(node: Node) -> str:
    """The member of a list of modules that made this node, such as "blocks.3"."""
    found = re.match(r".*?\.\d+", node.scope)
    return found[0] if found else ""
