"""Edited copies of train.py."""

import io
import re
import zipfile
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

import chalklm
from bench.checks.trajectories import EXAMPLES
from chalklm import ChalkError
from chalklm.cli import main
from chalklm.commands import code, inside, learnt, library, scoring, talk, train
from chalklm.commands.model import Choices
from chalklm.generation import Sampling
from chalklm.models import code as model_code
from chalklm.training.tuning import Request
from tests.small import TEXT, assert_same, reading, reopened, small_model, small_run
from tests.small import train as finish

pytestmark = pytest.mark.anyio

ORIGINAL = model_code.original_source("loop")
CHOICES = Choices(
    "tiny", changes={"width": 16, "context": 12, "layers": 1, "batch": 4, "steps": 8, "validate_every": 4}
)
YIELD = 'yield {"loss": loss}'
STEP = "loss = step(inputs, targets, mask, schedule(i, settings))"


def example(name, folder="loops"):
    file = files("chalklm.examples") / folder / f"{name}.py"
    return file.read_text(encoding="utf-8") if file.is_file() else None


def edited(*pairs):
    source = ORIGINAL
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert source.count(old) == 1
        source = source.replace(old, new)
    return source


@pytest.fixture
async def session():
    return await reading()


async def trained(session, loop, until=None, code=None):
    await train.start(session, replace(CHOICES, loop=loop, code=code), until, samples=False)
    return session.run


async def weights_after(backend, loop, **settings):
    await finish(run := small_run(backend, loop=loop, **settings))
    return await run.model.read_weights()


async def test_the_file_is_short_and_is_the_loop_that_runs(backend):
    assert len(ORIGINAL.splitlines()) < 80
    assert_same(await weights_after(backend, ORIGINAL), await weights_after(backend, None))
    still = await weights_after(backend, edited("return settings.learning_rate * min(rising, falling)", "return 0"))
    assert_same(still, await small_model().read_weights())


@pytest.mark.parametrize("name", EXAMPLES)
async def test_an_example_is_checked_trained_in_micro_batches_looked_into_and_tuned(session, name):
    choices = replace(CHOICES, code=example(name, "."), loop=example(name))
    assert not (await code.review(session, choices)).remarks
    await train.start(session, replace(choices, changes=CHOICES.changes | {"accumulate": 2}), until=5)
    assert session.run.samples[-1].text and await learnt.step(session) and await train.statistics(session)
    await train.finetune(session, Request(changes={"steps": 3, "batch": 2}), samples=False)
    assert session.run.loop.source == choices.loop
    assert all(abs(x).max() > 0 for x in (await session.run.adapter.read_weights()).values())


@pytest.mark.parametrize(
    "changes",
    [
        ("    @jit  # traced once, then replayed on the device\n", ""),
        (YIELD, 'yield {"loss": float(loss)}'),
        (YIELD, "yield loss * 1"),
    ],
    ids=["no jit", "reading each loss", "a bare loss"],
)
async def test_other_ways_to_write_the_loop_take_the_same_steps_and_resume(backend, changes):
    run, plain = (small_run(backend, "default", loop=loop) for loop in (edited(*changes), None))
    await finish(run, 3)
    run = await reopened(run)
    last, wanted = [(await finish(each))[-1] for each in (run, plain)]
    measures = [last.learning_rate, last.gradient_norm]
    np.testing.assert_allclose(measures, [wanted.rate, wanted.gradient_norm] if changes[0] == YIELD else [np.nan] * 2)
    np.testing.assert_allclose(run.history.losses, plain.history.losses, atol=1e-5)
    assert len(run.driver.stepper.plans) == 1


async def test_figures_are_reported_of_their_own_step_and_are_saved(session):
    events, loop = [], edited(YIELD, 'yield {"loss": loss, "twice": 2 * loss, "i": i, "size": (model.head**2).sum()}')
    session.listeners.append(events.append)
    run = await trained(session, loop)
    figures = run.history.figures
    assert figures["i"] == [(n + 1, n) for n in range(8)]
    assert [value for _, value in figures["twice"]] == [2 * loss for loss in run.history.losses]
    assert figures["size"][-1][1] == pytest.approx((await run.model.head.read()).__pow__(2).sum(), rel=1e-5)
    assert len({value for _, value in figures["size"]}) == 8
    reports = [event for event in events if isinstance(event, train.Report)]
    assert [point for report in reports for point in report.figures["size"]] == figures["size"]
    assert (await reopened(run)).history.figures == figures


async def test_validation_statistics_and_the_step_view_use_the_files_loss(session):
    found = []
    for loop in None, edited("targets, smoothing)  #", "targets, smoothing) + 5  #"):
        run = await trained(session, loop, 4)
        score, statistics, step = await run.score(), await train.statistics(session), await learnt.step(session)
        found.append([run.history.loss, score.loss, statistics.loss, step.loss, step.loss_after, score.bits_per_byte])
    np.testing.assert_allclose(np.diff(found, axis=0)[0], [5, 5, 5, 5, 5, 0], atol=1e-4)


async def test_the_files_sampler_writes_and_is_what_look_inside_shows(session):
    run = await trained(
        session, edited("return softmax(logits / temperature)", "return (logits > -1e8) * (logits == logits.max())")
    )
    hot, greedy = [await talk.text(session, "the", Sampling(20, temperature, seed=1)) for temperature in (50, 0)]
    assert hot == greedy
    logits = (await inside.follow(session, run.tokeniser.encode("the").tolist())).forward.logits
    shown = await inside.distribution(session, logits, Sampling(1, 50, seed=1))
    assert (shown.kept, shown.drawn.label) == (1, hot[0])


async def test_a_loop_may_end_early(session):
    run = await trained(session, edited(YIELD, f"{YIELD}\n        if i == 2: return"))
    assert run.step == run.settings.steps == run.history.validation[-1][0] == 3


