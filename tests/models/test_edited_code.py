"""Edited model files: the examples, mistakes, and checkpoints that hold code."""

import asyncio
import io
import zipfile
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from fastapi.testclient import TestClient

import chalklm
from chalklm.cli import main
from chalklm.commands import code, inside, learnt, library, train
from chalklm.commands.model import Choices
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.files.checkpoint import read_checkpoint, write_checkpoint
from chalklm.generation import Generator, Sampling
from chalklm.inspection.review import PEEKS
from chalklm.models import GPTConfig, make_model
from chalklm.models import code as model_code
from chalklm.server.app import create_app
from chalklm.server.settings import Settings
from chalklm.training.tuning import Request, Tuning
from tests.small import TEXT, assert_same, drawn, reading

pytestmark = pytest.mark.anyio

ORIGINAL = model_code.original_source()
NAMES = [
    "no_attention",
    "no_positions",
    "gated_mlp",
    "sliding_window",
    "bigram",
    "own_optimiser",
    "experts",
    "batch_norm",
]
EXAMPLES = {name: (files("chalklm.examples") / f"{name}.py").read_text(encoding="utf-8") for name in NAMES}
SIZES = {"width": 16, "context": 12, "layers": 1, "batch": 4, "steps": 40, "validate_every": 0}
CHOICES = Choices("tiny", changes=SIZES)
MIX = "        x = x + self.attention(self.attention_norm(x))\n"
THINK = "        return x + self.mlp(self.mlp_norm(x))\n"


def edited(old, new):
    assert ORIGINAL.count(old) == 1
    return ORIGINAL.replace(old, new)


def before_the_mlp(*lines):
    return edited(THINK, "".join(f"        {line}\n" for line in lines) + THINK)


def line_of(source, text):
    return source[: source.index(text)].count("\n") + 1


@pytest.fixture
async def session():
    return await reading()


async def trained(session, source, until=None):
    await train.start(session, replace(CHOICES, code=source), until, samples=False)
    return session.run


async def reviewed(session, source):
    return await code.review(session, replace(CHOICES, code=source))


async def noisy(session, source):
    """A generator for a model in which every weight matters."""
    model = make_model(GPTConfig(20, context=12, layers=1, heads=2, width=12), source)
    noise = np.random.default_rng(0)
    model.write_weights({name: noise.normal(0, 0.5, weight.shape) for name, weight in model.parameters().items()})
    return Generator(model, await session.backend())


async def test_the_original_file_is_the_original_model(session):
    weights = [await (await trained(session, source, 5)).model.read_weights() for source in (None, ORIGINAL)]
    assert_same(*weights)


@pytest.mark.parametrize("name", NAMES)
async def test_an_example_learns_is_seen_inside_and_resumes_from_its_checkpoint(session, name):
    review = await reviewed(session, EXAMPLES[name])
    assert not review.remarks
    change = {"no_attention": -4 * 16 * 16, "gated_mlp": 4 * 16 * 16, "experts": 3 * 8 * 16 * 16 + 64}.get(name, 0)
    held = await trained(session, EXAMPLES[name], 30)
    expected = held.model.config.vocab_size**2 if name == "bigram" else review.original_parameters + change
    assert review.parameters == expected == (await inside.architecture(session)).parameters
    assert await inside.follow(session, held.tokeniser.encode("the cat").tolist())
    assert await learnt.step(session)
    saved, other = await library.save(session), await reading()
    await library.open_bytes(other, "m.zip", saved, run_code=True)
    for each in (session, other):
        await train.resume(each, samples=False)
    assert_same(await held.model.read_weights(), await other.run.model.read_weights())
    losses = held.history.losses
    assert np.mean(losses[-4:]) < 0.8 * losses[0]


@pytest.mark.parametrize(
    ("name", "reach"), [("bigram", 1), ("no_attention", 1), ("sliding_window", 8), ("gated_mlp", 12)]
)
async def test_an_example_looks_as_far_back_as_it_says(session, name, reach):
    generator, ids = await noisy(session, EXAMPLES[name]), np.arange(12)
    last = (await generator.logits(ids))[-1]
    heard = [not np.array_equal((await generator.logits(np.where(ids == n, 19, ids)))[-1], last) for n in ids]
    assert heard == [False] * (12 - reach) + [True] * reach


@pytest.mark.parametrize(
    ("source", "same"), [(EXAMPLES["no_positions"], True), (ORIGINAL, False)], ids=["none", "rope"]
)
async def test_without_positions_the_order_of_earlier_tokens_is_lost(session, source, same):
    generator = await noisy(session, source)
    first, second = [(await generator.logits(ids))[-1] for ids in ([1, 2, 3, 4], [3, 1, 2, 4])]
    assert np.allclose(first, second, atol=1e-5) == same


