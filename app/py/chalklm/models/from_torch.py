"""Lets an `nn.Module` be the model of a model file. Its forward pass is traced with our weights in place of its own."""

import contextlib
import copy
import inspect
from collections.abc import Iterator
from dataclasses import asdict
from types import SimpleNamespace
from typing import Any, Self

from chalklm import torch
from chalklm.errors import ChalkError
from chalklm.graph import marked
from chalklm.models.config import GPTConfig
from chalklm.models.language import LanguageModel
from chalklm.models.module import Module, Parameter, Role
from chalklm.ops import State, Tensor, graph_of
from chalklm.ops.context import context, within
from chalklm.torch import nn
from chalklm.torch.tracing import from_ops, standing_in, to_ops

# What well-known courses call our settings.
ALSO_CALLED = {
    "context": ("block_size", "context_length"),
    "layers": ("n_layer", "n_layers"),
    "heads": ("n_head", "n_heads"),
    "width": ("n_embd", "emb_dim"),
    "dropout": ("drop_rate",),
    "bias": ("qkv_bias",),
}


class _Settings(SimpleNamespace):
    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)


def _misuse(error: Exception, argument: str) -> ChalkError:
    if isinstance(error, AttributeError) and error.name and not error.name.startswith("_"):
        return ChalkError(
            f"There is no setting called {error.name}. "
            "Use vocab_size, context, layers, heads, width or dropout, or write the value in the file."
        )
    return ChalkError(
        f"No setting is called {argument}, so that argument was given them all. "
        "Name it vocab_size, context, layers, heads or width, or give it a default."
    )


def wrap(kind: type[Any]) -> type["TorchModel"]:
    return type(kind.__name__, (TorchModel,), {"kind": kind})