MISTAKES = [
    ("        return loss\n", "", "def step", "step ends without giving its result"),
    ("    return cross_entropy", "    cross_entropy", "def token_losses", "token_losses ends without"),
    ("    return settings.learning_rate *", "    settings.learning_rate *", "def schedule", "schedule ends without"),
    (YIELD, "pass", "def train", "train never yields"),
    (YIELD, "yield {'error': loss}", "yield {'error", 'must yield its "loss"'),
    (YIELD, "yield {'loss': model.head}", "yield {'loss'", "must be one number, not shape"),
    ("range(start, settings.steps)", "range(0)", "def train", "ended before it had yielded"),
    (STEP, "loss = input('loss?')", "input(", "nobody to answer"),
    (STEP, "exit()", "exit()", "would end all of Python"),
    (STEP, "import sys; sys.exit(1)", "sys.exit", "would end all of Python"),
    (STEP, "while True: step(inputs, targets, mask, 0.1)", "while True", "Make sure that it ends"),
    ("        return loss\n", "        while True: loss = loss + 1\n", "while True", "Make sure that it ends"),
    ("settings) * mask).mean()", "settings) * mask)", "gradients = grad", "Take its .mean()"),
    ("        return loss\n", "        return loss if loss > 1 else 0\n", "loss > 1", "Use where(condition"),
    ("targets, smoothing)  #", "targets, smoothing).mean()  #", "def token_losses", "one loss for each token"),
    ("softmax(logits / temperature)", "logits.max()", "def probabilities", "a number for each token"),
    ("def train(", "def trian(", "def token_losses", "Nothing calls this token_losses"),
]


@pytest.mark.parametrize(("old", "new", "where", "words"), MISTAKES, ids=[mistake[3] for mistake in MISTAKES])
async def test_a_mistake_is_told_at_its_line_and_the_model_in_hand_stays(session, monkeypatch, old, new, where, words):
    monkeypatch.setattr(model_code, "LOOP_SECONDS", 0.05)
    held, source = await trained(session, None, 1), edited(old, new)
    weights, line = await held.model.read_weights(), source[: source.index(where)].count("\n") + 1
    remark = (await code.review(session, replace(CHOICES, loop=source))).remarks[0]
    assert (remark.severity, remark.file, remark.line) == ("error", "loop", line) and words in remark.text
    with pytest.raises(ChalkError, match=f"train.py, line {line}: "):
        await train.start(session, replace(CHOICES, loop=source))
    assert session.run is held
    assert_same(await held.model.read_weights(), weights)


async def test_a_mistake_in_mid_run_keeps_the_steps_before_it(backend):
    run, plain = (
        small_run(backend, loop=loop) for loop in (edited(YIELD, 'yield {"loss": loss, "x": 1 / (6 - i)}'), None)
    )
    with pytest.raises(ChalkError, match=r"line \d+: ZeroDivisionError"):
        await finish(run)
    await finish(plain, 6)
    assert run.history.losses == plain.history.losses
    assert_same(await run.model.read_weights(), await plain.model.read_weights())


async def test_check_prints_the_first_steps_numbers(session):
    loop = edited("        return loss\n", "        print(f'{loss:.4f}', inputs[0, :2])\n        return loss\n")
    printed = (await code.review(session, replace(CHOICES, loop=loop))).printed
    run = await trained(session, None, 1)
    first, second = run.batches().batch(0)[0][0, :2]
    assert printed == f"{run.history.losses[0]:.4f} Tensor([{first}, {second}], shape=(2,), dtype=i32)\n"


async def test_a_checkpoints_loop_runs_only_with_consent(session, tmp_path):
    mark, path = tmp_path / "mark", tmp_path / "m.zip"
    await trained(session, loop := f"{ORIGINAL}\nopen({str(mark)!r}, 'w').close()", 2)
    path.write_bytes(content := await library.save(session))
    mark.unlink()
    assert zipfile.ZipFile(path).read("train.py").decode() == loop
    assert loop in (await library.open(session, [library.Files("m.zip", {"m.zip": io.BytesIO(content)})])).code
    assert loop in (await scoring.score(session, "m.zip", io.BytesIO(content))).code
    with pytest.raises(ChalkError, match="run_code=True"):
        chalklm.load(path, backend="numpy")
    assert not mark.exists()
    assert chalklm.load(path, backend="numpy", run_code=True).generate("the", max_tokens=3) and mark.exists()


def test_the_command_line_takes_a_loop_and_a_validation_file(tmp_path, capsys):
    for name, text in {"a.txt": TEXT, "b.txt": "the hen saw Zoe.\n" * 3, "loop.py": example("curriculum")}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    options = ["--preset", "mini", "--steps", 12, "--validation", tmp_path / "b.txt", "--backend", "numpy"]
    with pytest.raises(SystemExit) as ended:
        main(
            list(
                map(
                    str,
                    [
                        "train",
                        tmp_path / "a.txt",
                        "--loop",
                        tmp_path / "loop.py",
                        "--out",
                        tmp_path / "m.zip",
                        *options,
                    ],
                )
            )
        )
    assert not ended.value.code
    model = chalklm.load(tmp_path / "m.zip", backend="numpy", run_code=True)
    lines = re.findall(r"step +(\d+)  loss ([\d.]+)  validation [\d.]+  length 16", capsys.readouterr().err)
    assert [(int(step), float(loss)) for step, loss in lines] == [
        (n, pytest.approx(model.history.losses[:n].mean(), abs=1e-4)) for n in (10, 12)
    ]
    assert [length for _, length in model.history.figures["length"]] == [4] * 3 + [8] * 3 + [16] * 6
    assert "Z" in model.tokeniser.tokens
