import asyncio

import numpy as np
import pytest
import torch

import chalklm
from chalklm.models import GPT
from tests.small import TEXT, assert_same


def test_a_script_trains_saves_and_loads_even_inside_a_notebooks_event_loop(tmp_path):
    (tmp_path / "rhyme.txt").write_text(TEXT)
    reports = []

    async def cell():
        options = {"preset": "tiny", "width": 16, "context": 16, "steps": 30, "backend": "numpy"}
        return chalklm.train(tmp_path / "rhyme.txt", progress=reports.append, **options)

    model = asyncio.run(cell())
    assert reports[-1].step == 30 and reports[-1].loss < reports[0].loss
    model.save(tmp_path / "m.zip")
    loaded = chalklm.load(tmp_path / "m.zip", backend="numpy")
    assert loaded.generate("the ", seed=3, max_tokens=20) == model.generate("the ", seed=3, max_tokens=20)
    np.testing.assert_array_equal(loaded.logits("the"), model.logits("the"))
    assert loaded.weights()["embedding"].shape[1] == 16


def test_a_script_chooses_the_column_and_the_vocabulary_and_looks_inside(tmp_path):
    (tmp_path / "two.csv").write_text("first,second\n" + "THE CAT SAW THE HEN.,the dog bit the ox.\n" * 30)
    options = {"width": 16, "context": 16, "steps": 5, "backend": "numpy", "tokeniser": "bpe", "vocabulary": 270}
    model = chalklm.train(tmp_path / "two.csv", preset="tiny", column="second", **options)
    seen = model.look("the dog")
    assert "".join(seen.tokens).endswith("the dog") and seen.logits.shape == (270,)
    assert [state.shape for state in seen.states] == [(16,)] * 2
    assert [weights.shape for weights in seen.attention] == [(2, len(seen.tokens))] * 2
    np.testing.assert_allclose(seen.attention[0].sum(1), 1, atol=1e-5)
    assert abs(model.look("the dog", off=[0]).logits - seen.logits).max() > 1e-4


SMALL = {"preset": "mini", "width": 16, "batch": 4, "steps": 10, "backend": "numpy", "recipe": "v2"}


@pytest.fixture(scope="module")
def model():
    return chalklm.train(text=TEXT, layers=2, **SMALL)


def test_text_from_memory_is_as_text_from_a_file(model, tmp_path):
    (tmp_path / "rhyme.txt").write_text(TEXT)
    assert_same(chalklm.train(tmp_path / "rhyme.txt", layers=2, lines=False, **SMALL).weights(), model.weights())
    assert model.tokeniser.decode(ids := model.tokeniser.encode("the cat")) == "the cat"
    assert [model.tokeniser.tokens[token] for token in ids] == list("the cat")


def test_unknown_characters_are_dropped_from_an_own_validation_text_too(model, tmp_path):
    model.save(path := tmp_path / "m.zip")
    scores = []
    for held in ("the hen bit the ox.", "the Zhen bit the ox.Z"):
        tuned = chalklm.load(path, backend="numpy")
        tuned.finetune(text=TEXT, validation=[held], unknown="drop", steps=2, batch=2, validate_every=1)
        tuned.save(tmp_path / "tuned.zip")
        resumed = chalklm.load(tmp_path / "tuned.zip", backend="numpy")
        resumed.train_on(1, text=TEXT, validation=[held])
        scores.append(resumed.history.validation)
    assert scores[0] == scores[1] and len(scores[0]) == 3


def test_an_own_validation_text_is_what_is_scored_and_a_share_is_remembered(tmp_path):
    model = chalklm.train(text=TEXT, validation=["the hen bit"], **SMALL)
    logits = torch.tensor(model.activations("the hen bi", "logits")["logits"])
    loss = torch.nn.functional.cross_entropy(logits, torch.tensor(model.tokeniser.encode("he hen bit")))
    assert model.history.validation == [(10, pytest.approx(loss.item(), abs=1e-5))]
    model = chalklm.train(text=TEXT, validation=0.5, **SMALL)
    model.save(tmp_path / "m.zip")
    loaded = chalklm.load(tmp_path / "m.zip", backend="numpy")
    with pytest.raises(chalklm.ChalkError, match="another text"):
        loaded.train_on(2, text=TEXT[::-1])
    for each in model, loaded:
        each.train_on(2, text=TEXT, learning_rate=0.01)
    assert_same(loaded.weights(), model.weights())
    assert len(loaded.history.losses) == 12


