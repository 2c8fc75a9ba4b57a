"""From a listing to a compiled plan, through three caches.

A *recipe* belongs to one listing's key. Recipes that differ only in a padded length share a *template*. A template
has a *plan* for each set of places that its leaves and results have had, which in a loop is one or two.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalklm import ops
from chalklm.backends import Backend, Program
from chalklm.backends.numpy import HOST
from chalklm.graph import Array, Graph, Node
from chalklm.ops.primitives import LARGEST
from chalklm.ops.waiting import can_wait
from chalklm.torch.engine.attention import fuse_attention, join_heads
from chalklm.torch.engine.device import DEVICE
from chalklm.torch.engine.drafts import Draft, Listing, Number, Term, expand
from chalklm.torch.engine.growth import fitted, pad_if_growing
from chalklm.torch.engine.host import Interpreter
from chalklm.torch.engine.places import Place, forget_places, free_place
from chalklm.torch.engine.steps import building, wants_f64
from chalklm.torch.engine.values import HUGE

MOST_RECIPES, MOST_TEMPLATES, MOST_PLANS = 2048, 256, 32
MOST_LISTED = 2**21  # entries in all the recipes' keys
MOST_VARIANTS = 2  # plans that differ only in where their results go
NUMBERS = "numbers"  # the feed of the Python numbers that change
# Where a result goes, besides a place that is named.
BACK, ANYWHERE = "back to the host", "any free place"


@dataclass(eq=False)
class Plan:
    program: Program
    targets: list[Place | None]  # for each result; None if it comes back
    chosen: set[Place]  # those of them that were any free place


class Template:
    """A Python number is compiled in until it, or one that has the same use, is seen to change."""

    def __init__(self, draft: Draft) -> None:
        self.terms, self.results, self.numbers = draft.terms, draft.results, draft.numbers
        self.leaves = [term for term in draft.terms if term.step is None]
        steps = [term.step for term in draft.terms if term.step]
        huge = any(leaf.flags & HUGE for leaf in self.leaves)
        self.on_host, self.work = huge or any(step.on_host for step in steps), sum(step.work for step in steps)
        self.wide = huge or wants_f64([term.spec for term in draft.terms])
        self.runs = 0
        self.uses = [(term.step, at) for term in self.terms for at, x in enumerate(term.inputs) if type(x) is Number]
        self.fixed = {n: x.value for n, x in enumerate(self.numbers) if not x.varies and abs(x.value) <= LARGEST}
        self.moving = [n for n in range(len(self.numbers)) if n not in self.fixed]
        self.plans: dict[Any, list[Plan]] = {}

    def notice(self, numbers: Sequence[float]) -> None:
        self.runs += 1
        if changed := {self.uses[n] for n, value in self.fixed.items() if numbers[n] != value}:
            self.moving += [n for n in self.fixed if self.uses[n] in changed]
            self.fixed = {n: value for n, value in self.fixed.items() if self.uses[n] not in changed}
            self.close()

    def close(self) -> None:
        for plan in [plan for plans in self.plans.values() for plan in plans]:
            _close(plan)

    def _expanded(self, leaf: Callable[[int, Term], ops.Tensor]) -> list[Node]:
        feed = ops.Tensor(Node("input", (), (len(self.moving),), name=NUMBERS))
        given: dict[Any, ops.Tensor] = {term: leaf(n, term) for n, term in enumerate(self.leaves)}
        given |= {self.numbers[n]: ops.Tensor(Node("fill", (), (), value=float(x))) for n, x in self.fixed.items()}
        given |= {self.numbers[n]: feed[at] for at, n in enumerate(self.moving)}
        made = expand(self.terms, given.__getitem__)
        return [made[term].node for term in self.results]

    def feed(self, leaf: int, array: Array) -> Array:
        if array.shape != (shape := self.leaves[leaf].spec.shape):
            array, true = np.zeros(shape, array.dtype), array
            array[tuple(map(slice, true.shape))] = true
        return array

    def run_on_host(self, arrays: Sequence[Array], numbers: Sequence[float]) -> list[Array]:
        with building():
            results = self._expanded(lambda n, term: _input(n, term))
            interpreter = Interpreter(Graph({str(n): node for n, node in enumerate(results)}), self.wide)
        feeds = {str(n): self.feed(n, array) for n, array in enumerate(arrays)}
        return list(interpreter.run({**feeds, NUMBERS: [numbers[n] for n in self.moving]}).values())

    def plan(self, sources: tuple[Place | None, ...], wishes: tuple[Any, ...]) -> Plan:
        """A leaf with no place is fed. Whatever is in the results' places must then be moved out."""
        key = sources, wishes
        plans = self.plans.get(key, [])
        plan = next((plan for plan in plans if not any([place.user() for place in plan.chosen])), None)  # noqa: C419
        if plan is None and len(plans) >= MOST_VARIANTS:
            plan = plans[0]
        if plan is None:
            self.plans.setdefault(key, []).append(plan := self._compile(sources, wishes))
        _plans.pop(plan, None)
        _plans[plan] = self, key
        if len(_plans) > MOST_PLANS:
            _close(next(iter(_plans)))
        return plan

    def _compile(self, sources: tuple[Place | None, ...], wishes: tuple[Any, ...]) -> Plan:
        def leaf(n: int, term: Term) -> ops.Tensor:
            place = sources[n]
            return fitted(ops.Tensor(place.variable), term.spec.shape) if place else _input(n, term)

        targets, chosen, taken = list[Place | None](), set[Place](), set(wishes)
        for wish, term in zip(wishes, self.results, strict=True):
            if wish is ANYWHERE or (wish is not BACK and wish.variable.shape != term.spec.shape):
                chosen.add(wish := free_place(term.spec.shape, taken))
                taken.add(wish)
            targets.append(None if wish is BACK else wish)
        with building():
            results = list(zip(targets, self._expanded(leaf), strict=True))
            outputs = {str(n): node for n, (place, node) in enumerate(results) if place is None}
            graph = Graph(outputs, {place.variable: node for place, node in results if place})
        return Plan(DEVICE.compile(graph), targets, chosen)


