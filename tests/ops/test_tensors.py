"""Lazy tensors, dtypes, `grad` and `jit`, as a script uses them."""

import asyncio
import copy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from chalklm import ChalkError, ops
from chalklm.backends.numpy import HOST
from chalklm.graph import Graph
from chalklm.models import Module, Parameter
from chalklm.ops import State, constant, grad, graph_of, jit
from chalklm.optimisers import AdamW

IN_TORCH = {"bool": torch.bool, "i32": torch.int32, "f16": torch.float16, "f32": torch.float32}
NUMBERS = [3.0, 0.0, 1.0, 2.0]


def test_a_tensor_prints_its_numbers():
    x = ops.arange(4).reshape(2, 2) * 0.5
    assert str(x) == "Tensor([[0. , 0.5],\n        [1. , 1.5]], shape=(2, 2), dtype=f32)"
    assert (f"{x.sum():.2f}", float(x.max()), int(ops.argmax(x[1])), bool(x.sum() > 9)) == ("3.00", 1.5, 1, False)
    with pytest.raises(ChalkError, match="not one number"):
        x.item()


@pytest.mark.parametrize("first", IN_TORCH)
@pytest.mark.parametrize("second", [*IN_TORCH, 2, 0.5])
def test_dtypes_promote_as_in_pytorch(first, second):
    def results(make, where):
        a, b = make(first), make(second) if isinstance(second, str) else second
        found = [a * b, a / (b + 1), a < b, where(a > 1, a, b), a.max(), a[1:]]
        return found if first == second == "bool" else [*found, a + b]  # where PyTorch gives a bool, we count

    ours = results(lambda dtype: constant(NUMBERS).astype(dtype), ops.where)
    theirs = results(lambda dtype: torch.tensor(NUMBERS).to(IN_TORCH[dtype]), torch.where)
    for mine, wanted in zip(ours, theirs, strict=True):
        assert IN_TORCH[mine.dtype] == (torch.int32 if wanted.dtype == torch.int64 else wanted.dtype)
        np.testing.assert_array_equal(mine.numpy(), wanted.numpy())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.floats(width=32, min_value=-65504, max_value=65504)
        | st.floats(width=16, allow_nan=False, allow_infinity=False),
        min_size=1,
    )
)
def test_rounding_to_f16_with_no_kernel_for_it_is_exact(numbers):
    x = np.array(numbers, np.float32)
    x = np.concatenate([x, (x + np.nextafter(x.astype(np.float16), np.float16(0)).astype(np.float32)) / 2])  # ties too
    graph = Graph({"y": constant(x).astype("f16").node}).expand(lambda node: False)
    np.testing.assert_array_equal(asyncio.run(HOST.once(graph))["y"], x.astype(np.float16))


def test_a_whole_number_that_is_too_large_to_be_exact_is_refused():
    with pytest.raises(ChalkError, match="exact only up to 16,777,216"):
        (constant([2**23]) * 4 + 1).numpy()
    with pytest.raises(ChalkError, match="no dtype 'f64'"):
        constant([1]).astype("f64")


def test_a_tensor_keeps_its_value_when_a_state_changes():
    weight = State((2,), 3.0)
    before = weight * 2
    weight.assign(weight + 1)
    between = weight * 2
    weight.write([0, 0])
    assert (before.numpy().tolist(), between.numpy().tolist(), weight.numpy().tolist()) == ([6, 6], [8, 8], [0, 0])


@pytest.mark.parametrize("wrap", [jit, lambda function: function], ids=["jit", "eager"])
def test_a_few_steps_agree_with_pytorch(wrap):
    x = np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32)
    weight, theirs = Parameter(3, 2), torch.full((3, 2), 0.5, requires_grad=True)
    weight.write(theirs.detach())
    ours, reference = AdamW({"w": weight}), torch.optim.AdamW([theirs], betas=(0.9, 0.99), weight_decay=0)

    @wrap
    def step(x, rate):
        loss = (ops.tanh(x @ weight) ** 2).mean()
        ours.step(grad(loss, ours.parameters), rate)
        return loss

    for n in range(5):
        reference.zero_grad()
        reference.param_groups[0]["lr"] = 0.1 / (n + 1)
        (loss := (torch.tensor(x[n:]) @ theirs).tanh().square().mean()).backward()
        reference.step()
        assert step(x[n:], 0.1 / (n + 1)).item() == pytest.approx(loss.item(), abs=1e-6)
    np.testing.assert_allclose(weight.numpy(), theirs.detach(), atol=1e-6)