class TorchModel(LanguageModel):
    """It has a module of ours for each of PyTorch's, so weights and activations go by PyTorch's names."""

    kind: type[Any]

    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        module = self._module = self._build(0)
        roles: dict[int, Role] = {}
        for layer in module.modules():
            if isinstance(layer, nn.Embedding):
                roles[id(layer.weight)] = "embedding"
            elif isinstance(layer, nn.Linear) and layer.out_features == config.vocab_size:
                roles.setdefault(id(layer.weight), "head")
        ours: dict[int, State] = {
            id(weight): Parameter(*weight.shape, role=roles.get(id(weight), "hidden"))
            for weight in module.parameters()
            if weight.requires_grad
        }
        # What has no State, such as a mask, stays a constant of the graph.
        ours |= {id(buffer): State(tuple(buffer.shape)) for buffer in self._changing_buffers()}
        for name, member in vars(_mirror(module, ours)).items():
            if name in ("config", "adapters", "logits", "kind"):
                raise ChalkError(f"The name self.{name} is taken here. Give that layer another name.")
            vars(self)[name] = member

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The module is only traced, so copies share it, unless their dropout differs."""
        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo | {id(self._module): self._module}))
        if twin.config != self.config:
            twin._module = twin._build(0)
        return twin

    def initialise(self, seed: int) -> Self:
        """As the file's own __init__ does after `torch.manual_seed(seed)`."""
        for tensor, state in self._states_for(self._build(seed)).items():
            state.write(tensor.detach().float().numpy())
        return self

    def forward(self, ids: Tensor) -> Tensor:
        stand_ins = self._states_for(self._module)
        with standing_in(stand_ins), _marking(self._module):
            logits = self._logits(ids)
            for tensor, state in stand_ins.items():
                if not isinstance(state, Parameter) and context().training:
                    state.assign(to_ops(tensor))
        return logits

    def _states_for(self, module: Any) -> dict[Any, State]:
        ours = {name: member for name, member in self.members() if isinstance(member, State)}
        return {tensor: ours[name] for name, tensor in _tensors(module).items() if name in ours}

    def _logits(self, ids: Tensor) -> Tensor:
        module, given = self._module.train(context().training), from_ops(ids, torch.long)
        logits = _first(module(given))
        if logits.shape[1:2] == (1,) != ids.shape[1:] and "targets" in inspect.signature(module.forward).parameters:
            logits = _first(module(given, targets=given))  # without them, it spares itself all but the last position
        return to_ops(logits)

    def _build(self, seed: int) -> Any:
        """Each argument that is named as a setting gets that, and one other gets them all."""
        settings = asdict(self.config)
        settings |= {alias: settings[name] for name, aliases in ALSO_CALLED.items() for alias in aliases}
        wanted = [p for p in inspect.signature(self.kind).parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
        arguments = {p.name: settings[p.name] for p in wanted if p.name in settings}
        others = [p.name for p in wanted if p.name not in settings and p.default is p.empty]
        if len(others) > 1:
            raise ChalkError(
                f"The model is the file's last nn.Module, and {self.kind.__name__} needs {', '.join(others)}. "
                "Let its __init__ take one config, with vocab_size, context, layers, heads and width."
            )
        drawn = torch.get_rng_state()  # a notebook's numbers must not depend on what the page does meanwhile
        try:
            torch.manual_seed(seed)
            return self.kind(**arguments, **dict.fromkeys(others, _Settings(**settings)))
        except (AttributeError, TypeError) as error:
            if _Settings.__name__ not in str(error):
                raise
            raise _misuse(error, others[0]).with_traceback(error.__traceback__) from None
        finally:
            torch.set_rng_state(drawn)

    def _changing_buffers(self) -> list[Any]:
        """Such as a batch norm's running mean. They are found by tracing a training pass."""
        module, changing = self._module, list[Any]()
        stand_ins = {tensor: State(tuple(tensor.shape)) for tensor in _tensors(module).values()}

        def trial(ids: Tensor) -> dict[str, Tensor]:
            with standing_in(stand_ins), within(training=True):
                logits = self._logits(Tensor(ids.node, "i32"))
                changing.extend(each for each in module.buffers() if to_ops(each).node is not stand_ins[each].node)
            return {"logits": logits}

        if list(module.buffers()):
            graph_of(trial, ids=(2, self.config.context))
        return changing


def _first(result: Any) -> Any:
    """Many models give their loss too."""
    logits = result[0] if isinstance(result, tuple | list) else result
    if not isinstance(logits, torch.Tensor):
        raise ChalkError(f"forward must return the logits, alone or first in a tuple, not {logits!r:.40}.")
    return logits


def _tensors(module: Any) -> dict[str, Any]:
    return dict(module.named_parameters()) | dict(module.named_buffers())


def _mirror(module: Any, ours: dict[int, State]) -> Module:
    twin, own = Module(), [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]
    vars(twin).update({name: ours[id(tensor)] for name, tensor in own if id(tensor) in ours})
    vars(twin).update({name: _mirror(child, ours) for name, child in module.named_children()})
    return twin


@contextlib.contextmanager
def _marking(model: Any) -> Iterator[None]:
    """Marks each node by the module that made it. One with no weights is passed over: it may be inside an attention."""
    scopes: list[contextlib.ExitStack] = []

    def hook(name: str, module: Any, hooks: contextlib.ExitStack) -> None:
        def enter(module: Any, inputs: tuple[Any, ...]) -> None:
            for tensor in (each for each in inputs if isinstance(each, torch.Tensor)):
                to_ops(tensor)
            scopes.append(contextlib.ExitStack())
            scopes[-1].enter_context(marked(scope=name))

        def leave(module: Any, inputs: tuple[Any, ...], result: Any) -> None:
            first = result[0] if isinstance(result, tuple) else result
            if isinstance(first, torch.Tensor) and (recording := context().recording):
                recording.activations[name] = to_ops(first).node
            scopes.pop().close()

        hooks.callback(module.register_forward_pre_hook(enter).remove)
        hooks.callback(module.register_forward_hook(leave).remove)

    with contextlib.ExitStack() as hooks:
        for name, module in model.named_modules():
            if name and list(module.parameters()):
                hook(name, module, hooks)
        try:
            yield
        finally:
            while scopes:
                scopes.pop().close()
