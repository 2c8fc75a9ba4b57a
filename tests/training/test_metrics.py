import math

import numpy as np
import pytest
import torch

from chalklm.data import Corpus, Split
from chalklm.generation import Generator
from chalklm.inspection.statistics import statistics
from tests.small import CORPUS, TOKENISER, descending, small_run, train

pytestmark = pytest.mark.anyio


async def by_pytorch(run, smoothing=0.0):
    """A bigram model's table, and its loss, accuracy and gradient on the next batch."""
    inputs, targets, mask = map(torch.tensor, run.batches().batch(run.step))
    counted = mask.expand_as(targets) > 0
    table = torch.tensor(await run.model.table.read(), requires_grad=True)
    logits, targets = table[inputs][counted], targets[counted].long()
    loss = torch.nn.functional.cross_entropy(logits, targets, label_smoothing=smoothing)
    loss.backward()
    return table.detach().numpy(), loss.item(), (logits.argmax(1) == targets).float().mean().item(), table.grad.numpy()


async def test_the_score_is_what_the_logits_say(backend, monkeypatch):
    run = small_run(backend, steps=20, learning_rate=0.02, validate_every=20)
    lengths = np.arange(TOKENISER.size) % 3 + 1
    monkeypatch.setattr(TOKENISER, "byte_lengths", lambda: lengths)
    last = (await train(run))[-1]
    tokens, generator = CORPUS.validation.tokens.astype(np.int64), Generator(run.model, backend)
    logits = np.concatenate([await generator.logits(tokens[:-1][at : at + 16]) for at in range(0, len(tokens) - 1, 16)])
    loss = torch.nn.functional.cross_entropy(torch.tensor(logits), torch.tensor(tokens[1:])).item()
    score = await run.score()
    assert score.loss == pytest.approx(loss, abs=1e-5)
    assert score.perplexity == pytest.approx(math.exp(loss), rel=1e-4)
    assert score.accuracy == pytest.approx((logits.argmax(1) == tokens[1:]).mean())
    assert score.bits_per_byte == pytest.approx(loss / math.log(2) / lengths[tokens[1:]].mean(), abs=1e-5)
    score = await run.score(2)
    assert (last.accuracy, last.bits_per_byte) == pytest.approx((score.accuracy, score.bits_per_byte))
    assert last.tokens_per_second > 0


async def test_statistics_agree_with_pytorch(backend):
    run = descending(backend)
    table, loss, accuracy, gradient = await by_pytorch(run)
    found = await statistics(run)
    assert (found.loss, found.accuracy) == pytest.approx((loss, accuracy), abs=1e-5)
    assert (found.weight_norm, found.gradient_norm) == pytest.approx(np.linalg.norm([table, gradient], axis=(1, 2)))
    for summary, x in (found.weights["table"], table), (found.gradients["table"], gradient):
        expected = x.mean(), x.std(), x.min(), x.max(), (abs(x) < 1e-8).mean()
        assert (summary.mean, summary.std, summary.min, summary.max, summary.sparsity) == pytest.approx(
            expected, abs=1e-5
        )
        assert summary.finite
    assert (await train(run))[-1].gradient_norm == pytest.approx(found.gradient_norm, rel=1e-5)


@pytest.mark.parametrize("accumulate", [1, 2])
async def test_a_masked_and_smoothed_step_agrees_with_pytorch(backend, accumulate):
    tokens = CORPUS.train.tokens
    corpus = Corpus(Split(tokens, np.random.default_rng(0).random(len(tokens)) < 0.3), CORPUS.validation)
    run = descending(backend, corpus, label_smoothing=0.2, accumulate=accumulate)
    table, loss, _, gradient = await by_pytorch(run, 0.2)
    await train(run)
    assert run.history.losses[0] == pytest.approx(loss, abs=1e-5)
    np.testing.assert_allclose(table - await run.model.table.read(), gradient, atol=1e-6)


async def test_clipping_shortens_the_gradient(backend):
    run = descending(backend, clip=0.01)
    table, *_ = await by_pytorch(run)
    await train(run)
    assert np.linalg.norm(table - await run.model.table.read()) == pytest.approx(0.01, rel=1e-3)


async def test_an_orthogonalised_gradient_is_as_long_and_at_right_angles(backend):
    run = descending(backend, orthogonal=True)
    table, _, _, gradient = await by_pytorch(run)
    await train(run)
    change = table - await run.model.table.read()
    assert abs((gradient * table).sum()) > 0.1 and abs((change * table).sum()) < 1e-4
    assert np.linalg.norm(change) == pytest.approx(np.linalg.norm(gradient), rel=1e-4)
    assert (change * gradient).sum() > 0.9 * (gradient * gradient).sum()


async def test_orthogonalising_suits_weights_that_start_at_zero(backend):
    run = small_run(backend, "default", orthogonal=True, steps=20)
    await train(run)
    assert run.history.losses[-1] < run.history.losses[0] - 0.3