def test_gradients_are_the_slope_of_the_loss_as_the_weights_are_set(model):
    def loss(change):
        model.set_weights({name: weights[name] + change * gradients[name]})
        logits = torch.tensor(model.activations("the ca", "logits")["logits"]).double()
        return torch.nn.functional.cross_entropy(logits, torch.tensor(model.tokeniser.encode("he cat"))).item()

    name, weights, gradients = "blocks.0.mlp.up.weight", model.weights(), model.gradients("the cat")
    assert (loss(0.01) - loss(-0.01)) / 0.02 == pytest.approx((gradients[name] ** 2).sum(), rel=0.01)
    model.set_weights(weights)
    norm = np.linalg.norm(np.concatenate([x.ravel() for x in model.gradients().values()]))
    assert norm == pytest.approx(model.statistics().gradient_norm, rel=1e-5)


def test_any_activation_can_be_read_and_replaced(model):
    seen, found = model.look("the cat"), model.activations("the cat")
    np.testing.assert_allclose(found["blocks.0"][-1], seen.states[0], atol=1e-6)
    np.testing.assert_allclose(found["blocks.1.attention:softmax"][:, -1], seen.attention[1], atol=1e-6)
    assert found["blocks.0.mlp:relu2"].shape == (7, 64)
    patched = model.logits("the dog", replace={"blocks.0": found["blocks.0"]})
    np.testing.assert_allclose(patched, model.logits("the cat"), atol=1e-6)
    ablated = model.logits(
        "the cat", replace={"blocks.1.attention:softmax": lambda x: x * np.array([1, 0])[:, None, None]}
    )
    np.testing.assert_allclose(ablated, model.look("the cat", off=[3]).logits, atol=1e-6)
    assert abs(ablated - seen.logits).max() > 1e-4


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda m: m.generate(min_p=0.1), "no setting called 'min_p' here. To sample in another way"),
        (lambda m: m.generate(temprature=1), "Did you mean temperature?"),
        (lambda m: m.generate(3), "prompt must be text, not 3"),
        (lambda m: m.beams("a", 3), "beams() too many positional arguments"),
        (lambda m: chalklm.train(text=TEXT, code=GPT), "code must be text, not <class"),
        (lambda m: chalklm.train(text=TEXT, lr=0.1), "no setting called 'lr' here. Did you mean learning_rate?"),
        (lambda m: chalklm.train(text=TEXT, code="my/model.py"), "code=Path('model.py').read_text()"),
        (lambda m: chalklm.train(text=TEXT, rate=0.1, learning_rate=0.1), "Give only one"),
        (lambda m: chalklm.train(["a text"]), "files must be text or a path"),
        (lambda m: chalklm.train(text=[3]), "This is no conversation: messages "),
        (lambda m: chalklm.train(text=TEXT, validation=2), "from 0 to below 1"),
        (lambda m: m.finetune(text="Zoe " * 50), 'unknown="grow" or unknown="drop"'),
        (lambda m: m.train_on(1, colour=3), "no setting called 'colour'"),
        (lambda m: m.set_weights({"embedding": [1]}), "'embedding' holds shape (1,)"),
        (lambda m: m.set_weights({"embedding": "x"}), "not numbers"),
        (lambda m: m.activations("the", "blocks.0.mpl"), "The most like it are blocks.0.mlp"),
        (lambda m: m.logits("the", replace={"blocks.0": np.zeros(3)}), "Shape (3,) cannot be repeated"),
        (lambda m: m.adapters.create("a", size=3), "unexpected keyword argument 'size'"),
    ],
)
def test_a_wrong_argument_is_a_chalk_error_in_pythons_terms(model, mistake, words):
    with pytest.raises(chalklm.ChalkError) as refusal:
        mistake(model)
    assert words in str(refusal.value) and "--" not in str(refusal.value)
