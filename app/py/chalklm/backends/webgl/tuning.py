"""Finds whether fragments can share their reads on this device (see matmul.glsl), and whether that is faster."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

import numpy as np

from chalklm.backends.base import BackendError, Program
from chalklm.backends.timing import run_seconds
from chalklm.graph import Graph, Node, Variable

SHARINGS = (0, 1, 2)
_ROWS, _INNER, _COLUMNS = 1024, 512, 256


async def choose_sharing(compile_with: Callable[[Graph, int], Awaitable[Program]], latency: float) -> int:
    """WebGL2 lets a GPU give one derivative to a whole square of fragments. Then the product comes out wrong."""
    a, b, product = Variable((_ROWS, _INNER)), Variable((_INNER, _COLUMNS)), Variable((_ROWS, _COLUMNS))
    for operand in a, b:
        operand.write(np.resize(np.sin(np.arange(1009) ** 2), operand.shape))
    graph = Graph({}, {product: Node("matmul", [a, b], product.shape, flip_a=False, flip_b=False)})
    programs = {0: await compile_with(graph, 0)}
    await programs[0].run()
    expected = await product.read()
    for sharing in SHARINGS[1:]:
        with suppress(BackendError):  # if the device is lost, the timing below says so
            program = await compile_with(graph, sharing)
            product.write(np.zeros(product.shape))
            await program.run()
            if np.abs(await product.read() - expected).max() < 1e-5 * np.abs(expected).max():
                programs[sharing] = program
    times = await run_seconds(list(programs.values()), latency)
    return list(programs)[times.index(min(times))]
