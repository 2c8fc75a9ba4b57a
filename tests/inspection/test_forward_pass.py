"""One token's way through GPTs, and through models that are not."""

import numpy as np
import pytest

from chalklm import ChalkError
from chalklm.backends.numpy import NumpyBackend
from chalklm.generation import Generator, Sampling
from chalklm.generation.sampling import plain_sampler
from chalklm.inspection import look
from chalklm.inspection.architecture import architecture_of
from chalklm.inspection.distribution import distribution_from
from chalklm.inspection.embeddings import embedding_rows
from chalklm.models import GPT, LanguageModel, Module, Parameter
from chalklm.models.gpt import MLP, Attention, Linear
from chalklm.ops import arange, constant, one_hot, softmax, tanh, where
from tests.inspection import by_hand
from tests.small import TEXT, TOKENISER, drawn, small_model

pytestmark = pytest.mark.anyio
IDS = TOKENISER.encode(TEXT[:11]).tolist()


def close(ours, expected):
    np.testing.assert_allclose(ours, expected, atol=1e-4, rtol=1e-4)


def lively(kind=GPT, **changes):
    """A generator for a model none of whose weights is zero, and those weights."""
    model, rng = small_model("default", kind, **changes), np.random.default_rng(0)
    weights = {name: 0.3 * rng.standard_normal(p.shape, np.float32) for name, p in model.parameters().items()}
    model.write_weights(weights)
    return Generator(model, NumpyBackend(), TOKENISER.allowed()), weights


def kinds(forward):
    return [[stage.kind for stage in layer.stages] for layer in forward.layers]


@pytest.mark.parametrize(
    ("count", "off", "changes"),
    [(11, (), {}), (1, (), {}), (11, (1, 2), {}), (11, (), {"layer_drop": 0.5}), (60, (0,), {"context": 40})],
)
async def test_every_number_is_numpys(count, off, changes):
    (generator, weights), ids = lively(**changes), TOKENISER.encode(TEXT[:count]).tolist()
    forward, window = await look(generator, ids, off), ids[-generator.context :]
    expected, recent = by_hand.forward(weights, 2, window, off), min(len(window), 32)
    assert kinds(forward) == [["attention", "mlp"]] * 2
    close(forward.embeddings, weights["embedding"][window[-recent:]])
    close(forward.logits, expected.logits[-1])
    for stop, state, logits in zip([forward.entry, *forward.layers], expected.states, expected.guesses, strict=True):
        close(stop.state, state[-1])
        close(stop.logits, logits[-1])
    for n, (attending, thinking) in enumerate(layer.stages for layer in forward.layers):
        assert attending.attention.heads == [2 * n, 2 * n + 1]
        close(attending.attention.weights, expected.attention[n][:, -1])
        close(attending.attention.patterns, expected.attention[n][:, -recent:, -recent:])
        close(attending.attention.keys, expected.keys[n][:, -recent:])
        close(attending.result, expected.attended[n][-1])
        close(thinking.neurons, expected.neurons[n][-1])
        close(thinking.result, expected.thought[n][-1])
    close((await generator.logits(ids))[-1], by_hand.forward(weights, 2, window).logits[-1])  # no head stays off


async def test_an_attached_adapter_is_seen():
    generator, _ = lively()
    adapters = generator.model.adapters
    for part in adapters.create("mine", rank=2).parameters().values():
        part.write(np.full(part.shape, 0.05))
    adapters.attach("mine")
    weights = await generator.model.read_weights()
    merged = {name: await adapters.active.added_to(name, weight) for name, weight in weights.items()}
    forward, expected = await look(generator, IDS), by_hand.forward(merged, 2, IDS)
    close(forward.layers[0].logits, expected.guesses[1][-1])
    close(forward.layers[1].stages[1].neurons, expected.neurons[1][-1])


class Bigram(LanguageModel):
    def __init__(self, config):
        super().__init__(config)
        self.table = Parameter(config.vocab_size, config.vocab_size)

    def forward(self, ids):
        return self.table[ids]


class NoTable(Bigram):
    def forward(self, ids):
        return one_hot(ids, self.config.vocab_size) @ self.table


class Nearby(Module):
    """Attention written out, over the last three tokens."""

    def __init__(self, config):
        self.query, self.key = (Linear(config, config.width, config.width) for _ in range(2))

    def forward(self, x):
        back = arange(x.shape[1])[:, None] - arange(x.shape[1])
        return softmax(where((back >= 0) * (back < 3), self.query(x) @ self.key(x).T, -1e9)) @ x


