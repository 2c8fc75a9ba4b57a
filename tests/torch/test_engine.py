"""What a loop compiles and keeps, and what is refused rather than got wrong."""

import gc
import importlib

import numpy as np
import pytest

import chalklm.torch as torch
from chalklm import ops
from chalklm.graph import Variable
from chalklm.torch import nn
from chalklm.torch.engine.device import DEVICE
from chalklm.torch.engine.running import MOST_PENDING, NOW
from chalklm.torch.engine.values import Value
from chalklm.torch.errors import NotCoveredError
from chalklm.torch.installing import installed
from chalklm.torch.tracing import from_ops, standing_in, to_ops


@pytest.fixture
def graphs(use, monkeypatch):
    """Those that are compiled."""
    use("numpy")
    torch.manual_seed(0)
    found, real = [], DEVICE.compile
    monkeypatch.setattr(DEVICE, "compile", lambda graph: found.append(graph) or real(graph))
    return found


def alive():
    gc.collect()
    return sum(type(thing) in (Value, Variable) for thing in gc.get_objects())


class Attention(nn.Module):
    def __init__(self, mask, rate=0.0):
        super().__init__()
        self.tokens, self.parts, self.drop = nn.Embedding(5, 8), nn.Linear(8, 24), nn.Dropout(rate)
        self.register_buffer("mask", mask)

    def forward(self, ids):
        (q, k, v), n = self.parts(self.tokens(ids)).chunk(3, -1), ids.shape[1]
        return self.drop((q @ k.mT * 0.3).masked_fill(self.mask[:n, :n] == 0, -torch.inf).softmax(-1)) @ v


def test_ten_thousand_steps_keep_a_few_plans_and_no_more_memory(graphs):
    model = nn.Linear(8, 8)
    optimiser, counts = torch.optim.AdamW(model.parameters()), []
    for step in range(10_000):
        optimiser.param_groups[0]["lr"] = 1 / (100 + step)
        loss = (model(torch.ones(4, 8)) - step % 3).pow(2).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step in (100, 9_999):
            counts.append((len(graphs), alive()))
    assert counts[0] == counts[1] and len(graphs) <= 3


def test_a_loop_by_hand_with_a_moving_rate_and_slice_keeps_its_plans(graphs):
    w, table, kept, counts = torch.ones(8, 8, requires_grad=True), nn.Parameter(torch.randn(99, 8)), [], []
    for step in range(90):
        kept.append(hidden := table[step : step + 4] @ w)
        w.grad = table.grad = None
        hidden.tanh().mean().backward()
        w.data -= w.grad / (step + 2)
        counts.append(len(graphs))
    assert counts[40] == counts[-1]
    np.testing.assert_allclose(kept[0].tolist(), (table[:4].sum(1, keepdim=True) * torch.ones(8)).tolist(), atol=1e-5)


def test_a_loop_that_asks_for_nothing_is_run_as_it_goes(graphs):
    x, most = nn.Parameter(torch.zeros(32)).detach(), 0
    for _ in range(5 * MOST_PENDING):
        x, most = x + 1, max(most, NOW.calls)
    assert most <= MOST_PENDING + 2 and len(graphs) <= 4
    assert x[0].item() == 5 * MOST_PENDING


def test_a_growing_sequence_shares_plans(graphs):
    model, ids = Attention(torch.ones(100, 100).tril()), torch.randint(5, (1, 100))
    whole = model(ids).detach().numpy()
    for n in range(1, 101):
        np.testing.assert_allclose(model(ids[:, :n])[0, -1].tolist(), whole[0, n - 1], atol=1e-5)
    assert len(graphs) <= 12


def test_a_mean_over_a_growing_axis_counts_no_padding(graphs):
    table = nn.Parameter(torch.arange(40.0))
    assert [table[:n].mean().item() for n in range(1, 9)] == [n / 2 for n in range(8)]


@pytest.mark.parametrize(("mask", "fused"), [(torch.ones(6, 6).tril(), True), (torch.ones(6, 6).tril(1), False)])
def test_only_causal_attention_is_fused(graphs, mask, fused):
    Attention(mask)(torch.randint(5, (2, 6))).tolist()
    assert any(node.op == "attention" for node in graphs[0].nodes) == fused


def test_dropout_falls_alike_when_a_gradient_works_it_out_again(graphs):
    model, ids, found = Attention(torch.ones(6, 6).tril(), 0.5), torch.randint(5, (2, 6)), []
    for seed, looks_first in [(1, False), (1, True), (2, False)]:
        torch.manual_seed(seed)
        loss = model(ids).pow(2).sum()
        if looks_first:
            loss.item()
        found.append(torch.autograd.grad(loss, model.parts.weight)[0].numpy())
    np.testing.assert_allclose(found[0], found[1], atol=1e-5)
    assert not np.allclose(found[0], found[2], atol=1e-2)
    kept = nn.functional.dropout(torch.ones(10_000), 0.25)
    assert kept.unique().tolist() == pytest.approx([0, 4 / 3]) and kept.mean().item() == pytest.approx(1, abs=0.03)


def test_a_gradient_through_weights_that_have_changed_is_refused(graphs):
    model = nn.Linear(4, 4)
    optimiser = torch.optim.SGD(model.parameters(), 0.1)
    for _ in range(2):
        stale = model(torch.ones(4)).pow(2).sum()
        model(torch.ones(4)).sum().backward()
        optimiser.step()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        stale.backward()


def test_weights_outlive_a_run_that_fails_and_a_change_of_back_end(graphs, use, monkeypatch):
    model = nn.Linear(4, 4)
    before, optimiser = model(torch.ones(4)).tolist(), torch.optim.SGD(model.parameters(), 0.1)
    model(torch.ones(4)).sum().backward()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(DEVICE, "compile", lambda graph: 1 / 0)
        optimiser.step()
    use("wasm")
    assert model(torch.ones(4)).tolist() == pytest.approx(before, abs=1e-6)


def test_a_module_can_be_traced_by_ops(graphs):
    model, ids = Attention(torch.ones(6, 6).tril()), torch.randint(5, (2, 6))
    wanted = torch.autograd.grad(model(ids).pow(2).sum(), model.parts.weight)[0].numpy()
    (weight := ops.State((24, 8))).write(model.parts.weight.detach().numpy())

    def gradient(ids):
        with standing_in({model.parts.weight: weight}):
            return ops.grad(to_ops(model(from_ops(ids)).pow(2).sum()), weight)

    np.testing.assert_allclose(ops.jit(gradient)(ids.numpy()).numpy(), wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("use_it", "named"),
    [
        (lambda: torch.nn.Conv2d, "torch.nn.Conv2d"),
        (lambda: torch.ones(2).svd(), "Tensor.svd"),
        (lambda: torch.ones(2).bfloat16(), "bfloat16"),
        (lambda: importlib.import_module("torch.jit"), "torch.jit"),
        (lambda: importlib.import_module("tiktoken").get_encoding("cl100k_base"), "cl100k_base"),
        (lambda: (nn.Parameter(torch.full((99,), 2.0**23)).long() * 3).tolist(), "whole numbers above"),
    ],
)
def test_what_is_missing_is_named(graphs, use_it, named):
    with installed(), pytest.raises(NotCoveredError, match=named):
        use_it()
