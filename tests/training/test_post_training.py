"""DPO and reinforcement learning, through the commands, scripts and command line that users have."""

import io
import json
import math
import sys
import zipfile

import numpy as np
import pytest

import chalklm
from chalklm import ChalkError
from chalklm.cli import main
from chalklm.commands import data, learnt, library, picking, train, workspace
from chalklm.commands.conversations import Message
from chalklm.commands.model import Choices, describe
from chalklm.models.code import NeedsConsentError, original_source
from chalklm.training.reference import KEPT, reference_of
from chalklm.training.reward import Reward
from chalklm.training.tuning import Request, Tuning
from tests.small import TEXT, assert_same, reading

pytestmark = pytest.mark.anyio

SHAPE = {"layers": 1, "width": 16, "context": 16, "batch": 8, "steps": 60}
QUESTIONS = ["the ", "the dog saw the "]
PAIRS = [
    {"prompt": "the ", "chosen": "dog", "rejected": "cat"},
    {"prompt": "saw the ", "chosen": "ox", "rejected": "hen"},
]
DOGS = 'def reward(question, answer):\n    return answer.startswith("dog")\n'
WRITTEN = {
    "dpo": [
        [Message("user", pair["prompt"]), Message("assistant", pair[side])]
        for pair in PAIRS
        for side in ("chosen", "rejected")
    ],
    "reinforce": [[Message("user", question)] for question in QUESTIONS],
}
METHODS = pytest.mark.parametrize("method", WRITTEN)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    path = tmp_path_factory.mktemp("base") / "base.zip"
    chalklm.train(text=TEXT, preset="tiny", backend="numpy", **SHAPE).save(path)
    return path


async def holding(content):
    session = await reading()
    await library.open_bytes(session, "model.zip", content, run_code=True)
    return session


def request_for(method, mode="lora", loop=None, reward=DOGS, **changes):
    changes = {"steps": 6, "batch": 2, "group": 4, "answer_tokens": 4, "learning_rate": 0.02} | changes
    return Request(Tuning(mode), "refuse", changes, loop, method, reward if method == "reinforce" else None)


async def tune(session, method, until=None, **options):
    await train.finetune(session, request_for(method, **options), WRITTEN[method], until, samples=False)


async def outcome(run):
    adapter = await run.adapter.read_weights() if run.adapter else {}
    curves = {name: np.array(curve) for name, curve in run.history.figures.items()}
    return await run.model.read_weights() | adapter | curves


def chance_of(model, letter):
    logits = model.logits("the ")
    return np.exp(logits[model.tokeniser.encode(letter)[0]]) / np.exp(logits).sum()


def test_preferences_make_the_chosen_answer_likelier(base):
    model = chalklm.load(base, backend="numpy")
    before = chance_of(model, "d") / chance_of(model, "c")
    model.finetune(text=PAIRS, method="dpo", steps=20, learning_rate=0.01)
    assert model.history.losses[0] == pytest.approx(math.log(2))
    assert model.history.losses[-1] < 0.4
    assert chance_of(model, "d") / chance_of(model, "c") > 5 * before


def test_a_reward_makes_its_answers_likelier_and_the_penalty_holds_the_model_back(base):
    found, small = {}, {"answer_tokens": 2, "batch": 2, "learning_rate": 0.02}
    for beta in (0, 10):
        model = chalklm.load(base, backend="numpy")
        model.finetune(text=["the "], reward=lambda _, answer: answer[0] == "d", steps=25, beta=beta, **small)
        assert model.history.figures["divergence"][0][1] == 0
        found[beta] = chance_of(model, "d"), model.history.figures["divergence"][-1][1]
    assert found[0][0] > 0.8 > found[10][0]
    assert found[0][1] > 5 * found[10][1]


@METHODS
@pytest.mark.parametrize("mode", ["lora", "full"])
async def test_a_run_that_is_saved_and_opened_goes_on_bit_for_bit(base, method, mode):
    whole, stopped = await holding(base.read_bytes()), await holding(base.read_bytes())
    await tune(whole, method, mode=mode)
    await tune(stopped, method, until=2, mode=mode)
    await train.resume(stopped, until=3)
    again = await holding(await library.save(stopped))
    await workspace.give_text(again, conversations=WRITTEN[method])
    await train.resume(again)
    assert again.run.step == 6
    assert_same(await outcome(again.run), await outcome(whole.run))
    assert again.run.samples[-1].text.startswith("› ")


@METHODS
async def test_after_the_first_step_nothing_is_compiled_and_nothing_blocks(base, method, monkeypatch):
    session = await holding(base.read_bytes())
    await tune(session, method, until=1, batch=1)  # so the questions' lengths differ from step to step
    monkeypatch.setattr(await session.backend(), "compile", lambda *_: pytest.fail("A plan was compiled."))
    monkeypatch.setattr("chalklm.ops.stream.block_on", lambda _: pytest.fail("Some browsers cannot wait like this."))
    await train.resume(session, samples=False)
    assert session.run.step == 6