class Average(Module):
    def forward(self, x):
        time = x.shape[1]
        return constant(np.tri(time) / np.arange(1, time + 1)[:, None]) @ tanh(x)


def gpt_with(attention):
    class Changed(GPT):
        def __init__(self, config):
            super().__init__(config)
            for block in self.blocks:
                block.attention = attention(config)

    return Changed


class Flat(LanguageModel):
    """Its modules are in no list, and return only what they add."""

    def __init__(self, config):
        super().__init__(config)
        self.table = Parameter(config.vocab_size, config.width)
        self.mix, self.think = Attention(config), MLP(config)
        self.scores = Linear(config, config.width, config.vocab_size)

    def forward(self, ids):
        x = self.table[ids]
        x = x + self.mix(x)
        return self.scores(x + self.think(x))


@pytest.mark.parametrize(
    ("kind", "layers"),
    [
        (Bigram, []),
        (NoTable, []),
        (gpt_with(Nearby), [["attention", "mlp"]] * 2),
        (gpt_with(lambda config: Average()), [["other", "mlp"]] * 2),
        (Flat, [["attention"], ["mlp"]]),
    ],
)
async def test_a_model_that_is_not_a_gpt_shows_what_it_has(kind, layers):
    generator, weights = lively(kind, width=12)
    forward, drawing = await look(generator, IDS), architecture_of(generator.model)
    assert kinds(forward) == layers
    close(forward.logits, (await generator.logits(IDS))[-1])
    assert (forward.embeddings is None) == (kind is NoTable)
    assert all(layer.logits is not None for layer in forward.layers)
    assert [[piece.kind for piece in stack.pieces] for stack in drawing.stacks for _ in range(stack.count)] == layers
    assert drawing.parameters == sum(drawing.shares.values()) == sum(values.size for values in weights.values())


async def test_attention_that_is_written_out_is_shown_and_can_be_silenced():
    generator, _ = lively(gpt_with(Nearby), width=12)
    (row,) = (await look(generator, IDS)).layers[1].stages[0].attention.weights
    assert not row[:-3].any() and row[-3:].sum() == pytest.approx(1)
    first, second = (layer.stages[0].result for layer in (await look(generator, IDS, [1])).layers)
    assert first.any() and not second.any()


async def test_a_guess_after_a_module_that_only_adds_is_from_the_sum():
    generator, weights = lively(Flat)
    mixed = (await look(generator, IDS)).layers[0]
    close(mixed.logits, (weights["table"][IDS[-1]] + mixed.stages[0].result) @ weights["scores.weight"])


async def test_a_model_with_no_table_has_no_map():
    with pytest.raises(ChalkError, match="no embeddings to map"):
        await embedding_rows(lively(NoTable)[0], [10, 11])


def test_the_diagram_puts_each_weight_where_it_is_used():
    drawing = architecture_of(small_model("v1", position="learned", layers=3, width=24))
    (stack,) = drawing.stacks
    attention, mlp = stack.pieces
    assert [weight.name for weight in drawing.embedding.weights] == ["embedding", "positions"]
    assert [weight.name for weight in drawing.head.weights] == ["final_norm.gain"]
    assert (stack.count, stack.parameters, drawing.tied) == (3, 3 * (12 * 24 * 24 + 2 * 24), True)
    assert (attention.parameters, attention.heads, attention.shape) == (4 * 24 * 24 + 24, 2, [16, 24])
    assert (mlp.bytes, mlp.neurons, mlp.residual) == (4 * (8 * 24 * 24 + 24), 96, True)


@pytest.mark.parametrize(("temperature", "top_p"), [(1.0, 1.0), (0.4, 1.0), (2.0, 0.6)])
async def test_the_bars_and_the_wheel_give_what_the_generator_writes(temperature, top_p):
    generator, _ = lively()
    written = await drawn(generator, IDS[:4], Sampling(10, temperature, top_p=top_p, seed=5))
    for n, token in enumerate(written):
        logits = (await look(generator, IDS[:4] + written[:n])).logits
        found = distribution_from(logits, TOKENISER, Sampling(n + 1, temperature, top_p=top_p, seed=5), plain_sampler)
        expected = by_hand.probabilities(logits.astype(float), TOKENISER.allowed(), temperature, top_p)
        close([one.probability for one in found.candidates], [expected[one.id] for one in found.candidates])
        (landed,) = (one for one in found.slices if one.start <= found.draw < one.start + one.probability)
        assert landed.id == found.drawn.id == token
        assert found.kept == np.count_nonzero(expected)
