import asyncio
import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from chalklm.errors import ChalkError
from chalklm.generation import Generator, Sampling, Search, beam_search
from chalklm.generation.sampling import plain_sampler
from chalklm.inspection import look
from chalklm.models import GPT, LanguageModel, Parameter
from chalklm.ops import arange, causal_attention, concat, graph_of, rope, softmax, where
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


def fixed(backend, probabilities, allowed=None):
    model = small_model(kind=Fixed, vocabulary=len(probabilities))
    model.scores.write(np.log(probabilities))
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
    for detail, probabilities in zip(details, np.exp(all_logs), strict=True):
        entropy = torch.distributions.Categorical(torch.tensor(probabilities)).entropy().item()
        assert detail.probability == pytest.approx(probabilities[detail.id], abs=1e-5)
        assert detail.loss == pytest.approx(-np.log(probabilities[detail.id]), abs=1e-4)
        assert detail.confidence == pytest.approx(1 - entropy / np.log(TOKENISER.allowed().sum()), abs=1e-4)
        assert probabilities[: detail.id].sum() <= detail.draw < probabilities[: detail.id + 1].sum()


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


def counting_plans(backend, monkeypatch):
    built, build = [], backend.build
    monkeypatch.setattr(backend, "build", lambda graph, half: built.append(graph) or build(graph, half))
    return built


def above_the_mean(logits, temperature):
    return softmax(where(logits < logits.mean(), -1e9, logits) / temperature)


@pytest.mark.parametrize(
    ("options", "sampler"),
    [
        ({"context": 48}, plain_sampler),
        ({"recipe": "v1", "position": "learned"}, above_the_mean),
        ({"kind": Shifting}, plain_sampler),
    ],
)
async def test_each_row_of_a_batch_is_what_it_gives_alone(backend, options, sampler):
    generator, sampling = Generator(lively(**options), backend, sampler=sampler), Sampling(20, 1.0, top_k=9, seed=7)
    prompts = [PROMPT, [17], list(range(5, 25)) * 2, PROMPT, [9] * 8]  # one of them runs past the context
    whole = [await drawn(generator, prompt, replace(sampling, seed=7 + row)) for row, prompt in enumerate(prompts)]
    assert await generator.generate_batch(prompts, sampling) == whole and whole[0] != whole[3]
    stops = [{text[3 * row]} for row, text in enumerate(whole)]
    ended = [text[: text.index(*stop) + 1] for text, stop in zip(whole, stops, strict=True)]
    assert await generator.generate_batch(prompts, sampling, stops, keep_stop=True) == ended
    assert await generator.generate_batch([PROMPT] * 2, sampling, stops[3], seeds=[10, 10]) == [ended[3][:-1]] * 2
    assert await generator.generate_batch([], sampling) == []
    with pytest.raises(ChalkError, match="as many seeds"):
        await generator.generate_batch(prompts, sampling, seeds=[1])


async def test_rounds_follow_an_adapter_in_training_and_compile_nothing_new(backend, monkeypatch):
    model, chance = lively(context=64), np.random.default_rng(1)
    adapter = model.adapters.create("policy", rank=2)
    model.adapters.attach("policy")
    generator, sampling, texts = Generator(model, backend), Sampling(8, seed=0), []
    nudge = graph_of(lambda: [b.assign(b + chance.normal(0, 0.1, b.shape)) for _, b in adapter.pairs.values()] and None)
    step = await backend.compile(nudge)
    await generator.generate_batch([PROMPT] * 4, sampling)
    built = counting_plans(backend, monkeypatch)
    for lengths in (3, 3, 3, 3), (9, 1, 20), (2, 5, 7, 11):
        await step.run()
        prompts = [(PROMPT * 9)[:length] for length in lengths]
        texts = await generator.generate_batch(prompts, sampling)
        assert not built
        assert texts == await Generator(model, backend, use_cache=False).generate_batch(prompts, sampling)
        built.clear()


async def test_the_cache_grows_with_the_text_and_earlier_turns_are_not_read_again(backend, monkeypatch):
    model, sampling, prompt = lively(context=2048, layers=1), Sampling(12, seed=1), list(range(5, 25)) * 25
    generator, plain = Generator(model, backend), Generator(model, backend, use_cache=False)
    reply = await drawn(generator, prompt, sampling)
    decoder = generator._decoders[1]
    assert decoder.capacity == 512 and reply == await drawn(plain, prompt, sampling)
    fill, chunks = decoder.plans._programs["fill"], []
    monkeypatch.setattr(fill, "run", lambda feeds, run=fill.run: chunks.append(feeds["start"].item()) or run(feeds))
    for turn in prompt[:490] + PROMPT, prompt + reply + PROMPT:
        assert await drawn(generator, turn, sampling) == await drawn(plain, turn, sampling)
    assert chunks == [480] and generator._decoders[1].capacity == 1024


class Grouped(GPT):
    """Four query heads share two heads of keys and values."""

    def forward(self, ids):
        x = self.embedding[ids]
        q = rope(x.reshape(*ids.shape, 4, 4), halves=True)
        return (x + causal_attention(q, q[:, :, :2], q[:, :, 2:]).reshape(*x.shape)) @ self.embedding.T


async def test_shared_heads_are_cached_once(backend):
    model, sampling = lively(kind=Grouped), Sampling(12, seed=1)
    generator, plain = Generator(model, backend), Generator(model, backend, use_cache=False)
    prompts = [PROMPT, [4, 5]]
    assert await generator.generate_batch(prompts, sampling) == await plain.generate_batch(prompts, sampling)
    assert [store.shape for store in generator._decoders[2]._stores] == [(2, 16, 2, 2, 4)]


async def test_a_prompt_that_is_broken_off_spoils_no_later_text(backend):
    model, sampling, first, second = lively(context=128), Sampling(5, seed=1), [7, 8, 9] * 30, [4, 5] * 50
    generator = Generator(model, backend)
    wanted = await drawn(generator, first, sampling)
    reading = asyncio.ensure_future(drawn(generator, second, sampling))
    await asyncio.sleep(0)
    reading.cancel()
    assert await drawn(generator, first, sampling) == wanted and reading.cancelled()