async def test_the_reference_is_the_model_as_the_run_found_it_and_a_new_adapter_needs_no_copy(base):
    session, ids = await holding(base.read_bytes()), np.array([[10, 11, 12, 13]])
    for method, mode, copied in (("dpo", "lora", 0), ("reinforce", "lora", 1), ("dpo", "last-layer", 1)):
        if mode != "lora":
            session.run.model.adapters.detach()
        before = session.run.model(ids).numpy()
        await tune(session, method, mode=mode)
        run = session.run
        trained = [name.removesuffix("/mean") for name in run.kept if name.endswith("/mean")]
        assert {name for name in run.kept if name.startswith(KEPT)} == {KEPT + name for name in trained * copied}
        np.testing.assert_array_equal(reference_of(run)(ids).numpy(), before)
        assert np.abs(run.model(ids).numpy() - before).max() > 0.01


@pytest.mark.parametrize("method", ["supervised", *WRITTEN])
async def test_the_edited_loop_is_the_one_that_runs_and_its_mistakes_have_lines(base, method):
    session, source = await holding(base.read_bytes()), original_source(method)
    written, lines = WRITTEN.get(method, WRITTEN["dpo"]), source.split("\n")
    await train.finetune(session, request_for(method, loop=source + '        yield {"loss": 7.0}\n'), written)
    assert list(session.run.history.losses[1::2]) == [7] * 3
    with pytest.raises(NeedsConsentError, match="holds its own Python"):
        await library.open_bytes(await reading(), "model.zip", await library.save(session))
    line = next(n for n, text in enumerate(lines, 1) if "optimiser.step(" in text)
    with pytest.raises(ChalkError, match=f"{method}.py, line {line}: .*'stap'"):
        await train.finetune(session, request_for(method, loop=source.replace(".step(", ".stap(")), written)
    await train.finetune(session, request_for("supervised"), WRITTEN["dpo"])
    assert ((await describe(session)).tuning.loop is not None) == (method == "supervised")


async def test_a_loop_awaits_answers_alone(base):
    loop = original_source("reinforce").replace("answers = await", "await __import__('asyncio').sleep(0); _ = await")
    with pytest.raises(ChalkError, match=r"reinforce.py, line \d+: A loop can await nothing but"):
        await tune(await holding(base.read_bytes()), "reinforce", loop=loop)


async def test_a_reward_in_a_checkpoint_is_shown_and_does_not_run_unasked(base):
    await tune(session := await holding(base.read_bytes()), "reinforce")
    content = await library.save(session)
    assert zipfile.ZipFile(io.BytesIO(content)).read("reward.py").decode() == DOGS
    unasked = await library.open(await reading(), [library.Files("m", {"m.zip": io.BytesIO(content)})])
    assert unasked.code == f"# ---- reward.py ----\n{DOGS}"


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("return 1 / 0", 5, "ZeroDivisionError.* The question was 'the .*', and the answer was"),
        ("return 'good'", 5, "The reward gave 'good'. Return an ordinary number"),
        ("return [1.0]", 5, "Return an ordinary number"),
        ("return", 5, "The reward gave None.*ends in return"),
        ("return float('nan')", 5, "The reward gave nan"),
        ("return 10**400", 5, "Return an ordinary number"),
        ("while True: pass", 5, "still going after"),
        ("return sum(1 for _ in iter(int, 1))", 5, "still going after"),
        ("exit()", 5, "would end all of Python"),
    ],
)
async def test_a_reward_that_fails_is_told_at_its_line_and_nothing_is_lost(base, monkeypatch, body, line, cause):
    monkeypatch.setattr("chalklm.training.reward.MOST_SECONDS", 1.5 if "going" in cause else 60)
    reward = "calls = []\n" + DOGS.replace(":\n", f":\n    calls.append(1)\n    if len(calls) > 27:\n        {body}\n")
    session, sound, tracer = await holding(base.read_bytes()), await holding(base.read_bytes()), sys.gettrace()
    with pytest.raises(ChalkError, match=f"reward.py, line {line}: .*{cause}"):
        await tune(session, "reinforce", reward=reward)
    assert (session.run.step, sys.gettrace()) == (3, tracer)
    await train.resume(session, samples=False)  # its count of calls begins again
    await tune(sound, "reinforce")
    assert_same(await outcome(session.run), await outcome(sound.run))


