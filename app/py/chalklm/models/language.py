"""What training and generation need of a model."""

import copy
from typing import Any, TypeVar

from chalklm.errors import ChalkError
from chalklm.graph import Array, Node, marked
from chalklm.models.adapters import Adapter, Adapters
from chalklm.models.config import GPTConfig
from chalklm.models.low_rank import add_low_rank
from chalklm.models.module import Module
from chalklm.ops import State, Tensor
from chalklm.ops.context import Recording, context, within
from chalklm.ops.tensor import as_tensor

Model = TypeVar("Model", bound="LanguageModel")


class LanguageModel(Module):
    """Turns token ids (batch, time) into logits for each next token (batch, time, vocabulary)."""

    def __init__(self, config: GPTConfig) -> None:
        self.config = config
        self.adapters = Adapters(self)

    def __call__(self, *inputs: Any, **options: Any) -> Tensor:
        return super().__call__(*inputs, **options) if context().in_model else self.logits(*inputs, **options)

    def logits(self, ids: Tensor | Array, *more: Any, **options: Any) -> Tensor:
        """The whole model with its attached adapter. Each node is marked by the module that made it."""
        members, recording = self.members(), context().recording or Recording()
        for name, member in members:
            if isinstance(member, Module):
                vars(member)["_scope"] = name
        ids, assigned, began = as_tensor(ids), dict(recording.assigned), Node("mark", (), ())
        with marked(relaxed=True, scope=""), within(in_model=True):
            logits = self(Tensor(ids.node, "i32"), *more, **options)
        wanted = (*ids.shape, self.config.vocab_size)
        if isinstance(logits, Tensor) and logits.shape[:-1] == ids.shape and logits.shape != wanted:
            raise ChalkError(
                f"The model gives {logits.shape[-1]} logits at each position, and this text needs {wanted[-1]}. "
                "Take the size of its last layer from the setting vocab_size."
            )
        if not isinstance(logits, Tensor) or logits.shape != wanted:
            given = f"shape {logits.shape}" if isinstance(logits, Tensor) else f"{logits!r:.40}"
            raise ChalkError(f"The model must return a tensor of shape {wanted}, a logit for each token, not {given}.")
        now = dict(self.members())
        for name, member in members:
            if type(member) is State and not isinstance(now.get(name), State):
                raise ChalkError(f"The State {name} has been replaced. To give it a new value, use its .assign(…).")
        if recording.only_asking:
            recording.assigned = assigned
        recording.activations[""] = logits.node
        if (adapter := self.adapters.active) is not None:
            left = [x for x in now.values() if isinstance(x, Tensor) and x.node.serial > began.serial]
            _adapt(self, adapter, [logits, *(x for x in left if not isinstance(x, State))], recording, began)
        return logits


def _adapt(model: LanguageModel, adapter: Adapter, tensors: list[Tensor], recording: Recording, since: Node) -> None:
    """Puts the adapter to work in all that the forward pass gave or left behind."""
    weights = model.parameters()
    tables: list[dict[Any, Node]] = [recording.activations, recording.assigned]
    results = [*(tensor.node for tensor in tensors), *(node for table in tables for node in table.values())]
    pairs = {weights[name].node: pair for name, pair in adapter.pairs.items()}
    new = add_low_rank(results, since, pairs, adapter.alpha / adapter.rank)
    for tensor in tensors:
        tensor.node = new.get(tensor.node, tensor.node)
    for table in tables:
        table.update({key: new.get(node, node) for key, node in table.items()})


def with_adapter(model: Model, adapter: Adapter | None) -> Model:
    """The same model, except that it keeps to this adapter, or to none, whichever the original has attached."""
    view = copy.copy(model)
    view.adapters = model.adapters.attaching(adapter)
    return view
