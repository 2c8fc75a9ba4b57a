"""The commands that show a step, surprise, the embeddings and copies."""

import asyncio

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chalklm import ChalkError
from chalklm.commands import inside, learnt, library, train
from chalklm.commands.model import Choices
from chalklm.inspection.copies import TrainingText
from chalklm.tokenisers import BPETokeniser, CharTokeniser
from tests.inspection import by_hand
from tests.small import TEXT, assert_same, reading

pytestmark = pytest.mark.anyio
SMALL = {"layers": 2, "width": 16, "context": 16, "batch": 4, "steps": 30, "dropout": 0.0}
NAMES = [
    a + b + c for a in ("an", "el", "li", "ma", "jo", "su") for b in "nsrltmdk" for c in ("a", "ie", "o", "i", "y")
]


async def trained(text=TEXT, until=10, **changes):
    session = await reading(text)
    await train.start(session, Choices("tiny", changes=SMALL | changes), until, samples=False)
    return session


@pytest.mark.parametrize(("changes", "skip"), [({}, 0), ({"optimiser": "adamw", "dropout": 0.2}, 3)])
async def test_a_previewed_step_is_the_step_that_is_then_taken(changes, skip):
    session = await trained(**changes)
    model, run = session.run.model, session.run
    before, (inputs, targets, _) = await model.read_weights(), run.batches().batch(run.step + skip)
    windows = np.concatenate([inputs[:, :1], targets], 1)
    previewed = await learnt.step(session, skip)
    assert_same(await model.read_weights(), before)
    await learnt.take_step(session, skip)
    assert run.step == previewed.step
    after = await model.read_weights()

    for weights, field in ((before, "loss"), (after, "loss_after")):
        expected = by_hand.losses(weights, 2, windows)
        each = [[getattr(one, field) for one in text.predictions] for text in previewed.texts]
        np.testing.assert_allclose(each, expected, atol=1e-4)
        assert getattr(previewed, field) == pytest.approx(expected.mean(), abs=1e-4)
    guesses = by_hand.forward(before, 2, windows[1, :-1]).logits.argmax(1)
    assert [one.guess.id for one in previewed.texts[1].predictions] == guesses.tolist()
    for weight in previewed.weights:
        name, (now, gradient, change) = weight.name, weight.corner.reshape(3, 8, 12)
        np.testing.assert_array_equal(now, before[name][:8, :12])
        np.testing.assert_allclose(change, (after[name] - before[name])[:8, :12], atol=1e-6)
        assert weight.weights.std == pytest.approx(before[name].std(), rel=1e-3)
        assert weight.changes.norm == pytest.approx(np.linalg.norm(after[name] - before[name]), rel=1e-3)
        if not changes:
            assert gradient[2, 3] == pytest.approx(by_hand.slope(before, 2, windows, name, (2, 3)), abs=1e-5)


async def test_looking_during_training_leaves_the_run_as_it_would_have_been():
    session, steps = await trained(until=1), set()
    running = asyncio.create_task(train.resume(session, samples=False))
    while not running.done():
        steps.add((await inside.follow(session, [12, 13], [0])).step)
        await learnt.step(session)
        await learnt.embeddings(session)
        await inside.surprise(session, "the cat")
    await running
    assert any(1 < step < 30 for step in steps)
    assert_same(await session.run.model.read_weights(), await (await trained(until=30)).run.model.read_weights())


async def test_a_step_that_would_overflow_gets_a_sentence():
    session = await trained()
    head = session.run.model.head
    head.write(await head.read() * 1e30)
    with pytest.raises(ChalkError, match="lower learning rate"):
        await learnt.step(session)


async def test_a_saved_run_is_previewed_only_with_its_own_text(tmp_path):
    session = await trained()
    (tmp_path / "model.zip").write_bytes(await library.save(session))
    same, other = await reading(), await reading(TEXT[::-1])
    for opened in (same, other):
        await library.open_file(opened, tmp_path / "model.zip")
    assert (await learnt.step(same)).loss_after == (await learnt.step(session)).loss_after
    with pytest.raises(ChalkError, match="on another text"):
        await learnt.step(other)
    assert await learnt.passage(other, 20) == ""
    assert len((await learnt.embeddings(other)).points) == len(set(TEXT))