async def test_the_files_optimiser_takes_the_step(session):
    held = await trained(session, EXAMPLES["own_optimiser"], 1)
    start = await make_model(held.model.config).initialise(0).read_weights()
    moved = np.abs((await held.model.read_weights())["head"] - start["head"])
    np.testing.assert_allclose(moved, 0.1 * held.settings.learning_rate, rtol=1e-4)


MIXERS = {
    "shift": "x = x + concat([0 * x[:, :1], x[:, :-1]], 1)",
    "running mean": "x = x + (arange(12)[:, None] >= arange(12)) / (arange(12)[:, None] + 1) @ x",
    "transposed": "x = x + (x.T @ (arange(12)[:, None] <= arange(12))).T",
    "first token": "x = x * x[:, :1]",
    "fading": "x = stack([sum(x[:, s] / 2 ** (t - s) for s in range(t + 1)) for t in range(12)]).transpose(0, 1)",
    "by position alone": "x = x * (1 + arange(12)[:, None] / 4)",
}


@pytest.mark.parametrize("name", [*MIXERS, "sliding_window", "bigram"])
async def test_a_model_that_mixes_positions_its_own_way_writes_what_its_whole_window_scores(session, name):
    source = EXAMPLES.get(name) or before_the_mlp("from chalklm.ops import arange, concat, stack", MIXERS[name])
    generator, ids = await noisy(session, source), [3, 7]
    for _ in range(10):
        scores = (await generator.logits(ids))[-1]
        (logs,) = await generator.next_log_probabilities(ids, [[]], asker=generator)
        np.testing.assert_allclose(logs - logs.max(), scores - scores.max(), atol=1e-4)
        ids.append(int(scores.argmax()))
    assert await drawn(generator, ids[:2], Sampling(10, temperature=0)) == ids[2:]
    assert generator.cached == (name in ("by position alone", "bigram"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("x = x + x[..., :5]", "Here x is 4 texts × 12 positions × 16 numbers (the width)."),
        ("x = x @ self.mlp.down.weight", "Shapes (4, 12, 16) and (64, 16) cannot be multiplied"),
        ("x = x if x.sum() > 0 else -x", "Use where(condition, a, b)"),
        ("x = sigmoid(x)", "from chalklm.ops import sigmoid"),
        ("x = = 1", "Python cannot read this line"),
        ("import abacus", "no library called abacus"),
        ("import numpy; x = numpy.exp(x)", "NumPy cannot work on a tensor"),
        ("x = self.mpl(x)", "no attribute 'mpl'"),
        ("x = x.masked_fill(x < 0, 0)", "A tensor has no masked_fill. Use where(mask, value, x)"),
        ("x = x.softmax(-1)", "Use softmax(x) from chalklm.ops"),
        ("x = rms_norm(x, dim=-1)", "It is rms_norm(x, epsilon="),
        ("x = self.forward(x)", "calls itself without end"),
        ("raise SystemExit(3)", "SystemExit"),
        ("while True: x = x", "Make sure that it ends"),
    ],
)
async def test_a_mistake_is_told_at_its_line_and_the_model_in_hand_stays(session, monkeypatch, line, words):
    monkeypatch.setattr(model_code, "LOOP_SECONDS", 0.05)
    held, source = await trained(session, None, 1), edited(MIX, f"        {line}\n")
    review = await reviewed(session, source)
    (remark,) = review.remarks
    assert (remark.severity, remark.line, review.parameters) == ("error", line_of(source, line), None)
    assert words in remark.text and "\n" not in remark.text
    with pytest.raises(ChalkError, match=f"model.py, line {remark.line}: "):
        await trained(session, source)
    assert session.run is held


@pytest.mark.parametrize(
    ("line", "peeks"),
    [
        (MIXERS["running mean"], False),
        ("x = x + random(x.shape)", False),
        (MIXERS["running mean"].replace(">=", "<="), True),
        ("x = x + self.mlp(x.T.reshape(*x.shape))", True),  # behind a matrix that starts at zero
    ],
)
async def test_a_model_that_can_see_later_tokens_is_warned_of(session, line, peeks):
    review = await reviewed(session, before_the_mlp("from chalklm.ops import arange, random", line))
    assert [remark.text for remark in review.remarks] == [PEEKS] * peeks


async def test_a_wrong_size_is_traced_to_the_module_that_has_it(session):
    source = edited("self.up = Linear(config, config.width,", "self.up = Linear(config, 7,")
    (remark,) = (await reviewed(session, source)).remarks
    assert remark.line == line_of(source, "y = x @ self.weight") and line_of(source, "self.up(x)") in remark.related
    assert "self.weight is 7 × 64 (4 times the width). This happened in blocks.0.mlp.up." in remark.text


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("", "There is no model here"),
        (edited("        super().__init__(config)\n", ""), "must call super().__init__"),
        (edited("@ head.T", ""), "gives 16 logits at each position"),
        (edited("@ head.T", "[0] @ head.T"), "must return a tensor of shape (4, 12, "),
        (EXAMPLES["own_optimiser"].replace("gradients[name]", "gradients[0]"), "KeyError"),
        (edited(MIX, ""), "never used: blocks.0.attention.qkv.weight"),
        (before_the_mlp("x = x + Parameter(16)"), "shape (16,) belongs to no module"),
        ("#" * 2**21, "at most 1.05 MB"),
    ],
    ids=range(8),
)
async def test_a_fault_of_the_whole_file_is_named(session, source, words):
    (remark,) = (await reviewed(session, source)).remarks
    assert words in remark.text


