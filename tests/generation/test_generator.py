import asyncio
import itertools

import numpy as np
import pytest
import torch

from chalklm.errors import ChalkError
from chalklm.generation import Generator, Sampling, Search, beam_search
from chalklm.inspection import look
from chalklm.models import GPT, LanguageModel, Parameter
from chalklm.ops import arange, concat
from tests.small import TOKENISER, drawn, small_model

pytestmark = pytest.mark.anyio

PROMPT = [12, 20, 15]


def lively(recipe="v2", **changes):
    """An untrained model whose choices depend on what it reads."""
    model, chance = small_model(recipe, **changes), np.random.default_rng(0)
    model.write_weights({name: chance.normal(0, 0.3, weight.shape) for name, weight in model.parameters().items()})
    return model


class Averaging(GPT):
    def forward(self, ids):
        position = arange(ids.shape[1])
        return (position <= position[:, None]) / (position[:, None] + 1) @ super().forward(ids)


class Shifting(GPT):
    def forward(self, ids):
        logits = super().forward(ids)
        return logits + concat([logits[:, :1], logits[:, :-1]], 1)


class Fixed(LanguageModel):
    """Gives the same scores after any text."""

    def __init__(self, config):
        super().__init__(config)
        self.scores = Parameter(config.vocab_size)

    def forward(self, ids):
        return ids[..., None] * 0 + self.scores


def fixed(backend, chances, allowed=None):
    model = small_model(kind=Fixed, vocabulary=len(chances))
    model.scores.write(np.log(chances))
    return Generator(model, backend, allowed)


@pytest.mark.parametrize(
    ("options", "cached"),
    [
        ({"recipe": "default", "soft_cap": 5.0}, True),
        ({"recipe": "v1", "position": "learned", "norm": "layer", "bias": True}, True),
        ({"layer_drop": 0.5, "dropout": 0.5, "width": 18}, True),
        ({"layers": 0}, True),
        ({"kind": Averaging}, False),
        ({"kind": Shifting}, False),
    ],
)
async def test_one_token_at_a_time_equals_the_whole_window(backend, options, cached):
    model = lively(**options)
    adapter = model.adapters.create("noise", rank=2, alpha=1, weights=["*"])
    adapter.write_weights({name: np.full(weight.shape, 0.1) for name, weight in adapter.parameters().items()})
    model.adapters.attach("noise")
    generator, sampling = Generator(model, backend), Sampling(40, seed=1)
    assert generator.cached == cached
    ids = await drawn(generator, PROMPT, sampling)
    assert len(ids) == 40 and ids == await drawn(Generator(model, backend, use_cache=False), PROMPT, sampling)
    whole = torch.tensor(await generator.logits(PROMPT + ids[:13])).log_softmax(1)
    singly = await generator.next_log_probabilities(PROMPT, [ids[:n] for n in range(14)])
    np.testing.assert_allclose(singly, whole[2:], atol=1e-4)


async def test_a_long_context_is_traced_only_as_far_as_is_needed(backend):
    short, long = (Generator(lively(context=context, layers=1), backend) for context in (64, 512))
    np.testing.assert_allclose(await long.logits(PROMPT), await short.logits(PROMPT), atol=1e-5)
    assert await drawn(long, PROMPT, Sampling(40, seed=1)) == await drawn(short, PROMPT, Sampling(40, seed=1))


async def test_text_goes_on_past_the_context_from_the_newer_half(backend):
    generator, greedy = Generator(lively(), backend), Sampling(30, temperature=0)
    prompt = list(range(10, 26)) * 3
    window, expected = prompt[-16:], []
    for _ in range(30):
        window = window[-8:] if len(window) > 16 else window
        expected.append(int((await generator.logits(window))[-1].argmax()))
        window = window + expected[-1:]
    assert await drawn(generator, prompt, greedy) == expected


async def test_single_steps_give_the_text_of_one_go(backend):
    generator, ids = Generator(lively(), backend), []
    for count in range(1, 31):
        ids += await drawn(generator, PROMPT, Sampling(count, seed=5), drawn=ids)
    assert ids == await drawn(generator, PROMPT, Sampling(30, seed=5))
    assert ids != await drawn(generator, PROMPT, Sampling(30, seed=6))


async def test_two_texts_at_once_do_not_mix(backend):
    generator = Generator(lively(), backend)
    jobs = [(PROMPT, Sampling(30, seed=1)), ([17], Sampling(30, seed=2))]
    assert await asyncio.gather(*(drawn(generator, *job) for job in jobs)) == [await drawn(generator, *j) for j in jobs]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.1, 0.4, 0.2, 0.3]),
        ({"top_k": 99}, [0.1, 0.4, 0.2, 0.3]),
        ({"top_k": 0, "top_p": 1}, [0.1, 0.4, 0.2, 0.3]),
        ({"top_k": 2}, [0, 4 / 7, 0, 3 / 7]),
        ({"top_p": 0.75}, [0, 4 / 9, 2 / 9, 3 / 9]),
        ({"temperature": 0.5}, [1 / 30, 16 / 30, 4 / 30, 9 / 30]),
        ({"top_k": 1}, [0, 1, 0, 0]),
        ({"top_p": 0}, [0, 1, 0, 0]),
        ({"temperature": 0}, [0, 1, 0, 0]),
        ({"temperature": 2e-4}, [0, 1, 0, 0]),
    ],
)
async def test_how_often_each_token_is_drawn(backend, options, expected):
    sampling = Sampling(**{"max_tokens": 1000, "temperature": 1, "seed": 0} | options)
    shares = np.bincount(await drawn(fixed(backend, [0.1, 0.4, 0.2, 0.3]), [0], sampling), minlength=4) / 1000
    np.testing.assert_allclose(shares, expected, atol=0.04)
    np.testing.assert_array_equal(shares == 0, np.equal(expected, 0))


