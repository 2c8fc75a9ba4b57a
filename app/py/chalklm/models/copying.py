"""New models from old: a copy, other dropout, a larger vocabulary. They work for any model."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from chalklm.graph import Array, Shape, Variable
from chalklm.models.language import LanguageModel, Model
from chalklm.models.module import Parameter, states_of
from chalklm.ops import State


def _sharing(model: LanguageModel) -> dict[int, Any]:
    """A memo with which `deepcopy` leaves every weight and tokeniser shared."""
    states = [state for module in (model, *model.adapters.values()) for state in states_of(module).values()]
    return {id(shared): shared for shared in (*states, *(adapter.tokeniser for adapter in model.adapters.values()))}


async def copy_model(model: Model, own: Iterable[Parameter] = ()) -> Model:
    """The copy gets its own numbers for its state and the weights in `own`. It shares the rest, at no cost."""
    memo = _sharing(model)
    for old in [*own, *(state for state in states_of(model).values() if not isinstance(state, Parameter))]:
        new = memo[id(old)] = copy.copy(old)
        new.variable = Variable(old.shape)
        new.write(await old.read())
    return copy.deepcopy(model, memo)


def with_variables(model: Model, others: Iterable[tuple[State, Variable]]) -> Model:
    """The same model, except that these states take their numbers from other variables."""
    memo = _sharing(model)
    for old, variable in others:
        new = memo[id(old)] = copy.copy(old)
        new.variable = variable
    return copy.deepcopy(model, memo)


def with_dropout(model: Model, dropout: float, layer_drop: float) -> Model:
    """The same weights, in a model that trains with these dropout rates."""
    config = replace(model.config, dropout=dropout, layer_drop=layer_drop)
    return copy.deepcopy(model, _sharing(model) | {id(model.config): config})


def for_vocabulary(model: Model, size: int) -> Model:
    """A model like this one, with no numbers yet. Its vocabulary is padded to a multiple of 4, as a new model's is."""
    return type(model)(replace(model.config, vocab_size=size + -size % 4))


async def grow_vocabulary(model: Model, size: int, trained: int | None = None) -> Model:
    """A model for at least `size` tokens. The old tokens' logits stay.

    A new token starts near the average of the first `trained`, and the same whenever and however far the model grows.
    """
    if size <= model.config.vocab_size:
        return model
    grown, old = for_vocabulary(model, size), states_of(model)
    first = old if trained is None else states_of(for_vocabulary(model, trained))
    for name, weight in states_of(grown).items():
        values = await old[name].read()
        larger = _extended(values[tuple(map(slice, first[name].shape))], weight.shape)
        larger[tuple(map(slice, values.shape))] = values
        weight.write(larger)
    for name, adapter in model.adapters.items():
        wider = grown.adapters.create(name, adapter.rank, adapter.alpha, list(adapter.pairs))
        wider.write_padded(await adapter.read_weights())
        wider.tokeniser = adapter.tokeniser
    if (attached := model.adapters.attached) is not None:
        grown.adapters.attach(attached)
    return grown


def _extended(values: Array, shape: Shape) -> Array:
    if values.shape == shape:
        return np.array(values)
    larger = np.pad(values, [(0, new - old) for old, new in zip(values.shape, shape, strict=True)], "mean")
    for axis, old in enumerate(values.shape):
        added = larger.swapaxes(0, axis)[old:]
        added += 0.1 * values.std() * np.random.RandomState(0).standard_normal(added.shape)
    return larger
