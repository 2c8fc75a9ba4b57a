"""New models from old: a copy, other dropout, a larger vocabulary. They work for any model."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from chalklm.graph import Array, Shape
from chalklm.models.language import LanguageModel
from chalklm.models.module import Parameter

Model = TypeVar("Model", bound=LanguageModel)


def _sharing(model: LanguageModel) -> dict[int, Any]:
    """A memo with which `deepcopy` leaves every weight shared."""
    return {id(p): p for module in (model, *model.adapters.values()) for p in module.parameters().values()}


async def copy_model(model: Model, own: Iterable[Parameter] = ()) -> Model:
    """The copy gets its own numbers for the weights in `own`, and shares the rest, at no cost in memory."""
    memo = _sharing(model)
    for old in own:
        new = memo[id(old)] = Parameter(*old.shape, std=old.std, value=old.value, role=old.role)
        new.write(await old.read())
    return copy.deepcopy(model, memo)


def with_dropout(model: Model, dropout: float, layer_drop: float) -> Model:
    """The same weights, in a model that trains with these chances."""
    config = replace(model.config, dropout=dropout, layer_drop=layer_drop)
    return copy.deepcopy(model, _sharing(model) | {id(model.config): config})


async def grow_vocabulary(model: Model, size: int) -> Model:
    """A model for at least `size` tokens. A new token starts near the average of the old, whose scores stay."""
    if size <= model.config.vocab_size:
        return model
    grown = type(model)(replace(model.config, vocab_size=size + -size % 4))
    old = model.parameters()
    for name, weight in grown.parameters().items():
        weight.write(_extended(await old[name].read(), weight.shape, noise=0.1))
    for name, adapter in model.adapters.items():
        wider = grown.adapters.create(name, adapter.rank, adapter.alpha, list(adapter.pairs))
        parts = await adapter.read_weights()
        wider.write_weights({part: _extended(parts[part], p.shape) for part, p in wider.parameters().items()})
    if (attached := model.adapters.attached) is not None:
        grown.adapters.attach(attached)
    return grown


def _extended(values: Array, shape: Shape, noise: float = 0.0) -> Array:
    if values.shape == shape:
        return values
    larger = np.pad(values, [(0, new - old) for old, new in zip(values.shape, shape, strict=True)], "mean")
    for axis, old in enumerate(values.shape):
        added = larger.swapaxes(0, axis)[old:]
        added += noise * values.std() * np.random.default_rng(0).standard_normal(added.shape)
    return larger
