import asyncio

import numpy as np
import pytest

from chalklm.errors import ChalkError
from chalklm.models import GPT, GPTConfig, LanguageModel, Parameter
from chalklm.ops import grad, graph_of, tanh

CONFIG = GPTConfig(12, context=6, layers=1, heads=2, width=8, position="learned", bias=True)
IDS = np.array([[1, 5, 7, 2, 11, 0]], np.float32)


class Odd(LanguageModel):
    """Reads its weights in ways that GPT does not."""

    def __init__(self, config):
        super().__init__(config)
        self.table = Parameter(config.vocab_size, 8, std=0.5, role="embedding")
        self.mix = Parameter(8, 8, std=0.5)

    def forward(self, ids):
        return self.table[ids] @ tanh(self.mix) @ (self.mix @ self.mix) @ self.table.T


async def logits_of(model):
    return model(IDS).numpy()


def fill(adapter):
    chance = np.random.default_rng(0)
    adapter.write_weights({name: chance.normal(0, 0.2, p.shape) for name, p in adapter.parameters().items()})


@pytest.mark.parametrize("kind", [GPT, Odd])
def test_attached_equals_merged_and_detached_equals_the_base(kind):
    async def check():
        model = kind(CONFIG).initialise(0)
        base, weights = await logits_of(model), await model.read_weights()
        adapter = model.adapters.create("poems", rank=2, alpha=3, weights=["*"])
        model.adapters.attach("poems")
        np.testing.assert_allclose(await logits_of(model), base, atol=1e-6)
        fill(adapter)
        attached = await logits_of(model)
        assert abs(attached - base).max() > 0.01

        by_hand = kind(CONFIG)
        for name, (a, b) in adapter.pairs.items():
            weights[name] = weights[name] + await a.read() @ await b.read() * 1.5
        by_hand.write_weights(weights)
        np.testing.assert_allclose(await logits_of(by_hand), attached, atol=2e-5)

        model.adapters.detach()
        np.testing.assert_array_equal(await logits_of(model), base)
        await model.adapters.merge("poems")
        assert not model.adapters
        np.testing.assert_allclose(await logits_of(model), attached, atol=2e-5)

    asyncio.run(check())


def test_nothing_as_large_as_a_covered_weight_is_computed():
    model = GPT(GPTConfig(400, context=2, layers=1, heads=2, width=64))
    adapter = model.adapters.create("thin", rank=2, weights=["*"])
    model.adapters.attach("thin")
    graph = graph_of(lambda ids: grad(model.logits(ids).sum(), adapter.parameters()), ids=(1, 2))
    assert max(node.size for node in graph.nodes if node.inputs) < 64 * 64


def test_names():
    adapters = GPT(CONFIG).adapters
    first = adapters.create("one")
    assert all(name.startswith("blocks.") for name in first.pairs)
    assert list(adapters.create("two", weights=["*.mlp.up.*"]).pairs) == ["blocks.0.mlp.up.weight"]
    adapters.attach("one")
    adapters.rename("one", "uno")
    assert (list(adapters), adapters.attached, adapters["uno"]) == (["uno", "two"], "uno", first)
    adapters.delete("uno")
    assert (list(adapters), adapters.attached) == (["two"], None)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda adapters: adapters.create("one"), "already"),
        (lambda adapters: adapters.create(" "), "needs a name"),
        (lambda adapters: adapters.create("x", rank=0), "rank"),
        (lambda adapters: adapters.create("x", weights=["nothing*"]), "No weight has a name like"),
        (lambda adapters: adapters.create("x", weights=["*.bias"]), "at least one matrix"),
        (lambda adapters: adapters.attach("x"), "Choose one of one"),
    ],
)
def test_mistakes_change_nothing(mistake, words):
    adapters = GPT(CONFIG).adapters
    adapters.create("one")
    with pytest.raises(ChalkError, match=words):
        mistake(adapters)
    assert list(adapters) == ["one"]
