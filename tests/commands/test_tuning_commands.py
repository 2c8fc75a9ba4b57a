"""Fine-tuning, adapters and chat, as scripts, the command line and the page reach them."""

import io
import json
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import chalklm
from chalklm import ChalkError
from chalklm.cli import main
from chalklm.commands import adapters, checkpoint, control, conversations, data, device, generate, talk, train, tune
from chalklm.commands.conversations import Message
from chalklm.commands.model import Choices
from chalklm.commands.prompts import Prompt
from chalklm.commands.session import Session
from chalklm.generation import Sampling
from chalklm.training import Tuning
from tests.small import TEXT, assert_same

SMALL = {"layers": 1, "width": 32, "context": 16, "batch": 4, "steps": 12}
ANSWERS = {"cat?": "Miaow", "dog?": "Woof"}
CHATS = [[{"role": "user", "content": q}, {"role": "assistant", "content": a}] for q, a in ANSWERS.items()]
WRITTEN = [[Message(**message) for message in chat] for chat in CHATS]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuning")
    (folder / "text.txt").write_text(TEXT)
    (folder / "chats.jsonl").write_text("".join(json.dumps({"messages": chat}) + "\n" for chat in CHATS))
    chalklm.train(folder / "text.txt", preset="tiny", backend="numpy", **SMALL).save(folder / "base.zip")
    return folder


@pytest.fixture
async def session(folder):
    session = Session()
    await device.open(session, "numpy")
    await checkpoint.open_file(session, folder / "base.zip")
    return session


def load(path):
    return chalklm.load(path, backend="numpy")


def command_line(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    assert not ended.value.code
    return capsys.readouterr()


def test_a_script_fine_tunes_and_carries_the_adapter_about(folder, tmp_path):
    model = load(folder / "base.zip")
    with pytest.raises(ChalkError, match=r"never seen 4 .*'\?' 'M' 'W' 'f'"):
        model.finetune(*CHATS)
    model.finetune(*CHATS, unknown="grow", adapter="pets", steps=120, batch=2)
    assert {question: model.chat(question, temperature=0) for question in ANSWERS} == ANSWERS
    model.save(tmp_path / "tuned.zip")
    model.adapters.save("pets", tmp_path / "pets.zip")
    with zipfile.ZipFile(tmp_path / "pets.zip") as alone:
        assert safetensors.numpy.load(alone.read("adapters.safetensors"))["0/head.B"].shape == (8, 32)

    again, attached = load(tmp_path / "tuned.zip"), model.logits("cat")
    np.testing.assert_array_equal(again.logits("cat"), attached)
    again.adapters.rename("pets", "old")
    again.adapters.detach()
    base = load(folder / "base.zip").logits("cat")
    np.testing.assert_allclose(again.logits("cat")[: len(base)], base, atol=1e-5)
    assert [again.adapters.load(tmp_path / "pets.zip") for _ in range(2)] == ["pets", "pets 2"]
    again.adapters.delete("old")
    again.adapters.merge("pets 2")
    assert (list(again.adapters), again.adapters.attached) == (["pets"], None)
    np.testing.assert_allclose(again.logits("cat"), attached, atol=1e-4)
    assert again.chat(CHATS[1][:1], top_k=1) == "Woof"

    with pytest.raises(ChalkError, match="made for another model"):
        load(folder / "base.zip").adapters.load(tmp_path / "pets.zip")
    with pytest.raises(ChalkError, match="not a ChalkLM adapter"):
        again.adapters.load(tmp_path / "tuned.zip")
    with pytest.raises(ChalkError, match="role"):
        again.chat([{"role": "robot", "content": "cat"}])


def test_a_script_trains_on_searches_and_embeds(folder):
    model, seen = load(folder / "base.zip"), []
    model.train_on(5, folder / "text.txt", rate=0.01, progress=seen.append)
    assert seen[-1].step == 17 and 0 < seen[-1].rate < 0.01 and seen[-1].bits_per_byte > 0
    assert model.statistics().weights.keys() == model.weights().keys()
    tokens, details = zip(*model.stream("the ", max_tokens=20, seed=4), strict=True)
    assert "".join(tokens) == model.generate("the ", max_tokens=20, seed=4)
    assert [detail.draw for detail in details] == Sampling(20, seed=4).draws()
    (best, first), (_, second) = model.beams("the ", beams=2, max_tokens=3)
    assert len(best) == 3 and 0 > first >= second
    assert model.embed(["the cat", "the dog", "the cat"]).shape == (3, 32)


def test_the_command_line(folder, tmp_path, capsys):
    tuned, merged, on_numpy = tmp_path / "tuned.zip", tmp_path / "merged.zip", ("--backend", "numpy")
    options = "--unknown", "grow", "--steps", 120, "--set", "batch=2", "--adapter", "pets", *on_numpy
    command_line(capsys, "finetune", folder / "base.zip", folder / "chats.jsonl", "--out", tuned, *options)
    assert command_line(capsys, "adapters", tuned).out.split("\t")[::3] == ["pets", "attached\n"]
    assert command_line(capsys, "adapters", tuned, "--merge", "pets", "--out", merged).out == ""
    for way in ("--temperature", 0), ("--beams", 3):
        assert command_line(capsys, "generate", merged, "--chat", "--prompt", "dog?", *way, *on_numpy).out == "Woof\n"


def test_the_command_line_keeps_the_best_weights(folder, tmp_path, capsys):
    settings = [part for name, x in (SMALL | {"validate_every": 3}).items() for part in ("--set", f"{name}={x}")]
    start = "train", folder / "text.txt", "--backend", "numpy", "--keep-best"
    command_line(capsys, *start, *settings, "--recipe", "v2", "--stop-at", 3, "--out", tmp_path / "early.zip")
    ruin = "--resume", tmp_path / "early.zip", "--set", "rate=5", "--out", tmp_path / "best.zip"
    assert "from step 3" in command_line(capsys, *start, *ruin).err
    assert_same(load(tmp_path / "best.zip").weights(), load(tmp_path / "early.zip").weights())


@pytest.mark.anyio
@pytest.mark.parametrize(("mode", "unknown"), [("lora", "grow"), ("last-layer", "drop")])
async def test_a_fine_tuning_resumes_from_its_file_bit_for_bit(session, mode, unknown):
    request = tune.Request(Tuning(mode), WRITTEN, unknown, {"steps": 6, "batch": 2, "dropout": 0.1})
    await tune.start(session, request, samples=False)
    whole = await session.held.to_checkpoint()
    await tune.undo(session)
    await tune.start(session, request, until=2, samples=False)
    await adapters.attach(session, None)
    await checkpoint.open(session, "half.zip", await checkpoint.save(session))
    await train.resume(session, conversations=WRITTEN, samples=False)
    resumed = await session.held.to_checkpoint()
    assert_same(resumed.weights, whole.weights)
    assert_same(resumed.run.state.arrays, whole.run.state.arrays)
    for ours, theirs in zip(resumed.adapters, whole.adapters, strict=True):
        assert ours.entry == theirs.entry
        assert_same(ours.weights, theirs.weights)


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["lora", "full"])
async def test_before_stays_the_model_that_it_was(session, mode):
    async def written(before):
        return (await generate.write(session, Prompt("the", before=before), Sampling(30, seed=1))).text

    with pytest.raises(ChalkError, match="nothing to compare"):
        await written(True)
    original = await written(False)
    request = tune.Request(Tuning(mode), WRITTEN, "drop", {"steps": 20, "batch": 2})
    preview = await tune.preview(session, request)
    await tune.start(session, request)
    assert preview.unknown == list("?MWf")
    assert preview.trained == sum(weight.size for weight in session.held.trainer.optimiser.parameters.values())
    assert "› cat\n" in session.held.samples[-1].text
    if mode == "lora":
        await adapters.merge(session, "tuned")
    assert await written(True) == original != await written(False)
    await tune.undo(session)
    assert await written(False) == original


