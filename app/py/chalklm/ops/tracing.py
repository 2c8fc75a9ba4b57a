"""Turns a Python function into a graph: `jit` for users, and `graph_of` for the engine's own plans."""

import functools
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from chalklm.backends.numpy import HOST
from chalklm.errors import ChalkError
from chalklm.graph import Array, Graph, Node, marked
from chalklm.ops.context import Recording, context, within
from chalklm.ops.dtypes import DType, dtype_of
from chalklm.ops.lazy import before_changing, promise, start, with_results
from chalklm.ops.state import State
from chalklm.ops.stream import KEY, Plan, Stream
from chalklm.ops.tensor import Tensor

Result = TypeVar("Result")


def _graph(outputs: Mapping[str, Tensor], recording: Recording) -> Graph:
    updates = {variable: copy.inputs[0] for variable, copy in recording.assigned.items()}
    return with_results(Graph({name: tensor.node for name, tensor in outputs.items()}, updates))


def graph_of(
    function: Callable[..., Mapping[str, Tensor] | None], /, *, training: bool = False, **shapes: Any
) -> Graph:
    """Calls the function with an input of each name and shape. What it assigns to States, the graph does too."""
    with (
        within(recording=(recording := Recording(only_asking=not training)), training=training, in_model=False),
        marked(False, ""),
    ):
        inputs = {name: Tensor(Node("input", (), shape, name=name)) for name, shape in shapes.items()}
        return _graph(function(**inputs) or {}, recording)


@dataclass(frozen=True)
class _Slot:
    """The place of a tensor among arguments or results."""

    name: str
    shape: tuple[int, ...]
    dtype: DType


def _mapped(change: Callable[[Any], Any], tree: Any) -> Any:
    """The same tuples, lists and dictionaries, around changed contents."""
    if isinstance(tree, dict):
        return {key: _mapped(change, item) for key, item in tree.items()}
    if type(tree) in (tuple, list):
        return type(tree)([_mapped(change, item) for item in tree])
    return change(tree)


def _take_apart(value: Any, arrays: list[Array]) -> Hashable:
    """Puts the numbers among the arguments into `arrays`, and gives all else that a trace depends on."""
    if _is_data(value):
        arrays.append(array := value.numpy() if isinstance(value, Tensor) else np.array(value))
        return array.shape, array.dtype
    if isinstance(value, dict):
        return dict, *[(key, _take_apart(item, arrays)) for key, item in value.items()]
    if type(value) in (tuple, list):
        return type(value), *[_take_apart(item, arrays) for item in value]
    return value if isinstance(value, Hashable) and not isinstance(value, State) else id(value)


def _is_data(value: Any) -> bool:
    return isinstance(value, (np.ndarray, float, int, Tensor, np.number)) and not isinstance(value, (bool, State))


@dataclass(frozen=True)
class Traced:
    graph: Graph
    recording: Recording
    results: Any  # what the function returned, with a slot for each tensor
    inputs: list[Node]
    arrays: list[Array]  # the numbers of the call that was traced


def _trace(
    call: Callable[..., Any], arguments: Any, arrays: list[Array], training: bool, cut: Any = None, **options: Any
) -> Traced:
    """`cut` may make each array smaller. The options are fields of the recording."""
    recording, inputs, outputs = Recording(**options), list[Node](), dict[str, Tensor]()

    def stand_in(value: Any) -> Any:
        if not _is_data(value):
            return value
        array = cut(arrays[len(inputs)]) if cut else arrays[len(inputs)]
        if array.dtype.kind not in "biuf":
            raise ChalkError(f"A function under jit takes arrays of numbers, not of {array.dtype}.")
        inputs.append(node := Node("input", (), array.shape, name=str(len(inputs))))
        recording.examples[node] = array
        return Tensor(node, dtype_of(array))

    def slot(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        outputs[name := str(len(outputs))] = value
        return _Slot(name, value.shape, value.dtype)

    with within(recording=recording, training=training):
        positional, named = _mapped(stand_in, arguments)
        results = _mapped(slot, call(*positional, **named))
        return Traced(_graph(outputs, recording), recording, results, inputs, arrays)


def jit(function: Callable[..., Result], training: bool | None = None) -> Callable[..., Result]:
    """Traces the function once for each set of shapes, and from then on replays it on the device.

    Numbers, arrays and tensors among its arguments are new at each call. All else is fixed when it is traced.
    """
    traces: WeakKeyDictionary[Stream, dict[Hashable, tuple[Plan, Any, Any]]] = WeakKeyDictionary()
    own = Stream(HOST)  # outside a run, it holds the plans and counts the random draws

    @functools.wraps(function)
    def replay(*positional: Any, **named: Any) -> Any:
        now, arrays = context(), list[Array]()
        mode = now.training if training is None else training
        if now.recording is not None:
            with within(training=mode):
                return function(*positional, **named)
        stream = now.stream or own
        known, signature = traces.setdefault(stream, {}), (mode, _take_apart((positional, named), arrays))
        if signature not in known:
            plan, traced = stream.plan_call(functools.partial(_trace, function, (positional, named), arrays, mode))
            known[signature] = plan, traced.results, (positional, named)  # which keeps the signature's ids in use
        plan, results, _ = known[signature]
        feeds: dict[str, Any] = {
            name: stream.next_key() if name == KEY else arrays[int(name)] for name in plan.graph.inputs
        }
        before_changing(plan.graph.updates)
        started = start(plan, feeds)
        return _mapped(
            lambda x: Tensor(promise(started, x.name, x.shape), x.dtype) if isinstance(x, _Slot) else x, results
        )

    return replay