@pytest.mark.parametrize(
    ("imports", "draw", "warned"),
    [
        ("import random", "random.random()", True),
        ("from random import gauss as g", "g(0, 1)", True),
        ("import numpy as np", "float(np.random.default_rng().normal())", True),
        ("from chalklm.ops import random", "random(x.shape)", False),
    ],
)
async def test_pythons_own_randomness_draws_a_warning(session, imports, draw, warned):
    source = before_the_mlp(imports, f"x = x * {draw}", "print(x.shape)")
    review = await reviewed(session, source)
    assert [(r.severity, r.line) for r in review.remarks] == [("warning", line_of(source, "x = x * " + draw))] * warned
    assert review.parameters and review.printed == "(4, 12, 16)\n"


@pytest.mark.parametrize("accumulate", [1, 2])
async def test_a_model_with_random_numbers_validates_and_writes(session, accumulate):
    source = before_the_mlp("from chalklm.ops import random", "x = x + 0.1 * random(x.shape)")
    changes = SIZES | {"steps": 2, "validate_every": 1, "accumulate": accumulate}
    await train.start(session, Choices("tiny", changes=changes, code=source))
    assert len(session.run.history.validation) == 2
    assert len(session.run.samples[-1].text) > 10


async def test_fine_tuning_keeps_the_code(session):
    await trained(session, EXAMPLES["gated_mlp"], 2)
    await train.finetune(session, Request(Tuning(), "refuse", {"steps": 2}), samples=False)
    saved = read_checkpoint(io.BytesIO(await library.save(session)), "m.zip")
    assert saved.adapters and saved.code == EXAMPLES["gated_mlp"] and not saved.extras


@pytest.fixture
def marking(tmp_path):
    """A checkpoint whose code leaves a mark when it runs."""
    (tmp_path / "rhyme.txt").write_text(TEXT)
    (tmp_path / "mine.py").write_text(EXAMPLES["bigram"], encoding="utf-8")
    path, mark = tmp_path / "m.zip", tmp_path / "mark"
    options = ["--code", tmp_path / "mine.py", "--preset", "tiny", "--steps", 2, "--backend", "numpy", "--out", path]
    assert not chalk("train", tmp_path / "rhyme.txt", *options)
    saved = read_checkpoint(io.BytesIO(path.read_bytes()), "m.zip")
    with path.open("wb") as stream:
        write_checkpoint(stream, replace(saved, code=f"{saved.code}\nopen({str(mark)!r}, 'w').close()"))
    return path, mark


def chalk(*arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(argument) for argument in arguments])
    return ending.value.code


def test_the_command_line_runs_a_files_code_only_with_the_flag(marking, tmp_path):
    path, mark = marking
    text, out = tmp_path / "rhyme.txt", tmp_path / "out"
    for arguments in (
        ["generate", path],
        ["inspect", path],
        ["adapters", path],
        ["export", path, out, "--format", "genai"],
        ["finetune", path, text, "--out", out],
        ["train", text, "--resume", path, "--out", out],
    ):
        refusal = chalk(*arguments)
        assert "no sandbox" in refusal and "--run-code" in refusal
    with pytest.raises(ChalkError, match="run_code=True"):
        chalklm.load(path, backend="numpy")
    assert not mark.exists()
    assert not chalk("generate", path, "--run-code", "--max-tokens", 3, "--backend", "numpy")
    assert mark.exists()


def test_the_server_keeps_a_files_code_and_never_runs_it(marking, tmp_path):
    path, mark = marking
    (tmp_path / "policy.txt").touch()  # all that this needs of a built page
    with TestClient(create_app(Settings(data_dir=tmp_path / "data", site=tmp_path)), "http://localhost") as client:
        stored = client.post("/api/checkpoints", files={"file": path.read_bytes()}).json()
        assert client.get(f"/api/checkpoints/{stored['id']}/file").content == path.read_bytes()
    assert not mark.exists()


def test_opening_a_file_gives_its_code_back_unrun(marking):
    (path, mark), session = marking, Session()
    answer = asyncio.run(library.open(session, [library.Files("m.zip", {"m.zip": io.BytesIO(path.read_bytes())})]))
    assert answer.code == zipfile.ZipFile(path).read("model.py").decode()
    assert session.run is None and not mark.exists()