@pytest.mark.parametrize("temperature", [0, 1, 100])
async def test_padding_and_unused_ids_are_never_drawn(backend, temperature):
    generator = fixed(backend, [0.5, 1e-9, 1e-10, 0.5], allowed=np.array([False, True, True]))
    assert set(await drawn(generator, [0], Sampling(100, temperature, seed=0))) <= {1, 2}


async def test_a_stop_id_ends_the_text(backend):
    generator = fixed(backend, [0.1, 0.4, 0.2, 0.3])
    ids = await drawn(generator, [0], Sampling(100, seed=3))
    assert await drawn(generator, [0], Sampling(100, seed=3), [0]) == ids[: ids.index(0)]
    assert await drawn(generator, [0], Sampling(0)) == []


async def test_bad_input_is_explained(backend):
    model = lively()
    generator = Generator(model, backend, TOKENISER.allowed())
    for prompt in [], [999]:
        with pytest.raises(ChalkError, match="at least one token"):
            await drawn(generator, prompt, Sampling())
    with pytest.raises(ChalkError, match="top_p"):
        Sampling(top_p=1.5)
    with pytest.raises(ChalkError, match="does not fit"):
        generator.allow(np.ones(999))
    model.embedding.write(np.full(model.embedding.shape, np.nan))
    with pytest.raises(ChalkError, match="not numbers"):
        await drawn(generator, PROMPT, Sampling())


async def test_details_explain_each_draw_also_past_the_context(backend):
    generator, sampling = Generator(lively(), backend, TOKENISER.allowed()), Sampling(30, temperature=1, seed=2)
    ids = await drawn(generator, PROMPT, sampling)
    details = await generator.details(PROMPT, ids, sampling)
    assert [detail.id for detail in details] == ids
    all_logs = await generator.next_log_probabilities(PROMPT, [ids[:n] for n in range(30)])
    for detail, chances in zip(details, np.exp(all_logs), strict=True):
        entropy = torch.distributions.Categorical(torch.tensor(chances)).entropy().item()
        assert detail.probability == pytest.approx(chances[detail.id], abs=1e-5)
        assert detail.loss == pytest.approx(-np.log(chances[detail.id]), abs=1e-4)
        assert detail.confidence == pytest.approx(1 - entropy / np.log(TOKENISER.allowed().sum()), abs=1e-4)
        assert chances[: detail.id].sum() <= detail.draw < chances[: detail.id + 1].sum()


async def test_embeddings_are_the_mean_of_the_last_hidden_states(backend):
    model = lively()
    generator, table = Generator(model, backend), await model.embedding.read()
    last = torch.tensor(np.array([(await look(generator, PROMPT[:n])).layers[-1].state for n in (1, 2, 3)]))
    states = torch.nn.functional.rms_norm(last, [16]).numpy()
    np.testing.assert_allclose(states @ table.T, await generator.logits(PROMPT), atol=1e-4)
    np.testing.assert_allclose(await generator.embed([PROMPT, PROMPT[:1]]), [states.mean(0), states[0]], atol=1e-5)


@pytest.mark.parametrize("kind", [GPT, Shifting])
async def test_wide_beams_find_the_likeliest_texts(backend, kind):
    generator, prompt = Generator(lively(kind=kind, vocabulary=4), backend), [1, 2]
    scores = {}
    for text in itertools.product(range(4), repeat=3):
        logs = torch.tensor(await generator.logits([*prompt, *text])).log_softmax(1)[1:]
        length = text.index(0) if 0 in text else 3
        scores[text[:length]] = sum(logs[n, token].item() for n, token in enumerate(text[: length + 1]))
    *_, beams = [beams async for beams in beam_search(generator, prompt, Search(16, 3), stop_ids=[0])]
    assert [beam.ids for beam in beams] == sorted(scores, key=scores.get, reverse=True)[:16]
    assert [beam.log_probability for beam in beams] == pytest.approx([scores[beam.ids] for beam in beams], abs=1e-4)


async def test_one_beam_is_greedy_and_can_finish_its_word(backend):
    generator = Generator(lively(), backend, TOKENISER.allowed())
    greedy = await drawn(generator, PROMPT, Sampling(30, top_k=1))
    *_, (beam,) = [beams async for beams in beam_search(generator, PROMPT, Search(1, 30))]
    assert list(beam.ids) == greedy
    space = greedy[8]
    *_, (beam,) = [beams async for beams in beam_search(generator, PROMPT, Search(1, 2), word_starts=[space])]
    assert list(beam.ids) == greedy[: greedy.index(space, 2)]
