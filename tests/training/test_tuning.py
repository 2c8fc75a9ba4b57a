from dataclasses import replace

import numpy as np
import pytest

from chalklm.data import Turn, build_corpus, encode_chat_prompt, texts_of
from chalklm.errors import ChalkError
from chalklm.generation import Generator, Sampling
from chalklm.models import grow_vocabulary, with_dropout
from chalklm.tokenisers import CharTokeniser
from chalklm.training import Trainer, Tuning, prepare_tuning, tuning_settings
from tests.small import TEXT, TOKENISER, assert_same, drawn, small_model, small_trainer, train

pytestmark = pytest.mark.anyio

ANSWERS = {"cat?": "Miaow", "dog?": "Woof", "ox?": "Moo!"}
CHATS = [(Turn("user", question), Turn("assistant", answer)) for question, answer in ANSWERS.items()]


def changed(before, after):
    return {name for name in before if not np.array_equal(before[name], after[name])}


@pytest.mark.parametrize("mode", ["lora", "last-layer", "full"])
async def test_a_tuned_model_answers_and_the_base_is_untouched(backend, mode):
    base = small_model("default", width=32)
    await train(small_trainer(backend, "default", base, steps=20))
    said = "".join(texts_of(CHATS))
    tokeniser = CharTokeniser.train([TEXT]).grown(said)
    base = await grow_vocabulary(base, tokeniser.size)
    weights, tuning = await base.read_weights(), Tuning(mode)
    settings = replace(tuning_settings(base, tuning), steps=150, batch=3)
    tuned = await prepare_tuning(base, tuning, settings)
    await train(Trainer(tuned, build_corpus(CHATS, tokeniser, context=16), settings, backend))

    async def answers():
        prompts = [encode_chat_prompt(chat[:1], tokeniser) for chat in CHATS]
        greedy = Sampling(10, temperature=0)
        return [tokeniser.decode(await drawn(generator, prompt, greedy, tokeniser.stop_ids())) for prompt in prompts]

    generator = Generator(tuned, backend, tokeniser.allowed())
    assert await answers() == list(ANSWERS.values())
    assert_same(await base.read_weights(), weights)
    assert not base.adapters
    expected = {
        "lora": set(),
        "last-layer": {name for name in weights if name.startswith(("blocks.1.", "head"))},
        "full": set(weights),
    }
    assert changed(weights, await tuned.read_weights()) == expected[mode]
    if mode == "lora":
        attached = await generator.logits([1, 4, 12])
        tuned.adapters.detach()
        assert await answers() != list(ANSWERS.values())
        await tuned.adapters.merge("tuned")
        np.testing.assert_allclose(await generator.logits([1, 4, 12]), attached, atol=1e-4)


@pytest.mark.parametrize("recipe", ["default", "v2"])
async def test_frozen_weights_cost_no_gradient_and_no_optimiser_state(backend, recipe):
    everything, trainer = small_trainer(backend, recipe), small_trainer(backend, recipe, trainable=["blocks.1.mlp.*"])
    before = await trainer.model.read_weights()
    await train(trainer)
    names = changed(before, await trainer.model.read_weights())
    assert names == {"blocks.1.mlp.up.weight", "blocks.1.mlp.down.weight"}
    assert sum(state.size for state in trainer.optimiser.state.values()) <= 2 * sum(before[name].size for name in names)
    assert not {"attention_gradient", "scatter"} & {node.op for node in trainer.fit.graphs[0].nodes}
    assert trainer.fit.memory < 0.7 * everything.estimate().memory


async def test_a_glob_that_names_nothing_is_refused(backend):
    with pytest.raises(ChalkError, match="No weight has a name like 'block_9'"):
        small_trainer(backend, trainable=["embedding", "block_9"])


async def test_a_run_keeps_to_its_adapter(backend):
    results = []
    for detached in False, True:
        model = small_model()
        adapter = model.adapters.create("one", weights=["*"])
        model.adapters.attach("one")
        trainer = small_trainer(backend, model=model, recompute=detached)
        if detached:
            model.adapters.detach()
        await train(trainer)
        results.append(await adapter.read_weights() | {"validation": await trainer.validate()})
    assert_same(*results, 1e-6)


@pytest.mark.parametrize("recipe", ["default", "v2"])
async def test_a_larger_vocabulary_keeps_the_old_scores(backend, recipe):
    model = small_model(recipe)
    model.adapters.create("one", weights=["*"])
    model.adapters.attach("one")
    await train(small_trainer(backend, recipe, model))
    grown = await grow_vocabulary(model, TOKENISER.size + 9)
    old, new = [await Generator(each, backend).logits([11, 12, 13]) for each in (model, grown)]
    assert new.shape[1] >= TOKENISER.size + 9 and grown.adapters.attached == "one"
    np.testing.assert_allclose(new[:, : old.shape[1]], old, atol=1e-5)
    assert new[:, old.shape[1] :].max() < old.max()


async def test_other_dropout_on_the_same_weights(backend):
    model = small_model()
    noisy = with_dropout(model, 0.3, 0.1)
    assert noisy.embedding is model.embedding and model.config.dropout == 0
    ours, theirs = (
        small_trainer(backend, model=noisy),
        small_trainer(backend, model=small_model(dropout=0.3, layer_drop=0.1)),
    )
    await train(ours)
    await train(theirs)
    assert ours.history.losses == theirs.history.losses