async def test_surprise_is_each_tokens_loss_and_unknown_characters_are_named():
    session = await trained()
    tokeniser, weights = session.run.tokeniser, await session.run.model.read_weights()
    found, ids = await inside.surprise(session, "the ☃ox saw"), tokeniser.encode("the ox saw").tolist()
    shares = [by_hand.probabilities(row, tokeniser.allowed()) for row in by_hand.forward(weights, 2, ids).logits]
    first, *rest = found.texts[0]
    assert (first.loss, found.unknown) == (None, ["☃"])
    expected = [-np.log(row[token]) for row, token in zip(shares, ids[1:], strict=False)]
    assert [token.loss for token in rest] == pytest.approx(expected, abs=1e-4)
    assert (await inside.expected(session, ids[:3]))[0].probability == pytest.approx(shares[2].max(), abs=1e-4)
    assert (await inside.surprise(session, "")).loss is None
    with pytest.raises(ChalkError, match="at most 5,000"):
        await inside.surprise(session, "t" * 5001)


async def test_names_are_scored_and_matched_one_by_one():
    session = await trained("\n".join(NAMES))
    found = await inside.surprise(session, "anna\nelsie")
    assert [len(text) for text in found.texts] == [5, 6] and not found.unknown
    known = (await learnt.passage(session, 40)).split("\n")[1]
    passages = await learnt.copies(session, f"{known}\n{known[:-1]}\n")
    assert [(one.text, bool(one.source)) for one in passages[:3]] == [(known, True), ("\n", False), (known[:-1], False)]


async def test_the_map_is_the_first_two_principal_components_and_holds_still():
    session = await trained()
    made = await learnt.embeddings(session)
    rows = (await session.run.model.embedding.read())[[point.id for point in made.points]]
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    left, sizes, _ = np.linalg.svd(unit - unit.mean(0))
    places = np.array([(point.x, point.y) for point in made.points])
    np.testing.assert_allclose(np.abs(places), np.abs(left[:, :2] * sizes[:2]), atol=1e-4)
    assert made.kept == pytest.approx((sizes[:2] ** 2).sum() / (sizes**2).sum(), abs=1e-4)
    assert made.points[0].neighbours[0][1] == pytest.approx(np.sort(unit @ unit[0])[-2], abs=1e-5)
    assert {point.label: point.family for point in made.points}.items() >= {("e", "vowel"), (".", "mark")}
    await train.resume(session, until=11, samples=False)
    moved = np.array([(point.x, point.y) for point in (await learnt.embeddings(session)).points])
    assert np.abs(moved - places).mean() < np.abs(places).mean() / 2


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("ab]", min_size=1, max_size=40), st.text("ab]^", max_size=30), st.integers(1, 5))
def test_copies_are_in_the_text_as_long_as_they_go_and_none_is_missed(learnt_from, text, shortest):
    tokeniser = CharTokeniser.train([learnt_from])
    passages = asyncio.run(TrainingText(tokeniser.encode(learnt_from), tokeniser).mark(text, shortest))
    assert "".join(passage.text for passage in passages) == text
    for passage in passages:
        if passage.source:
            assert len(passage.text) >= shortest and passage.text.join(passage.source) in learnt_from
            assert passage.text == text or text[: len(passage.text) + 1] not in learnt_from
        else:
            starts = range(min(len(passage.text), len(text) - shortest + 1))
            assert not any(text[start : start + shortest] in learnt_from for start in starts)
        text = text[len(passage.text) :]


async def test_a_copy_never_cuts_a_character_of_several_tokens():
    tokeniser = BPETokeniser.train([learnt_from := "hyvää yötä, kissa:🐈 nukkuu. "], 270)
    passages = await TrainingText(tokeniser.encode(learnt_from), tokeniser).mark("hyvää yötä, kissa:🐕", 8)
    assert [(one.text, bool(one.source)) for one in passages] == [("hyvää yötä, kissa:", True), ("🐕", False)]
