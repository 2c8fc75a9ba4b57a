"""The WGSL kernels against PyTorch, through wgpu. Mesa's software adapter has f16, which Chromium's lacks."""

import asyncio

import numpy as np
import pytest

from bench.checks.batch import run_cases
from bench.checks.judging import failures
from bench.checks.op_cases import OP_CASES
from bench.checks.variants import VARIANTS
from chalklm.backends import open_backend
from chalklm.graph import Graph, Node, Variable, marked
from chalklm.training.driver import DivergedError
from tests.small import small_model, small_run, train

# Chromium tests the variants with subgroups.
WITHOUT_SUBGROUPS = [name for name, variant in VARIANTS.items() if not variant.subgroups]


@pytest.fixture(scope="module")
def check():
    with asyncio.Runner() as runner:
        backend = runner.run(open_backend("webgpu"))
        yield lambda names, variant=None, **how: failures(
            runner.run(run_cases(backend, names, variant, **how)), variant
        )


@pytest.mark.parametrize("name", OP_CASES)
def test_op(check, name):
    assert not check([name])


def test_ten_steps(check):
    assert not check(["v2"])


def test_ten_steps_with_f16_products(check):
    assert not check(["v2"], "direct f16-products narrow")


def test_fused_ops_by_their_definitions(check):
    names = ["gelu", "rms_norm", "softmax", "rope", "attention with an odd head"]
    assert not check(names, defined=True)


@pytest.mark.parametrize("variant", WITHOUT_SUBGROUPS)
def test_variant(check, variant):
    assert not check(VARIANTS[variant].quick_cases, variant)


SATURATING = """
fn saturated(v: vec4f) -> vec4<f16> {
  let is_nan = (bitcast<vec4u>(v) & vec4u(0x7fffffffu)) > vec4u(0x7f800000u);
  return vec4<f16>(select(clamp(v, vec4f(-65504.0), vec4f(65504.0)), v, is_nan));
}
fn saturated_fma(a: vec4<f16>, b: vec4<f16>, c: vec4<f16>) -> vec4<f16> {
  return saturated(fma(vec4f(a), vec4f(b), vec4f(c)));
}
"""


def saturating(code):
    """The shader as a GPU would run it whose overflows give the largest f16, which WGSL allows."""
    if "alias Four = vec4h" in code:
        code = code.replace("return Four(", "return saturated(").replace("fma(", "saturated_fma(")
    return code.replace("vec4h(", "saturated(") + SATURATING if "enable f16" in code else code


# The scale of an input, of two weights in turn, and whether anything overflows on the way.
OVERFLOWS = {
    "none": (1, 10, 10, False),
    "in an operand": (1e6, 1e-4, 1e-2, True),
    "in a stored product": (100, 100, 1e-4, True),
    "in the last sum": (1, 10, 200, True),
}


@pytest.mark.parametrize("precision", ["packed", "f16", "f16-products"])
@pytest.mark.parametrize("case", OVERFLOWS)
def test_an_overflow_is_noticed_on_a_gpu_that_gives_no_infinity(case, precision):
    size, first, second, overflows = OVERFLOWS[case]

    async def run():
        real = await open_backend("webgpu")
        backend = VARIANTS[f"medium {precision} narrow"].on(real, real.device.adapter)
        create = backend.device.create_replay
        backend.device.create_replay = lambda replay: create(
            replay | {"shaders": [shader | {"code": saturating(shader["code"])} for shader in replay["shaders"]]}
        )
        weights = [Variable((8, 8)), Variable((8, 8))]
        with marked(relaxed=True):
            x = Node("input", (), (8, 8), name="x")
            for weight, scale in zip(weights, (first, second), strict=True):
                weight.write(np.full((8, 8), scale, np.float32))
                x = Node("matmul", [x, weight], (8, 8), flip_a=False, flip_b=False)
        program = await backend.compile(Graph({"y": x}), half=True)
        return (await program.once(x=np.full((8, 8), size, np.float32)))["y"]

    found = asyncio.run(run())
    if overflows and (precision == "f16-products" or case == "in a stored product"):
        assert np.isnan(found).all()
    else:
        np.testing.assert_allclose(found, 64 * size * first * second, rtol=2e-3)


def test_a_run_whose_activations_outgrow_f16_goes_on_in_f32_unless_mixed_was_asked_for(monkeypatch):
    async def trained(precision):
        backend, model = await open_backend("webgpu"), small_model(layers=1)
        monkeypatch.setattr(type(backend), "prefers_half", True)
        model.blocks[0].mlp.down.weight.write(np.random.default_rng(0).normal(0, 1e8, (64, 16)))
        run = small_run(backend, model=model, steps=30, precision=precision)
        last = (await train(run))[-1]
        return run, last

    (auto, last), (exact, _) = (asyncio.run(trained(precision)) for precision in ("auto", "f32"))
    assert np.isnan(auto.history.losses).tolist() == [True] + [False] * 29
    assert not auto.layout.half and last.memory > 0
    assert last.loss == pytest.approx(exact.history.loss, abs=0.1)
    with pytest.raises(DivergedError, match="or f32 precision"):
        asyncio.run(trained("mixed"))
