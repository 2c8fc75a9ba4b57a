"""What models are built from: parameters, and modules that hold them."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from chalklm.torch import dtypes
from chalklm.torch.autograd import RemovableHandle, no_grad
from chalklm.torch.engine.running import NOW, flush
from chalklm.torch.errors import NotCoveredError
from chalklm.torch.functions.conversion import cast, dtype_among
from chalklm.torch.handle import Tensor, data_of

WORTH_A_RUN = 64  # pending calls


class Parameter(Tensor):
    def __init__(self, data: Tensor | None = None, requires_grad: bool = True) -> None:
        self._cell = data_of((Tensor() if data is None else data)._cell)
        _reside(self).requires_grad_(requires_grad)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"


class Buffer(Tensor):
    """Assigning one to a module registers it."""

    def __init__(self, data: Tensor | None = None, *, persistent: bool = True) -> None:
        self._cell, self.persistent = data_of((Tensor() if data is None else data)._cell), persistent


def _reside(x: Tensor) -> Tensor:
    """Whole numbers are mostly indices, which the host must check."""
    if x.dtype.family != dtypes.INTEGRAL:
        x._cell.reside()
    return x


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"


_calling: list[None] = []  # one for each module whose forward is running


class Module:
    """Members are kept in their registers, and as plain attributes too, which are quicker to reach."""

    training: bool
    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _modules: dict[str, Any]
    _forward_hooks: dict[object, Any]
    _forward_pre_hooks: dict[object, Any]
    _non_persistent_buffers_set: set[str]
    forward: Callable[..., Any]
    _shown = ""  # a template for `extra_repr`, filled in with the module's attributes

    def __init__(self) -> None:
        registers = "_parameters", "_buffers", "_modules", "_forward_hooks", "_forward_pre_hooks"
        vars(self).update({name: {} for name in registers}, training=True, _non_persistent_buffers_set=set())

    def __call__(self, *given: Any, **named: Any) -> Any:
        if not _calling and NOW.calls > WORTH_A_RUN and not NOW.grad:
            flush()  # so that a loop which only evaluates has the same plan at each turn
        _calling.append(None)
        try:
            if not (self._forward_hooks or self._forward_pre_hooks):
                return self.forward(*given, **named)
            for hook in list(self._forward_pre_hooks.values()):
                if (changed := hook(self, given)) is not None:
                    given = changed if isinstance(changed, tuple) else (changed,)
            result = self.forward(*given, **named)
            for hook in list(self._forward_hooks.values()):
                result = result if (changed := hook(self, given, result)) is None else changed
            return result
        finally:
            _calling.pop()

    def __getattr__(self, name: str) -> Any:
        for register in ("_parameters", "_buffers", "_modules"):
            if name in vars(self).get(register, ()):
                return vars(self)[register][name]
        if name == "forward":
            raise AttributeError(f'Module [{type(self).__name__}] is missing the required "forward" function')
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def __setattr__(self, name: str, value: Any) -> None:
        own = vars(self)
        if isinstance(value, Parameter | Module):
            self._register("_parameters" if isinstance(value, Parameter) else "_modules", name, value)
        elif isinstance(value, Buffer):
            self.register_buffer(name, value, value.persistent)
        elif name in own.get("_buffers", ()) and (value is None or isinstance(value, Tensor)):
            own[name] = self._buffers[name] = value
        else:
            for register, kind in (
                ("_parameters", "torch.nn.Parameter"),
                ("_modules", "Module"),
                ("_buffers", "Tensor"),
            ):
                if name in own.get(register, ()):
                    if value is not None:
                        raise TypeError(f"cannot assign '{type(value).__name__}' to '{name}' ({kind} or None expected)")
                    own[register][name] = None
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        for register in (self._parameters, self._buffers, self._modules):
            register.pop(name, None)
        object.__delattr__(self, name)

    def _register(self, register: str, name: str, value: Any) -> None:
        own = vars(self)
        if register not in own:
            raise AttributeError(f"cannot assign {name} before Module.__init__() call. Call super().__init__() first.")
        for other in {"_parameters", "_buffers", "_modules"} - {register}:
            own[other].pop(name, None)
        own[register][name] = value
        if not hasattr(type(self), name):
            own[name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._register("_parameters", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        self._register("_buffers", name, None if tensor is None else _reside(tensor))
        (self._non_persistent_buffers_set.discard if persistent else self._non_persistent_buffers_set.add)(name)

    def add_module(self, name: str, module: Module | None) -> None:
        if not isinstance(module, Module | None):
            raise TypeError(f"{type(module).__name__} is not a Module subclass")
        self._register("_modules", name, module)

    register_module = add_module

    def register_forward_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        return RemovableHandle(self._forward_hooks, hook)

    def register_forward_pre_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        return RemovableHandle(self._forward_pre_hooks, hook)

    def register_full_backward_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        raise NotCoveredError("A module's backward hook", "Use register_hook on its output.")

    register_backward_hook = register_full_backward_hook

    def named_modules(
        self, memo: set[Module] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        memo = set() if memo is None else memo
        if self not in memo:
            if remove_duplicate:
                memo.add(self)
            yield prefix, self
            for name, module in self._modules.items():
                if module is not None:
                    yield from module.named_modules(memo, f"{prefix}.{name}" if prefix else name, remove_duplicate)

    def _members(self, register: str, prefix: str, recurse: bool, once: bool) -> Iterator[tuple[str, Any]]:
        seen = set()
        for path, module in self.named_modules(None, prefix, once) if recurse else [(prefix, self)]:
            for name, member in getattr(module, register).items():
                if member is not None and not (once and id(member) in seen):
                    seen.add(id(member))
                    yield f"{path}.{name}" if path else name, member

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._members("_parameters", prefix, recurse, remove_duplicate)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._members("_buffers", prefix, recurse, remove_duplicate)

    def named_children(self) -> Iterator[tuple[str, Module]]:
        return self._members("_modules", "", False, True)

    def modules(self) -> Iterator[Module]:
        return (module for _, module in self.named_modules())

    def children(self) -> Iterator[Module]:
        return (module for _, module in self.named_children())

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_submodule(self, target: str) -> Any:
        found = self
        for name in target.split(".") if target else ():
            found = getattr(found, name)
        return found

    get_parameter = get_buffer = get_submodule

    def apply(self, fn: Callable[[Module], Any]) -> Self:
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        clear_gradients(self.parameters(), set_to_none)

    def to(self, *given: Any, device: Any = None, dtype: Any = None, non_blocking: bool = False) -> Self:
        kind = dtype_among((*given, device), dtype)
        for x in [*self.parameters(), *self.buffers()] if kind else ():
            if x.dtype.is_floating_point and x.dtype is not kind:
                gradient, x.data = x.grad, _reside(cast(x.detach(), kind))
                x.grad = None if gradient is None else cast(gradient, kind)
        return self

    def cuda(self, device: Any = None) -> Self:
        return self

    def compile(self, *given: Any, **named: Any) -> None:
        """Every step is compiled already."""

    def _stored(self, prefix: str = "") -> dict[str, Tensor]:
        return {
            f"{prefix}{path}{'.' * bool(path)}{name}": tensor
            for path, module in self.named_modules(remove_duplicate=False)
            for name, tensor in (module._parameters | module._buffers).items()
            if tensor is not None and name not in module._non_persistent_buffers_set
        }

    def state_dict(self, *, prefix: str = "", keep_vars: bool = False) -> dict[str, Tensor]:
        return OrderedDict((name, x if keep_vars else x.detach()) for name, x in self._stored(prefix).items())

    def load_state_dict(self, state_dict: Mapping[str, Tensor], strict: bool = True) -> IncompatibleKeys:
        own = self._stored()
        odd = IncompatibleKeys(
            [name for name in own if name not in state_dict], [n for n in state_dict if n not in own]
        )
        problems = [
            f"{kind} key(s) in state_dict: {', '.join(map(repr, names))}."
            for kind, names in zip(("Missing", "Unexpected"), odd, strict=True)
            if names and strict
        ]
        shared = [(name, x, state_dict[name]) for name, x in own.items() if name in state_dict]
        problems += [
            f"size mismatch for {name}: the checkpoint has {new.shape}, and the model {x.shape}."
            for name, x, new in shared
            if x.shape != new.shape
        ]
        if problems:
            raise RuntimeError("\n\t".join([f"Error(s) in loading state_dict for {type(self).__name__}:", *problems]))
        with no_grad():
            for _, x, new in shared:
                x.copy_(new)
        return odd

    def extra_repr(self) -> str:
        return self._shown.format_map(vars(self))

    def _listed_children(self) -> list[tuple[str, str]]:
        return [(name, repr(module)) for name, module in self._modules.items()]

    def __repr__(self) -> str:
        extra, children = self.extra_repr().splitlines(), self._listed_children()
        lines = extra + [f"({name}): " + text.replace("\n", "\n  ") for name, text in children]
        inside = "\n  " + "\n  ".join(lines) + "\n" if children or len(lines) > 1 else "".join(lines)
        return f"{type(self).__name__}({inside})"


def _converting(kind: dtypes.dtype | None) -> Callable[[Module], Module]:
    return lambda self: self.to(dtype=kind)


for _name in ("cpu", "half", "bfloat16", "float", "double"):
    setattr(Module, _name, _converting(dtypes.NAMED.get(_name)))


def clear_gradients(parameters: Any, set_to_none: bool) -> None:
    for parameter in parameters:
        if (watch := parameter._watch) is not None and watch.grad is not None:
            watch.grad = None if set_to_none else watch.grad.detach().zero_()