def test_jit_traces_once_for_each_shape_and_prints_the_first_calls_numbers(capsys):
    @jit
    def scaled(pair, *, by):
        print(pair["x"] * by)
        return {"sum": (pair["x"] * by).sum(), "name": pair["name"]}

    calls = [(np.ones(2), 3), (np.ones(2) * 2, 4), (np.ones(3), 5)]
    assert [scaled({"x": x, "name": "a"}, by=by)["sum"].item() for x, by in calls] == [6, 16, 15]
    assert capsys.readouterr().out.splitlines() == [
        "Tensor([3., 3.], shape=(2,), dtype=f32)",
        "Tensor([5., 5., 5.], shape=(3,), dtype=f32)",
    ]
    with pytest.raises(ChalkError, match=r"Use where\(condition"):
        jit(lambda x: x if x > 0 else -x)(1.0)


def test_dropout_under_jit_is_new_at_each_call_in_training_alone():
    noisy, quiet = (jit(lambda x: ops.dropout(x, 0.5), training) for training in (True, False))
    first, second = (noisy(np.ones(64)).numpy() for _ in range(2))
    assert set(first) == {0, 2} and (first != second).any() and (quiet(np.ones(64)).numpy() == 1).all()


def test_a_gradient_of_a_gradient_agrees_with_pytorch():
    numbers = np.random.default_rng(0).normal(size=(1, 3, 1, 4)).astype(np.float32)
    x, theirs = constant(numbers), torch.tensor(numbers, requires_grad=True)
    y = ops.rms_norm(x)
    twice = grad((grad(ops.sin(ops.causal_attention(y, y, x)).sum(), x) ** 2).sum(), x)
    t = theirs[:, :, 0]
    n = torch.nn.functional.rms_norm(t, (4,), eps=1e-8)
    mixed = (n @ n.mT / 2).masked_fill(torch.ones(3, 3).triu(1).bool(), -torch.inf).softmax(-1) @ t
    (once,) = torch.autograd.grad(mixed.sin().sum(), theirs, create_graph=True)
    np.testing.assert_allclose(twice.numpy(), torch.autograd.grad(once.square().sum(), theirs)[0], atol=1e-4)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda w: grad(w * 2, w), "Take its .mean()"),
        (lambda w: grad(constant(1.0), w), "not made from those tensors"),
        (lambda w: grad(None, w), "not a NoneType"),
        (lambda w: ops.topk(w, 3), "k must be from 1"),
        (lambda w: (w > 0) & w, "take bools"),
    ],
)
def test_a_wrong_use_is_named(mistake, words):
    with pytest.raises(ChalkError, match=words):
        mistake(State((2,)))


def test_traces_share_nothing():
    """Not their inputs, their random numbers' count, or what they assigned."""
    state = State(())

    def function(x):
        state.assign(state + x.sum())
        return {"y": ops.random(x.shape) + state}

    graphs = [graph_of(function, training=True, x=shape) for shape in ((2,), (3,), (2,))]
    assert [graph.inputs["x"].shape for graph in graphs] == [(2,), (3,), (2,)]
    assert graphs[0].structure() == graphs[2].structure() != graphs[1].structure()
    assert state.item() == 0


class Counter(Module):
    def __init__(self):
        self.seen, self.layers = State(()), {"a": [[Parameter(2)]], "b": Parameter(1)}
        self.first = self.layers["b"]

    def forward(self, x):
        if self.training:
            self.seen = self.seen + x.sum()
        return x + self.seen


def test_a_module_finds_what_lies_in_dictionaries_and_keeps_what_its_forward_pass_assigns():
    module = Counter()
    assert list(module.parameters()) == ["first", "layers.a.0.0"]
    assert [jit(module, training)(np.ones(1)).item() for training in (True, True, False)] == [2, 3, 3]
    twin = copy.deepcopy(module)
    twin.seen.assign(9)
    assert (module.seen.item(), twin.seen.item()) == (2, 9)
