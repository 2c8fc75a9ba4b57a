import numpy as np
import pytest

from chalklm.data import Text, Turn, encode_chat_prompt
from chalklm.errors import ChalkError
from chalklm.generation import Generator, Sampling
from chalklm.models import grow_vocabulary, with_dropout
from chalklm.training.run import Run
from chalklm.training.tuning import Request, Tuning
from tests.small import TOKENISER, assert_same, drawn, small_model, small_run, train

pytestmark = pytest.mark.anyio

ANSWERS = {"cat?": "Miaow", "dog?": "Woof", "ox?": "Moo!"}
CHATS = [(Turn("user", question), Turn("assistant", answer)) for question, answer in ANSWERS.items()]


def changed(before, after):
    return {name for name in before if not np.array_equal(before[name], after[name])}


@pytest.mark.parametrize("mode", ["lora", "last-layer", "full"])
async def test_a_tuned_model_answers_and_the_base_is_untouched(backend, mode):
    base = small_model("default", width=32)
    await train(small_run(backend, "default", base, steps=20))
    weights, base = await base.read_weights(), Run(base, TOKENISER, backend=backend)
    run = await base.finetuned(Text("chats", CHATS), Request(Tuning(mode), "grow", {"steps": 150, "batch": 3}))
    tuned, tokeniser, grown = run.model, run.tokeniser, await run.model.read_weights()
    await train(run)

    async def answers():
        prompts = [encode_chat_prompt(chat[:1], tokeniser) for chat in CHATS]
        greedy = Sampling(10, temperature=0)
        return [
            tokeniser.decode(await drawn(run.generator, prompt, greedy, tokeniser.stop_ids())) for prompt in prompts
        ]

    assert await answers() == list(ANSWERS.values())
    assert_same(await base.model.read_weights(), weights)
    assert not base.model.adapters
    expected = {
        "lora": set(),
        "last-layer": {name for name in weights if name.startswith(("blocks.1.", "head"))},
        "full": set(weights),
    }
    assert changed(grown, await tuned.read_weights()) == expected[mode]
    if mode == "lora":
        attached = await Generator(tuned, backend).logits([1, 4, 12])
        tuned.adapters.detach()
        assert await answers() != list(ANSWERS.values())
        await tuned.adapters.merge("tuned")
        np.testing.assert_allclose(await Generator(tuned, backend).logits([1, 4, 12]), attached, atol=1e-4)


@pytest.mark.parametrize("recipe", ["default", "v2"])
async def test_frozen_weights_cost_no_gradient_and_no_optimiser_state(backend, recipe):
    everything, run = small_run(backend, recipe), small_run(backend, recipe, trainable=["blocks.1.mlp.*"])
    before = await run.model.read_weights()
    await train(run)
    names = changed(before, await run.model.read_weights())
    assert names == {"blocks.1.mlp.up.weight", "blocks.1.mlp.down.weight"}
    assert sum(x.size for name, x in run.kept.items() if name[:6] != "steps/") <= 2 * sum(
        before[name].size for name in names
    )
    assert not {"attention_gradient", "scatter"} & {node.op for node in run.driver.fit.graphs[0].nodes}
    assert run.driver.fit.memory < 0.7 * everything.estimate().memory


async def test_a_glob_that_names_nothing_is_refused(backend):
    with pytest.raises(ChalkError, match="No weight has a name like 'block_9'"):
        await train(small_run(backend, trainable=["embedding", "block_9"]))


async def test_a_run_keeps_to_its_adapter(backend):
    results = []
    for detached in False, True:
        model = small_model()
        adapter = model.adapters.create("one", weights=["*"])
        model.adapters.attach("one")
        run = small_run(backend, model=model, recompute=detached)
        if detached:
            model.adapters.detach()
        await train(run)
        results.append(await adapter.read_weights() | {"validation": (await run.score()).loss})
    assert_same(*results, 1e-6)


@pytest.mark.parametrize("recipe", ["default", "v2"])
async def test_a_larger_vocabulary_keeps_the_old_scores(backend, recipe):
    model = small_model(recipe)
    model.adapters.create("one", weights=["*"])
    model.adapters.attach("one")
    await train(small_run(backend, recipe, model))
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
        small_run(backend, model=noisy),
        small_run(backend, model=small_model(dropout=0.3, layer_drop=0.1)),
    )
    await train(ours)
    await train(theirs)
    assert ours.history.losses == theirs.history.losses
