"""The parts of the WebGL2 back end that need no browser. e2e/test_webgl.py runs the shaders."""

import math
import random

import numpy as np
import pytest

from chalklm import ops
from chalklm.backends import BackendError, TooLargeError, open_backend
from chalklm.backends.numpy import NumpyBackend
from chalklm.backends.webgl.device import Adapter
from chalklm.backends.webgl.glsl import GLSL, Uniforms
from chalklm.backends.webgl.layout import Layout
from chalklm.backends.webgl.lowering import lower
from chalklm.backends.webgl.shaders import write_shader
from chalklm.compiler.ir import Code, Index
from tests.small import graph_from, small_model, small_run


def evaluate(indices, **unknowns):
    """GLSL's integer arithmetic is Python's but for the sign of division."""
    glsl = GLSL(Uniforms())
    expressions = [glsl.text(index) for index in indices]
    for line in glsl.lines:
        exec(line.removeprefix("int ").replace("/", "//"), unknowns)
    return np.broadcast_arrays(*(np.atleast_1d(eval(expression, unknowns)) for expression in expressions))


@pytest.mark.parametrize("seed", range(4))
def test_division_is_exact_in_32_bits(seed):
    chance = random.Random(seed)
    for _ in range(300):
        bounds = {name: chance.choice([2, 3, 4, 48, 65, 1000]) for name in "abc"}
        code, index = Code(), Index(constant=chance.choice([0, 1, 12, 64]))
        for name, bound in bounds.items():
            index += code.variable(name, bound) * chance.choice([1, 2, 4, 12, 48, 65, 192, 50257])
        divisor = chance.choice([1, 3, 4, 7, 48, 64, 65, 192, 50257])
        quotient, remainder = code.divide(index, divisor)
        values = {
            name: np.array([0, bound - 1, *chance.choices(range(bound), k=50)], np.int32)
            for name, bound in bounds.items()
        }
        number, *found = evaluate([index, quotient, remainder], **values)
        np.testing.assert_array_equal(found, divmod(number, divisor))
        assert found[0].max() <= quotient.highest and found[1].max() <= remainder.highest


@pytest.mark.parametrize("side", [4, 16, 4096])
@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (1, 90, 1, 1), (1, 1, 301, 1), (3, 7, 13, 4), (2, 16, 40, 8)])
def test_each_element_is_read_from_its_address(shape, side):
    layout, code, size = Layout(*shape, Adapter("", side=side)), Code(), math.prod(shape[:3])
    width, height, layers = layout.extent
    assert max(width, height) <= side
    texel, lane = layout.address(code.variable("i", size), code)
    x, y, layer, lanes = evaluate([*texel, lane], i=np.arange(size))
    texture = np.zeros((layers, height, width, 4), np.float32)
    texture[layer, y, x, lanes] = numbers = np.arange(1, size + 1)
    np.testing.assert_array_equal(layout.unpack(texture.reshape(1, -1)), [numbers])
    if layout.planes == 1:
        np.testing.assert_array_equal(layout.pack(numbers), texture.reshape(1, -1))


def test_a_tensor_too_large_for_any_texture_is_refused():
    with pytest.raises(TooLargeError, match="smaller batch or model"):
        Layout.plain((4096, 4096), Adapter("", side=64)).pack(np.zeros(1))


def test_more_layers_need_no_more_shaders():
    def shaders(layers):
        run = small_run(NumpyBackend(), model=small_model(layers=layers, dropout=0.1))
        lowered = lower(run.estimate().graphs[0], Adapter(""), half=False)
        # The sums for the gradient's norm go over all layers at once, and so change with their number.
        steps = [step for step in lowered.steps if step.anchor is None or step.anchor.scope]
        return len({write_shader(step, lowered.layouts, range(1))[0] for step in steps}), len(steps)

    (few, few_draws), (many, many_draws) = shaders(4), shaders(12)
    assert many == few and many_draws > 2 * few_draws


def test_results_that_share_work_share_a_draw():
    pairs, scale = [(ops.State((8,)), ops.State((8,))) for _ in range(3)], ops.State(())
    updates = {}
    for first, second in pairs:
        shared = ops.exp(first * scale)
        updates |= {first: shared + 1.0, second: second * shared}
    lowered = lower(graph_from({}, updates), Adapter("", targets=3), half=False)
    assert [len(step.stores) for step in lowered.steps] == [2, 2, 2]


def test_outside_a_browser_it_says_so():
    with pytest.raises(BackendError, match="only in a browser"):
        open_backend("webgl").send(None)  # it fails before it waits for anything