@pytest.mark.anyio
async def test_cancelling_brings_back_the_earlier_model(session, folder):
    earlier, choices = session.held, Choices("tiny", changes=SMALL)
    await data.load_files(session, [folder / "text.txt"])
    estimate = await control.estimate(session, choices)
    await train.start(session, choices, until=3, samples=False)
    assert (estimate.layout, estimate.memory) == (session.held.trainer.fit.layout, session.held.trainer.fit.memory)
    assert await control.cancel(session) and session.held is earlier
    await train.start(session, choices, samples=False)
    with pytest.raises(ChalkError, match="has not finished"):
        await control.cancel(session)


@pytest.mark.anyio
async def test_conversations_go_out_to_a_file_and_back(session):
    text = await conversations.save(session, [*WRITTEN, [Message("user", " ")]])
    assert await conversations.open(session, "saved.jsonl", text.encode()) == WRITTEN
    for written, words in ([], "no conversations"), ([WRITTEN[0], WRITTEN[1][:1]], "Conversation 2 has no answer"):
        with pytest.raises(ChalkError, match=words):
            await tune.start(session, tune.Request(conversations=written))
    with pytest.raises(ChalkError, match="at least one character"):
        await talk.embed(session, ["cat", ""])


@pytest.mark.anyio
async def test_a_damaged_adapter_is_refused_and_changes_nothing(session):
    await adapters.create(session, Tuning(adapter="one"))
    content = await adapters.save(session, "one")

    def altered(member, old, new):
        stream = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(stream, "w") as copy:
            for name in source.namelist():
                copy.writestr(name, source.read(name).replace(old, new) if name == member else source.read(name))
        return stream.getvalue()

    for damaged, words in [
        (content[:-40], "cut short"),
        (altered("chalklm.json", b"1", b"2"), "newer"),
        (altered("adapters.json", b'"rank": 8', b'"rank": 800000000'), "another model"),
        (altered("adapters.json", b"16.0", b'"x"'), "damaged"),
    ]:
        with pytest.raises(ChalkError, match=words):
            await adapters.open(session, "one.zip", damaged)
    assert list(session.held.model.adapters) == ["one"]
