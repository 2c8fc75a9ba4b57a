"""An op is written once, with `chalklm.ops`. A step is an op for given shapes, dtypes and options."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from chalklm import ops
from chalklm.graph import Graph, Node, marked
from chalklm.graph.graph import ancestry
from chalklm.ops.context import Recording, within
from chalklm.ops.primitives import ShapeError
from chalklm.torch import dtypes
from chalklm.torch.engine.host import Interpreter
from chalklm.torch.engine.values import Rule, Spec, promoted, spec_of
from chalklm.torch.errors import NotCoveredError

MOST_STEPS = 50_000  # that are remembered
EAGER_WORK = 2**19  # up to so many operations, NumPy is quicker than a journey to the device


@dataclass(eq=False)
class Op:
    """`build` takes an `ops.Tensor` for each operand, Python numbers too, and then the options."""

    name: str
    build: Callable[..., Any]
    rule: Rule = promoted
    host: Callable[..., Any] | None = None  # the same in one NumPy call, where loops of small calls are common
    mixes: Callable[..., Sequence[int]] | None = None  # from (axes, *options), the first operand's axes that it mixes
    saves: bool = True  # whether PyTorch refuses to go backward through it twice
    specs: Callable[..., list[Spec]] | None = None  # from (kinds, *options), for an op that cannot be tried alone


OPS: dict[str, Op] = {}


def op(rule: Rule = promoted, **facts: Any) -> Callable[[Callable[..., Any]], Op]:
    return lambda build: define(build.__name__.strip("_"), build, rule, **facts)


def define(name: str, build: Callable[..., Any], rule: Rule = promoted, **facts: Any) -> Op:
    assert name not in OPS
    OPS[name] = Op(name, build, rule, **facts)
    return OPS[name]


def nothing(axes: int, *options: Any) -> Sequence[int]:
    """What an elementwise op mixes."""
    return ()


def known(number: ops.Tensor) -> float | None:
    """A Python number's value, unless it changes from one run of the plan to the next."""
    return number.node.attrs["value"] if number.node.op == "fill" else None


@contextmanager
def building() -> Iterator[None]:
    """Keeps the nodes that are made inside apart from any trace or run."""
    with within(recording=Recording(), training=False, stream=None), marked(False, ""):
        yield


def work_of(nodes: Sequence[Node]) -> int:
    products = sum(node.inputs[0].size * node.shape[-1] for node in nodes if node.op == "matmul")
    return products // 4 + sum(node.size for node in nodes)


class Step:
    """`blocks` says that gradients stop here, as they do under no_grad."""

    def __init__(self, op: Op, options: tuple[Any, ...], blocks: bool, kinds: Sequence[Any]) -> None:
        self.op, self.options, self.blocks, self.kinds = op, options, blocks, tuple(kinds)
        given = [kind for kind in kinds if type(kind) is Spec]
        self.work = 0
        if op.specs:
            self.specs, self.several = op.specs(kinds, *options), True
        else:
            kind, result = op.rule(kinds, options), self._tried()
            self.several = isinstance(result, list)
            results = result if self.several else [result]
            self.specs = [spec_of(each.shape, kind) for each in results]
            self.work = work_of(ancestry(each.node for each in results))
        self.spec = spec_of((), dtypes.float32) if self.several else self.specs[0]
        self.differentiable = self.spec.dtype.is_floating_point
        self.on_host = any(x.dtype not in dtypes.ON_DEVICE or not x.size for x in [*given, *self.specs])
        cheap = self.work <= EAGER_WORK or op.host is not None
        self.eager = not self.several and (cheap or self.on_host or not self.differentiable)
        self.wide = wants_f64([*given, *self.specs])

    def _tried(self) -> Any:
        shapes = [kind.shape if type(kind) is Spec else () for kind in self.kinds]
        inputs = [ops.Tensor(Node("input", (), shape, name=str(n))) for n, shape in enumerate(shapes)]
        try:
            with building():
                return self.op.build(*inputs, *self.options)
        except (ShapeError, ZeroDivisionError) as error:
            if not all(map(math.prod, shapes)):
                raise NotCoveredError(f"{self.op.name} of a tensor with no elements") from None
            raise RuntimeError(f"{self.op.name}: {error}") from None

    def build(self, inputs: Sequence[ops.Tensor]) -> Any:
        result = self.op.build(*inputs, *self.options)
        if self.spec.dtype is dtypes.boolean and self.op.rule is promoted:  # True + True is True
            result = result != 0.0
        return list(map(_stored, result, self.specs)) if self.several else _stored(result, self.spec)

    @cached_property
    def interpreter(self) -> Interpreter:
        with building():
            return Interpreter(Graph({"0": self._tried().node}), self.wide)

    @cached_property
    def parts(self) -> list[Step]:
        """For each of several results, the step that takes it."""
        return [_Part(n, spec, self.on_host) for n, spec in enumerate(self.specs)]


class _Part(Step):
    def __init__(self, number: int, spec: Spec, on_host: bool) -> None:
        self.op, self.options, self.spec, self.specs, self.on_host = PART, (number,), spec, [spec], on_host
        self.blocks = self.several = False
        self.work = 0

    def build(self, inputs: Sequence[Any]) -> Any:
        return inputs[0][self.options[0]]


PART = Op("part", list)


def wants_f64(specs: Sequence[Spec]) -> bool:
    """On the host, whole numbers are worked out in f64, which holds them exactly up to 2**53."""
    kinds = {spec.dtype for spec in specs}
    return dtypes.float64 in kinds or not any(kind.is_floating_point for kind in kinds)


def _stored(result: ops.Tensor, spec: Spec) -> ops.Tensor:
    return ops.Tensor(Node("half", [result.node], result.shape) if spec.dtype is dtypes.float16 else result.node)


STEPS: dict[tuple[Any, ...], Step] = {}


def step_for(key: tuple[Any, ...]) -> Step:
    """The key is (op, options, blocks, *kinds), where a kind is a Spec or the type of a Python number."""
    if (step := STEPS.get(key)) is None:
        if len(STEPS) > MOST_STEPS:
            STEPS.clear()
        step = STEPS[key] = Step(key[0], key[1], key[2], key[3:])
    return step