def _input(n: int, term: Term) -> ops.Tensor:
    return ops.Tensor(Node("input", (), term.spec.shape, name=str(n)))


@dataclass
class Recipe:
    template: Template
    leaves: list[int]  # which of the listing's the template takes
    numbers: list[Number]
    assumed: list[tuple[int, float]]
    padded: bool
    has_dropout: bool


_recipes: dict[tuple[Any, ...], Recipe] = {}
_templates: dict[Any, Template] = {}
_plans: dict[Plan, tuple[Template, Any]] = {}  # the latest last


def _close(plan: Plan) -> None:
    template, key = _plans.pop(plan)
    template.plans[key].remove(plan)
    if not template.plans[key]:
        del template.plans[key]
    plan.program.close()


def forget() -> None:
    """Gives back the memory of every plan, and of every place that no tensor is using."""
    for plan in list(_plans):
        _close(plan)
    _recipes.clear()
    _templates.clear()
    forget_places()


def use(backend: Backend) -> None:
    """A GPU is of no use where Python cannot wait for it. Tensors move when a plan next needs them."""
    backend = backend if backend.answers_at_once or can_wait() else HOST
    if backend is not DEVICE.backend:
        forget()
        DEVICE.start_on(backend)


def recipe_for(listing: Listing) -> Recipe:
    recipe = _recipes.get(listing.key)
    if recipe is None or any([listing.numbers[n] != value for n, value in recipe.assumed]):  # noqa: C419
        if len(_recipes) > min(MOST_RECIPES, MOST_LISTED // len(listing.key)):
            _recipes.clear()
        recipe = _recipes[listing.key] = _work_out(listing)
    return recipe


def _work_out(listing: Listing) -> Recipe:
    def fused() -> Draft:
        fuse_attention(draft := Draft(listing))
        return draft

    # On a GPU padding costs little, and compiling costs much.
    draft = pad_if_growing(fused(), *((16, 2) if DEVICE.backend.software else (64, 4))) or fused()
    has_dropout = any(x.name == "dropout" or (x.name == "causal_attention" and x.options[0]) for x in draft.terms)
    join_heads(draft, with_dropout=draft.padded)
    key = tuple([term.step or (term.spec, term.flags & HUGE) for term in draft.terms]), draft.wiring()
    template = _templates[key] = _templates.pop(key) if key in _templates else Template(draft)
    if len(_templates) > MOST_TEMPLATES:
        del _templates[next(iter(_templates))]
    leaves = [term.leaf for term in draft.terms if term.step is None]
    return Recipe(template, leaves, draft.numbers, list(draft.assumed.items()), draft.padded, has_dropout)
