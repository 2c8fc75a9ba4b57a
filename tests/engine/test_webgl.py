"""The parts of the WebGL2 back end that need no browser. e2e/test_webgl.py runs the shaders."""

import math
import random

import numpy as np
import pytest

from chalklm.backends import BackendError, TooLargeError, open_backend
from chalklm.backends.numpy import NumpyBackend
from chalklm.backends.webgl.device import Adapter
from chalklm.backends.webgl.indices import Index, Statements, below
from chalklm.backends.webgl.layout import Layout
from chalklm.backends.webgl.lowering import lower
from chalklm.backends.webgl.shaders import write_shader
from tests.small import small_model, small_trainer


def evaluate(code, expression, **unknowns):
    """GLSL's integer arithmetic is Python's but for the sign of division."""
    names = {**unknowns, "ivec3": lambda *parts: np.broadcast_arrays(*map(np.atleast_1d, parts))}
    for line in code.lines:
        exec(line.removeprefix("int ").replace("/", "//"), names)
    return eval(expression, names)


@pytest.mark.parametrize("seed", range(4))
def test_division_is_exact_in_32_bits(seed):
    chance = random.Random(seed)
    for _ in range(300):
        bounds = {name: chance.choice([2, 3, 4, 48, 65, 1000]) for name in "abc"}
        index = Index(constant=chance.choice([0, 1, 12, 64]))
        for name, bound in bounds.items():
            index += below(name, bound) * chance.choice([1, 2, 4, 12, 48, 65, 192, 50257])
        divisor, code = chance.choice([1, 3, 4, 7, 48, 64, 65, 192, 50257]), Statements()
        quotient, remainder = code.divide(index, divisor)
        values = {
            name: np.array([0, bound - 1, *chance.choices(range(bound), k=50)], np.int32)
            for name, bound in bounds.items()
        }
        for found, wanted in zip(
            [quotient, remainder], divmod(evaluate(code, index.text(), **values), divisor), strict=True
        ):
            assert np.all(evaluate(code, found.text(), **values) == wanted)
            assert wanted.max() <= found.highest


@pytest.mark.parametrize("side", [4, 16, 4096])
@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (1, 90, 1, 1), (1, 1, 301, 1), (3, 7, 13, 4), (2, 16, 40, 8)])
def test_each_element_is_read_from_its_address(shape, side):
    layout, code, size = Layout(*shape, Adapter("", side=side)), Statements(), math.prod(shape[:3])
    width, height, layers = layout.extent
    assert max(width, height) <= side
    texel, lane = layout.address(below("i", size), code)
    (x, y, layer), lanes = evaluate(code, f"{texel}, {lane.text()}", i=np.arange(size))
    texture = np.zeros((layers, height, width, 4), np.float32)
    texture[layer, y, x, lanes] = numbers = np.arange(1, size + 1)
    np.testing.assert_array_equal(layout.unpack(texture.reshape(1, -1)), [numbers])
    if layout.planes == 1:
        np.testing.assert_array_equal(layout.pack(numbers), texture.reshape(1, -1))


def test_a_tensor_too_large_for_any_texture_is_refused():
    with pytest.raises(TooLargeError, match="smaller batch or model"):
        Layout.plain((4096, 4096), Adapter("", side=64)).pack(np.zeros(1))


@pytest.mark.parametrize("recipe", ["v2", "default"])
def test_more_layers_need_no_more_shaders(recipe):
    def shaders(layers):
        trainer = small_trainer(NumpyBackend(), recipe, small_model(recipe, layers=layers, dropout=0.1))
        lowered = lower(trainer.estimate().graphs[0], Adapter(""))
        return len({write_shader(step, lowered.layouts)[0] for step in lowered.steps}), len(lowered.steps)

    (few, few_draws), (many, many_draws) = shaders(4), shaders(12)
    assert many <= few + 10 and many_draws > few_draws + 200


def test_outside_a_browser_it_says_so():
    with pytest.raises(BackendError, match="only in a browser"):
        open_backend("webgl").send(None)  # it fails before it waits for anything