@pytest.mark.parametrize(
    ("reward", "cause"),
    [
        ("def score(question, answer): ...", "no function called reward"),
        ("def reward(answer):\n    return 1", "line 1: A reward takes the question and the answer"),
        ("def reward(question, answer, expected):\n    return 1", "line 1: This reward needs the expected answer"),
        ("def reward(question, answer)\n", "line 1: Python cannot read"),
        (None, "needs a reward"),
    ],
)
async def test_a_reward_that_cannot_start_leaves_the_model_in_hand(base, reward, cause):
    before = (session := await holding(base.read_bytes())).run
    with pytest.raises(ChalkError, match=cause):
        await tune(session, "reinforce", reward=reward)
    assert session.run is before


def test_the_expected_answer_goes_only_to_a_reward_that_asks_for_it():
    for function, wanted in (
        (lambda question, answer, right: len(right), 3),
        (lambda question, answer, expected="": len(expected), 3),
        (lambda question, answer, weight=0.5: weight, 0.5),
    ):
        (reward := Reward(function)).load()
        assert reward("the ", "cat", "dog") == wanted


def test_a_scripts_function_is_blamed_at_its_line_and_given_again_after_loading(base, tmp_path):
    def reward(question, answer, expected):
        return len(answer) / len(expected.strip("!"))

    model, rows = chalklm.load(base, backend="numpy"), [{"question": "the ", "answer": "dog"}]
    with pytest.raises(ChalkError, match=f"test_post_training.py, line {reward.__code__.co_firstlineno + 1}: Zero"):
        model.finetune(text=[{"question": "the ", "answer": "!"}], reward=reward, unknown="grow")
    model.finetune(text=rows, reward=reward, steps=2)
    model.save(tmp_path / "tuned.zip")
    again = chalklm.load(tmp_path / "tuned.zip", backend="numpy")
    with pytest.raises(ChalkError, match="Give it to train_on as reward="):
        again.train_on(2, text=rows)
    again.train_on(2, text=rows, reward=reward)
    model.train_on(2)
    assert again.history.figures == model.history.figures


async def test_what_a_method_cannot_do_is_refused(base):
    session = await holding(base.read_bytes())
    for request, written, cause in (
        (request_for("dpo"), None, "rhyme has no preferences"),
        (request_for("dpo"), [], "no picks yet"),
        (request_for("dpo"), WRITTEN["dpo"][1:], "DPO learns from pairs"),
        (request_for("dpo", keep_best=True), WRITTEN["dpo"], "hold nothing out"),
        (request_for("reinforce"), [[Message("user", " ")]], "no questions yet"),
        (request_for("reinforce", answer_tokens=16), None, "no room for a question"),
    ):
        with pytest.raises(ChalkError, match=cause):
            await train.finetune(session, request, written)
    await tune(session, "reinforce")
    for command in (train.statistics, learnt.step, learnt.take_step):
        with pytest.raises(ChalkError, match="learns from preferences or a reward"):
            await command(session)


async def test_the_two_answers_to_pick_from_differ(base):
    first, second = await picking.answers(await holding(base.read_bytes()), "the ")
    assert first != second


async def test_a_chat_model_is_scored_on_its_last_answer_alone_and_long_ones_are_cut():
    turns = [("user", "hi"), ("assistant", "ho"), ("user", "who?")]
    earlier = [{"role": role, "content": content} for role, content in turns]
    rows = [{"prompt": earlier, "chosen": "me", "rejected": rejected} for rejected in ("who", "h" * 40)]
    session = await reading()
    await data.load(session, [data.File("pairs.json", json.dumps(rows).encode())])
    await train.start(session, Choices("mini", changes={"steps": 1, "context": 24}), samples=False)
    await train.finetune(session, request_for("dpo", steps=1))
    (step,) = session.run.driver.stepper.plans.values()
    (_, targets, mask, _), label = step.traced.arrays, session.run.tokeniser.label
    counted = sorted("".join(map(label, targets[n, side][mask[n, side] > 0])) for n in range(2) for side in range(2))
    end = "<|assistant_end|><eos>"
    assert counted == ["h" * 13, f"me{end}", f"me{end}", f"who{end}"]


def test_the_command_line(base, tmp_path, capsys):
    out, common = tmp_path / "out.zip", ["--steps", "2", "--backend", "numpy", "--out", str(tmp_path / "out.zip")]
    (pairs := tmp_path / "pairs.csv").write_text("Prompt;Chosen;Rejected\nthe;dog;cat\nthe;ox;hen\n")
    (reward := tmp_path / "reward.py").write_text(DOGS)
    (questions := tmp_path / "questions.txt").write_text("the\n\nthe dog\n")
    for arguments, printed in (
        (["finetune", base, pairs, "--method", "dpo", *common], "chosen 0.0000  rejected 0.0000"),
        (["finetune", out, questions, "--reward", reward, *common], "divergence 0.0000"),
        (["train", questions, "--resume", out, "--run-code", *common[2:], "--steps", "3"], "step      3"),
    ):
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        assert not ending.value.code
        assert printed in capsys.readouterr().err
    assert len(chalklm.load(out, backend="numpy", run_code=True).history.figures["reward"]) == 3
