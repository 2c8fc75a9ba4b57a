"""Decides where each stored value lives, and which values take turns in one piece of scratch memory."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from chalklm.compiler.fusion import Kernel
from chalklm.graph import Graph, Node
from chalklm.graph.kinds import GIVEN


class Step(Protocol):
    """A kernel, or a part of one that runs by itself."""

    @property
    def reads(self) -> Iterable[Node]: ...
    @property
    def stores(self) -> Iterable[Node]: ...


class Room(NamedTuple):
    """What a value needs. Only rooms of one `form`, such as textures of one extent, can share a slot."""

    size: int  # bytes
    form: Hashable = None


class Slot(NamedTuple):
    """A piece of scratch memory."""

    size: int
    form: Any
    number: int  # among those of its form


@dataclass(frozen=True)
class Memory:
    places: dict[Node, tuple[Node, int]]  # the node whose memory it lies in, and the element at which it starts there
    slots: dict[Node, list[Slot]]  # for the owners that live for part of a run: one for each of their rooms
    scratch: list[Slot]  # largest first

    @property
    def given(self) -> list[Node]:
        """The variables, inputs and constants, which have memory of their own."""
        return [node for node in self.places if node.op in GIVEN]


def keep_old_values(graph: Graph, kernels: list[Kernel]) -> dict[Node, Node]:
    """Gives the variable that each updating node overwrites.

    Where the old value is still needed, the new one goes elsewhere first, and a kernel is added to copy it over.
    """
    last_read = {node: at for at, kernel in enumerate(kernels) for node in kernel.reads}
    made_in = {node: at for at, kernel in enumerate(kernels) for node in kernel.stores}
    overwrites: dict[Node, Node] = {}
    for variable, new in graph.updates.items():
        at = made_in[new]
        aligned = new.attrs.get("in_place") or kernels[at].reads.get(variable, True)
        if last_read.get(variable, at) > at or not aligned:
            source, new = new, Node("copy", [new], new.shape)
            kernels.append(Kernel(None, new.size, {source: True}, placed=[new], stores=[new]))
        overwrites[new] = variable
    return overwrites


def plan_memory(
    graph: Graph, steps: Sequence[Step], overwrites: Mapping[Node, Node], rooms: Callable[[Node], list[Room]]
) -> Memory:
    """An update lies in its variable, and the parts of a pack lie in the pack. All else gets slots for its `rooms`."""
    places = {node: (node, 0) for node in [*graph.variables, *graph.nodes] if node.op in GIVEN or node.op == "pack"}
    places.update({new: (variable, 0) for new, variable in overwrites.items()})
    for pack in (node for node in graph.nodes if node.op == "pack"):
        start = 0
        for part in pack.inputs:
            places[part], start = (pack, start), start + part.size

    spans: dict[Node, list[int]] = {}  # the first and last step that uses each owner
    for at, step in enumerate(steps):
        for node in [*step.stores, *step.reads]:
            spans.setdefault(places.setdefault(node, (node, 0))[0], [at, at])[1] = at
    for node in graph.outputs.values():
        spans[places[node][0]][1] = len(steps)
    lives = {owner: (2 << last) - (1 << first) for owner, (first, last) in spans.items() if owner.op not in GIVEN}
    return Memory(places, *_share(lives, rooms))


def _share(lives: dict[Node, int], rooms: Callable[[Node], list[Room]]) -> tuple[dict[Node, list[Slot]], list[Slot]]:
    """Largest first, each room takes the smallest slot that is free for its whole life, which has a bit a step."""
    wanted = [(room, owner, n) for owner in lives for n, room in enumerate(rooms(owner))]
    busy: dict[Hashable, dict[Slot, int]] = defaultdict(dict)
    taken: dict[Node, dict[int, Slot]] = defaultdict(dict)
    for room, owner, n in sorted(wanted, key=lambda each: -each[0].size):
        alike, life = busy[room.form], lives[owner]
        slot = next((slot for slot in reversed(alike) if not alike[slot] & life), None) or Slot(*room, len(alike))
        alike[slot] = alike.get(slot, 0) | life
        taken[owner][n] = slot
    scratch = sorted((slot for alike in busy.values() for slot in alike), key=lambda slot: -slot.size)
    return {owner: [slots[n] for n in sorted(slots)] for owner, slots in taken.items()}, scratch
