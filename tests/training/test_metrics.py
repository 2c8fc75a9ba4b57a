import math

import numpy as np
import pytest
import torch

from chalklm.data import Corpus, Split
from chalklm.generation import Generator
from chalklm.models import LanguageModel, Parameter
from chalklm.optimisers import Optimiser
from chalklm.training import Trainer, TrainSettings
from tests.small import CORPUS, TOKENISER, small_model, small_trainer, train

pytestmark = pytest.mark.anyio


class Bigram(LanguageModel):
    def __init__(self, config):
        super().__init__(config)
        self.table = Parameter(config.vocab_size, config.vocab_size, std=1.0)

    def forward(self, ids):
        return self.table[ids]


class Descent(Optimiser):
    def update(self, gradients, rate, step):
        return {weight: weight - rate * gradients[name] for name, weight in self.parameters.items()}


async def by_pytorch(trainer, smoothing=0.0):
    """A bigram model's table, and its loss, accuracy and gradient on the next batch."""
    tokens, mask = trainer.batches.take(trainer.position, trainer.settings.batch)
    tokens = torch.tensor(tokens.astype(np.int64))
    counted = torch.ones_like(tokens[:, 1:], dtype=torch.bool) if mask is None else torch.tensor(mask)
    table = torch.tensor(await trainer.model.table.read(), requires_grad=True)
    logits, targets = table[tokens[:, :-1]][counted], tokens[:, 1:][counted]
    loss = torch.nn.functional.cross_entropy(logits, targets, label_smoothing=smoothing)
    loss.backward()
    return table.detach().numpy(), loss.item(), (logits.argmax(1) == targets).float().mean().item(), table.grad.numpy()


def descending(backend, corpus=CORPUS, **settings):
    model = small_model(kind=Bigram)
    settings = TrainSettings(
        **{"steps": 1, "batch": 4, "rate": 1, "decay": 0, "clip": 0, "precision": "f32"} | settings
    )
    return Trainer(model, corpus, settings, backend, Descent(model.parameters()))


async def test_the_score_is_what_the_logits_say(backend):
    trainer = small_trainer(backend, steps=20, rate=0.02, validate_every=20)
    trainer.plans.validator.byte_lengths = lengths = np.arange(TOKENISER.size) % 3 + 1
    last = (await train(trainer))[-1]
    tokens, generator = CORPUS.validation.tokens.astype(np.int64), Generator(trainer.model, backend)
    logits = np.concatenate([await generator.logits(tokens[:-1][at : at + 16]) for at in range(0, len(tokens) - 1, 16)])
    loss = torch.nn.functional.cross_entropy(torch.tensor(logits), torch.tensor(tokens[1:])).item()
    score = await trainer.score()
    assert score.loss == pytest.approx(loss, abs=1e-5)
    assert score.perplexity == pytest.approx(math.exp(loss), rel=1e-4)
    assert score.accuracy == pytest.approx((logits.argmax(1) == tokens[1:]).mean())
    assert score.bits_per_byte == pytest.approx(loss / math.log(2) / lengths[tokens[1:]].mean(), abs=1e-5)
    score = await trainer.score(2)
    assert (last.accuracy, last.bits_per_byte) == pytest.approx((score.accuracy, score.bits_per_byte))
    assert last.tokens_per_second > 0


async def test_statistics_agree_with_pytorch(backend):
    trainer = descending(backend)
    table, loss, accuracy, gradient = await by_pytorch(trainer)
    found = await trainer.statistics()
    assert (found.loss, found.accuracy) == pytest.approx((loss, accuracy), abs=1e-5)
    assert (found.weight_norm, found.gradient_norm) == pytest.approx(np.linalg.norm([table, gradient], axis=(1, 2)))
    for summary, x in (found.weights["table"], table), (found.gradients["table"], gradient):
        expected = x.mean(), x.std(), x.min(), x.max(), (abs(x) < 1e-8).mean()
        assert (summary.mean, summary.std, summary.min, summary.max, summary.sparsity) == pytest.approx(
            expected, abs=1e-5
        )
        assert summary.finite
    assert (await train(trainer))[-1].gradient_norm == pytest.approx(found.gradient_norm, rel=1e-5)


@pytest.mark.parametrize("accumulate", [1, 2])
async def test_a_masked_and_smoothed_step_agrees_with_pytorch(backend, accumulate):
    tokens = CORPUS.train.tokens
    corpus = Corpus(Split(tokens, np.random.default_rng(0).random(len(tokens)) < 0.3), CORPUS.validation)
    trainer = descending(backend, corpus, label_smoothing=0.2, accumulate=accumulate)
    table, loss, _, gradient = await by_pytorch(trainer, 0.2)
    await train(trainer)
    assert trainer.history.losses[0] == pytest.approx(loss, abs=1e-5)
    np.testing.assert_allclose(table - await trainer.model.table.read(), gradient, atol=1e-6)


async def test_clipping_shortens_the_gradient(backend):
    trainer = descending(backend, clip=0.01)
    table, *_ = await by_pytorch(trainer)
    await train(trainer)
    assert np.linalg.norm(table - await trainer.model.table.read()) == pytest.approx(0.01, rel=1e-3)


async def test_an_orthogonalised_gradient_is_as_long_and_at_right_angles(backend):
    trainer = descending(backend, orthogonal=True)
    table, _, _, gradient = await by_pytorch(trainer)
    await train(trainer)
    change = table - await trainer.model.table.read()
    assert abs((gradient * table).sum()) > 0.1 and abs((change * table).sum()) < 1e-4
    assert np.linalg.norm(change) == pytest.approx(np.linalg.norm(gradient), rel=1e-4)
    assert (change * gradient).sum() > 0.9 * (gradient * gradient).sum()


async def test_orthogonalising_suits_weights_that_start_at_zero(backend):
    trainer = small_trainer(backend, "default", orthogonal=True, steps=20)
    await train(trainer)
    assert trainer.history.losses[-1] < trainer.history.losses[0] - 0.3
