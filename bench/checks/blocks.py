"""Ops on shapes that WebAssembly's kernels must cut into several blocks, with ragged edges. NumPy is the reference."""

from collections.abc import Callable

import numpy as np

from bench.checks.ours import as_weight
from chalklm import ops
from chalklm.backends import Backend
from chalklm.backends.numpy import NumpyBackend
from chalklm.graph import Array, Shape
from chalklm.ops import Tensor
from chalklm.ops.autodiff import gradients

CASES: dict[str, tuple[Callable[..., Tensor], list[Shape]]] = {
    "product": (lambda a, b, bias: ops.tanh(0.05 * (a @ b) + bias), [(531, 263), (263, 521), (521,)]),
    "turned product": (lambda a, b: a.T @ b.T, [(2, 516, 36), (2, 204, 516)]),
    "row times matrix": (lambda a, b: a @ b, [(1, 70), (70, 1030)]),
    "attention": (lambda q, k, v: ops.causal_attention(q, k, v, 0.2), [(2, 147, 3, 21)] * 3),
    "whole attention": (lambda q, k, v: ops.causal_attention(q, k, v), [(2, 128, 2, 48)] * 3),
    "long rows": (lambda x: ops.softmax(ops.rms_norm(x)), [(5, 2051)]),
    "columns": (lambda x: x.sum(1) * x.max(1), [(2, 9, 1027)]),
    "embedding": (lambda table: table[ops.constant(np.arange(900) ** 2 % 701)], [(701, 130)]),
}


async def run_blocks(backend: Backend) -> dict[str, Array]:
    """Each case's value and gradients."""
    numbers = np.random.RandomState(0)

    def traced() -> dict[str, ops.Tensor]:
        outputs: dict[str, ops.Tensor] = {}
        for name, (function, shapes) in CASES.items():
            inputs = [as_weight(numbers.standard_normal(shape)) for shape in shapes]
            outputs[name] = value = function(*inputs)
            found = gradients(value, inputs, as_weight(numbers.standard_normal(value.shape)))
            outputs |= {f"{name}, gradient {n}": gradient for n, gradient in enumerate(found)}
        return outputs

    graph = ops.graph_of(traced, training=True)
    program = await backend.compile(graph)
    results = await program.once(key=np.array([1, 2]))
    program.close()
    return results


async def block_differences(backend: Backend) -> list[str]:
    """The names of the results that differ from NumPy's."""
    ours, reference = [await run_blocks(each) for each in (backend, NumpyBackend())]
    return [
        name for name, wanted in reference.items() if not abs(ours[name] - wanted).max() <= 2e-5 * abs(wanted).max()
    ]
