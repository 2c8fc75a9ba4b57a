"""backward() and its kin. The gradients themselves are those of `chalklm.ops`.

A backward pass is noted as one call. Hooks and custom Functions need Python on the way, so they cut it into stretches.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Container, Sequence
from typing import Any, Self
from weakref import ref

from chalklm import ops
from chalklm.ops.autodiff import flow_back
from chalklm.torch.engine.drafts import SERIAL
from chalklm.torch.engine.places import OVERWRITTEN
from chalklm.torch.engine.running import NOW, flush, record_several
from chalklm.torch.engine.steps import op
from chalklm.torch.engine.values import FREED, LOST, PENDING, REPLAY, TRACED, TRACKED, UNREPEATABLE, Value
from chalklm.torch.errors import NotCoveredError, missing_from
from chalklm.torch.functions.conversion import cast, clone
from chalklm.torch.functions.creation import ones
from chalklm.torch.handle import Tensor, Watch, data_of, method, offer, wrap
from chalklm.torch.views import new_history

__all__ = ["Function", "backward", "grad"]
__getattr__ = missing_from("torch.autograd")


class set_grad_enabled:
    """Acts at once, and may also be a `with` block or a decorator."""

    def __init__(self, mode: bool) -> None:
        self.mode, self.before, NOW.grad = bool(mode), [NOW.grad], bool(mode)

    def __enter__(self) -> None:
        NOW.grad = self.mode

    def __exit__(self, *error: object) -> None:
        NOW.grad = self.before.pop()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if self.before:
            self.__exit__()

        def call(*given: Any, **named: Any) -> Any:
            with set_grad_enabled(self.mode):
                return function(*given, **named)

        def generate(*given: Any, **named: Any) -> Any:
            items, end = function(*given, **named), object()
            while (item := set_grad_enabled(self.mode)(next)(items, end)) is not end:
                yield item

        return functools.wraps(function)(generate if inspect.isgeneratorfunction(function) else call)


class _Mode(set_grad_enabled):
    def __init__(self, mode: bool) -> None:
        self.mode, self.before = mode, []

    def __enter__(self) -> None:
        self.before.append(NOW.grad)
        NOW.grad = self.mode


def no_grad(function: Callable[..., Any] | None = None) -> Any:
    return _Mode(False)(function) if function else _Mode(False)


def enable_grad(function: Callable[..., Any] | None = None) -> Any:
    return _Mode(True)(function) if function else _Mode(True)


def inference_mode(mode: Any = True) -> Any:
    return no_grad(mode) if callable(mode) else _Mode(NOW.grad and not mode)


for _each in (set_grad_enabled, no_grad, enable_grad, inference_mode):
    offer(_each.__name__, _each, as_method=False)
offer("is_grad_enabled", lambda: NOW.grad, as_method=False)


@op(specs=lambda kinds, roots, ends: list(kinds[2 * roots :]))
def _gradient(*given: Any) -> list[ops.Tensor]:
    """Takes the roots, their gradients, and the sources, of which the first few are where the stretch ends."""
    *tensors, roots, ends = given
    seeds = {root.node: seed for root, seed in zip(tensors[:roots], tensors[roots:], strict=False)}
    sources = tensors[2 * roots :]
    return flow_back(seeds, sources, ends={source.node for source in sources[:ends]})


def _history(roots: Sequence[Value]) -> list[Value]:
    """All that requires a gradient and leads to the roots, newest first."""
    found, seen = list(roots), set(roots)
    for value in found:
        call = value.watch and value.watch.call
        if value.flags & (FREED | UNREPEATABLE | TRACED):
            _check(value)
        for x in call._inputs if call else value.inputs:
            if type(x) is Value:
                if x.flags & TRACKED and x not in seen and (call or value.step.op.name != "leaf"):
                    seen.add(x)
                    found.append(x)
                elif x.flags & LOST:
                    raise RuntimeError(OVERWRITTEN)
    found.sort(key=SERIAL, reverse=True)
    return found


def _check(value: Value) -> None:
    if value.flags & TRACED:
        raise NotCoveredError("backward() in a model file", "The training loop takes the gradients.")
    if value.flags & UNREPEATABLE:
        raise NotCoveredError("backward() through dropout on a sequence that was growing", "Call model.eval() first.")
    if value.step.op.saves or not value.inputs:
        raise RuntimeError(
            "Trying to backward through the graph a second time. Specify retain_graph=True at the first, "
            "or detach() what is carried from one step to the next."
        )


class _Pass:
    """One backward pass. `wanted` are the values whose gradients it gives; without them, it adds to each `grad`."""

    def __init__(self, retain: bool, wanted: Container[Value] | None) -> None:
        self.retain, self.wanted = retain, wanted
        self.flowing: dict[Value, Tensor] = {}
        self.found: dict[Value, Tensor] = {}

    def add(self, value: Value, gradient: Tensor) -> None:
        self.flowing[value] = self.flowing[value] + gradient if value in self.flowing else gradient

    def run(self) -> dict[Value, Tensor]:
        stretch, leaves = list[Value](), list[Value]()
        for value in _history(list(self.flowing)):
            if (watch := value.watch) is None:
                stretch.append(value)
            elif watch.call is None and value.step.op.name == "leaf":
                leaves.append(value)
            elif watch.call is None and not watch.hooks:
                stretch.append(value)
            else:
                self._through(stretch)
                stretch = [] if watch.call else [value]
                if value in self.flowing and watch.call:
                    self._through_call(watch.call)
                elif value in self.flowing:
                    self.flowing[value] = _hooked(watch, self.flowing[value])
        self._through(stretch)
        totals: dict[Watch, Tensor] = {}  # a leaf that was changed on the way has had several values
        for leaf in leaves:
            if (gradient := self.flowing.pop(leaf, None)) is not None:
                totals[leaf.watch] = totals[leaf.watch] + gradient if leaf.watch in totals else gradient
        for watch, leaf in {leaf.watch: leaf for leaf in reversed(leaves) if leaf.watch in totals}.items():
            self._deliver(leaf, _hooked(watch, totals[watch]) if watch.hooks else totals[watch])
        return self.found

    def _deliver(self, value: Value, gradient: Tensor) -> None:
        if self.wanted is not None:
            self.found[value] = gradient
        elif (watch := value.watch).keeps and watch.grad is not None and not NOW.grad:
            watch.grad.add_(gradient)
        elif watch.keeps:
            own = not watch.hooks and watch.call is None  # or other code has had it
            watch.grad = (gradient if own else clone(gradient)) if watch.grad is None else watch.grad + gradient

    def _through(self, stretch: list[Value]) -> None:
        if not (roots := [value for value in stretch if value in self.flowing]):
            return
        inside, wanted = set(stretch), self.wanted or ()
        inputs = [x for value in stretch for x in value.inputs if type(x) is Value and x.flags & TRACKED]
        ends = list(dict.fromkeys([x for x in inputs if x not in inside]))
        watched = [value for value in stretch if value.watch or value in wanted]
        seeds = [self.flowing.pop(root)._cell.current() for root in roots]
        for value in stretch:
            if not value.flags & PENDING:
                value.flags |= REPLAY
                NOW.replayed.append(value)
        found = record_several(_gradient, [*roots, *seeds, *ends, *watched], (len(roots), len(ends)))
        # They cannot be worked out again once the history has gone.
        if self.wanted is not None or NOW.grad:
            NOW.holders += map(ref, found)
        if found and not NOW.grad:
            NOW.fleeting.append(ref(found[0].inputs[0]))
        if not self.retain:
            for value in stretch:
                value.flags |= FREED
        gradients = list(map(wrap, found))
        for value, gradient in zip(ends, gradients, strict=False):
            self.add(value, gradient)
        for value, gradient in zip(watched, gradients[len(ends) :], strict=True):
            self._deliver(value, gradient)

    def _through_call(self, call: FunctionCall) -> None:
        gradients = []
        for serial, (shape, kind) in call._outputs.items():
            value = next((each for each in self.flowing if each.serial == serial), None)
            if value is None:
                gradients.append(ones(shape, dtype=kind).zero_())
            else:
                gradients.append(_hooked(value.watch, self.flowing.pop(value)))
                self._deliver(value, gradients[-1])
        results = call._function.backward(call, *gradients)
        results = results if isinstance(results, tuple) else (results,)
        if len(results) < len(call._inputs) or any(each is not None for each in results[len(call._inputs) :]):
            name, counts = call._function.__name__, f"expected {len(call._inputs)}, got {len(results)}"
            raise RuntimeError(f"function {name}Backward returned an incorrect number of gradients ({counts})")
        for value, gradient in zip(call._inputs, results, strict=False):
            if gradient is not None and value is not None and value.flags & TRACKED:
                self.add(value, _fitted(gradient, value))


def _fitted(gradient: Tensor, value: Value) -> Tensor:
    """A copy, summed over the axes along which the value was broadcast."""
    shape, extra = value.spec.shape, gradient.ndim - len(value.spec.shape)
    if extra < 0 or any(have != want != 1 for have, want in zip(gradient.shape[extra:], shape, strict=True)):
        raise RuntimeError(f"A gradient of shape {list(gradient.shape)} does not suit a tensor of shape {list(shape)}.")
    axes = [axis for axis, want in enumerate((1,) * extra + shape) if want != gradient.shape[axis]]
    return clone(cast((gradient.sum(axes) if axes else gradient).reshape(shape), value.spec.dtype))


def _hooked(watch: Watch, gradient: Tensor) -> Tensor:
    for hook in list(watch.hooks.values()):
        gradient = gradient if (changed := hook(gradient)) is None else changed
    return gradient


def _listed(given: Any) -> list[Any]:
    return [given] if given is None or isinstance(given, Tensor) else list(given)


def _backward(outputs: Any, seeds: Any, retain: bool | None, create_graph: bool, wanted: Any) -> dict[Value, Tensor]:
    outputs = _listed(outputs)
    this = _Pass(create_graph if retain is None else retain, wanted)
    with _Mode(create_graph):
        for output, seed in zip(outputs, _listed(seeds) if seeds is not None else [None] * len(outputs), strict=True):
            if not (value := output._cell.current()).flags & TRACKED:
                raise RuntimeError("element 0 of tensors does not require grad and does not have a grad_fn")
            if seed is None and value.spec.size != 1:
                raise RuntimeError("grad can be implicitly created only for scalar outputs")
            if seed is not None and seed.shape != output.shape:
                raise RuntimeError(f"Mismatch in shape: the gradient has {seed.shape} and the output {output.shape}.")
            this.add(value, ones(output.shape, dtype=output.dtype) if seed is None else _fitted(seed, value))
        found = this.run()
    NOW.backwards += 1
    return found


def backward(
    tensors: Any, grad_tensors: Any = None, retain_graph: bool | None = None, create_graph: bool = False
) -> None:
    _backward(tensors, grad_tensors, retain_graph, create_graph, None)
    if NOW.backwards > 1:  # a loop with no optimiser's step to end it
        flush()


offer(
    "backward",
    lambda self, gradient=None, *given, **named: backward(self, gradient, *given, **named),
    as_function=False,
)


def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    allow_unused: bool = False,
) -> tuple[Tensor | None, ...]:
    if not all(each.requires_grad for each in _listed(inputs)):
        raise RuntimeError("One of the differentiated Tensors does not require grad")
    values = [each._cell.current() for each in _listed(inputs)]
    found = _backward(outputs, grad_outputs, retain_graph, create_graph, set(values))
    if not allow_unused and not all(value in found for value in values):
        raise RuntimeError("One of the differentiated Tensors appears to not have been used in the graph.")
    return tuple(map(found.get, values))


def _watch_of(x: Tensor, doing: str) -> Watch:
    if not (value := x._cell.current()).flags & TRACKED:
        raise RuntimeError(f"can't {doing} on Tensor that has requires_grad=False")
    x._watch = value.watch = value.watch or Watch(keeps=False)
    return x._watch


@method
def retain_grad(self: Tensor) -> None:
    _watch_of(self, "retain_grad").keeps = True


class RemovableHandle:
    def __init__(self, hooks: dict[object, Any], hook: Any) -> None:
        self._hooks, self._key = hooks, object()
        hooks[self._key] = hook

    def remove(self) -> None:
        self._hooks.pop(self._key, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()


@method
def register_hook(self: Tensor, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
    return RemovableHandle(_watch_of(self, "register a hook").hooks, hook)


@method
def detach_(self: Tensor) -> Tensor:
    self._cell = data_of(self._cell)
    return self


class GradientFunction:
    """Only a name: a backward pass is compiled whole, and has no node for each op."""

    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<{self._name} object>"

    def __getattr__(self, name: str) -> Any:
        return missing_from("grad_fn")(name)


_NAMES = {"cross_entropy": "NllLoss", "fixed_pow": "Pow", "converted": "Clone", "reshape": "View", "sliced": "Slice"}
_NAMES |= {"layer_norm": "NativeLayerNorm", "dropout": "Mul", "where": "MaskedFill", "pick": "Index"}


def _grad_fn(x: Tensor) -> GradientFunction | None:
    if x.is_leaf:
        return None
    value = x._cell.current()
    if value.watch and value.watch.call:
        return GradientFunction(f"{value.watch.call._function.__name__}Backward")
    name = _NAMES.get(value.step.op.name) or value.step.op.name.title().replace("_", "")
    if name == "Slice" and len(value.step.kinds[0].shape) > x.ndim:
        name = "Select"
    if name in ("Linear", "Matmul"):
        biased, flat = len(value.step.kinds) > 2, x.ndim == 2
        name = ("Addmm" if flat else "View") if biased else "Mm" if flat else "UnsafeView"
    return GradientFunction(f"{name}Backward{int(name in ('Sum', 'Mean') and x.ndim > 0)}")


offer("grad_fn", property(_grad_fn), as_function=False)


class FunctionCall:
    """The `ctx` of one call of a Function. A program may give it attributes of any plain name."""

    def __init__(self, function: type[Function], arguments: Sequence[Any]) -> None:
        self._function = function
        self._inputs = [x._cell.current() if isinstance(x, Tensor) else None for x in arguments]
        self.needs_input_grad = tuple(NOW.grad and isinstance(x, Tensor) and x.requires_grad for x in arguments)
        self._outputs: dict[int, Any] = {}
        self.saved_tensors: tuple[Tensor | None, ...] = ()

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        self.saved_tensors = tensors


class Function:
    """Write static methods `forward(ctx, ...)` and `backward(ctx, ...)`, and call `apply`."""

    forward: Any
    backward: Any
    setup_context: Any = None

    @classmethod
    def apply(cls, *arguments: Any) -> Any:
        call = FunctionCall(cls, arguments)
        if any(x is not None and x.flags & TRACED for x in call._inputs):
            raise NotCoveredError("A custom autograd.Function in a model file", "Write it with ordinary ops.")
        with _Mode(False):
            results = cls.forward(*arguments) if cls.setup_context else cls.forward(call, *arguments)
            if cls.setup_context:
                cls.setup_context(call, arguments, results)
        if not any(call.needs_input_grad):
            return results

        def tracked(x: Any) -> Any:
            if not isinstance(x, Tensor):
                return x
            value = x.detach()._cell.current()
            if x.dtype.is_floating_point:
                x = wrap(value := new_history(value, Watch(keeps=False, call=call)))
            call._outputs[value.serial] = x.shape, x.dtype
            return x

        return tuple(map(tracked, results)) if isinstance(results, tuple) else tracked(results)
