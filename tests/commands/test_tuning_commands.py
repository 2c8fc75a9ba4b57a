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
from chalklm.commands import adapters, conversations, data, device, library, talk, train
from chalklm.commands.conversations import Message
from chalklm.commands.model import Choices, estimate
from chalklm.commands.prompts import Prompt, ask
from chalklm.commands.session import Session
from chalklm.files.checkpoint import Checkpoint
from chalklm.generation import Sampling
from chalklm.training.optimiser import trainable_weights
from chalklm.training.tuning import Request, Tuning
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
    await library.open_file(session, folder / "base.zip")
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
    request = Request(Tuning(mode), unknown, {"steps": 6, "batch": 2, "dropout": 0.1})
    await train.finetune(session, request, WRITTEN, samples=False)
    whole = await Checkpoint.of(session.run)
    await train.undo(session)
    await train.finetune(session, request, WRITTEN, until=2, samples=False)
    await adapters.attach(session, None)
    await library.open_bytes(session, "half.zip", await library.save(session))
    await train.resume(session, conversations=WRITTEN, samples=False)
    resumed = await Checkpoint.of(session.run)
    assert_same(resumed.weights, whole.weights)
    assert_same(resumed.run.arrays, whole.run.arrays)
    for ours, theirs in zip(resumed.adapters, whole.adapters, strict=True):
        assert ours.entry == theirs.entry
        assert_same(ours.weights, theirs.weights)


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["lora", "full"])
async def test_before_stays_the_model_that_it_was(session, mode):
    async def written(before):
        return (await talk.write(session, Prompt("the", before=before), Sampling(30, seed=1))).text

    with pytest.raises(ChalkError, match="nothing to compare"):
        await written(True)
    original = await written(False)
    request = Request(Tuning(mode), "drop", {"steps": 20, "batch": 2})
    preview = await train.preview(session, request, WRITTEN)
    await train.finetune(session, request, WRITTEN)
    assert preview.unknown == list("?MWf")
    assert preview.trained == sum(
        weight.size for weight in trainable_weights(session.run.model, session.run.settings).values()
    )
    assert "› cat\n" in session.run.samples[-1].text
    if mode == "lora":
        await adapters.merge(session, "tuned")
    assert await written(True) == original != await written(False)
    await train.undo(session)
    assert await written(False) == original


@pytest.mark.anyio
async def test_cancelling_brings_back_the_earlier_model(session, folder):
    earlier, choices = session.run, Choices("tiny", changes=SMALL)
    await data.load_files(session, [folder / "text.txt"])
    planned = await estimate(session, choices)
    await train.start(session, choices, until=3, samples=False)
    assert (planned.layout, planned.memory) == (session.run.layout, session.run.driver.fit.memory)
    assert await train.cancel(session) and session.run is earlier
    await train.start(session, choices, samples=False)
    with pytest.raises(ChalkError, match="has not finished"):
        await train.cancel(session)


@pytest.mark.anyio
async def test_conversations_go_out_to_a_file_and_back(session):
    text = await conversations.save(session, [*WRITTEN, [Message("user", " ")]])
    assert await conversations.open(session, "saved.jsonl", text.encode()) == WRITTEN
    for written, words in ([], "no conversations"), ([WRITTEN[0], WRITTEN[1][:1]], "Conversation 2 has no answer"):
        with pytest.raises(ChalkError, match=words):
            await train.finetune(session, Request(), written)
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
    assert list(session.run.model.adapters) == ["one"]


@pytest.fixture(scope="module")
def pets(folder):
    """A plain-text model with an adapter that has more characters than it has room for, saved alone too."""
    model = load(folder / "base.zip")
    model.finetune(
        *CHATS,
        [{"role": "user", "content": "ox?"}, {"role": "assistant", "content": "MUJÄZ!"}],
        unknown="grow",
        adapter="pets",
        steps=150,
        batch=3,
    )
    model.adapters.save("pets", folder / "pets.zip")
    return model


def test_an_adapter_saved_alone_gives_the_original_the_same_answers(folder, pets):
    original = load(folder / "base.zip")
    assert len(original.weights()["head"]) < len(pets.weights()["head"])
    original.adapters.load(folder / "pets.zip")
    assert [original.chat(question, temperature=0) for question in ("cat?", "ox?")] == ["Miaow", "MUJÄZ!"]
    np.testing.assert_array_equal(original.logits("MUJ"), pets.logits("MUJ"))


def test_detaching_gives_the_model_back_as_it_was_also_from_a_file(folder, pets, tmp_path):
    pets.save(tmp_path / "tuned.zip")
    model, original = load(tmp_path / "tuned.zip"), load(folder / "base.zip")
    model.adapters.detach()
    assert model.tokeniser.tokens == original.tokeniser.tokens
    assert model.generate("the ", seed=1, temperature=3) == original.generate("the ", seed=1, temperature=3)
    model.adapters.attach("pets")
    assert model.chat("dog?", temperature=0) == "Woof"


def test_another_models_adapter_is_warned_of_or_refused(folder, pets):
    other = chalklm.train(text=TEXT, preset="tiny", backend="numpy", seed=5, **SMALL)
    with pytest.warns(UserWarning, match="trained on another model's weights"):
        other.adapters.load(folder / "pets.zip")
    other = chalklm.train(text=TEXT.upper(), preset="tiny", backend="numpy", **SMALL)
    with pytest.raises(ChalkError, match="made for another model, with other tokens"):
        other.adapters.load(folder / "pets.zip")
    assert not list(other.adapters)


def test_answers_that_were_taught_one_by_one_are_right_in_any_turn(pets):
    chat = []
    for question, answer in [*ANSWERS.items(), ("ox?", "MUJÄZ!"), ("cat?", "Miaow")]:
        chat.append({"role": "user", "content": question})
        assert pets.chat(chat, temperature=0) == answer
        chat.append({"role": "assistant", "content": answer})


@pytest.mark.anyio
async def test_a_model_that_learnt_longer_chats_sees_whole_earlier_turns_and_a_long_question_is_told_of(session):
    await train.finetune(
        session, Request(unknown="grow", changes={"steps": 1}), [WRITTEN[0] + WRITTEN[1]], samples=False
    )

    async def shown(*said):
        chat = [Message(("user", "assistant")[n % 2], text) for n, text in enumerate(said)]
        tokeniser, _, ids = await ask(session, Prompt(chat=chat))
        return tokeniser.decode(ids), (await talk.write(session, Prompt(chat=chat), Sampling(1))).unread

    assert await shown("the cat", "the dog", "a", "b", "c") == ("abc", 0)
    assert await shown("a", "b", "the cat saw the hen") == ("the cat saw the hen", 23 - 16)
    long = [Message("user", "the cat saw the hen"), Message("assistant", "no")]
    assert (await train.preview(session, Request(), [long, *WRITTEN])).long_questions == 1


@pytest.mark.anyio
async def test_a_file_that_learnt_from_written_chats_is_not_tried_against_the_chosen_text(session, folder, tmp_path):
    await train.finetune(session, Request(Tuning(), "grow", {"steps": 2, "batch": 2}), WRITTEN, samples=False)
    await train.statistics(session)
    await library.save_file(session, tmp_path / "tuned.zip")
    await library.open_file(session, tmp_path / "tuned.zip")
    await data.load_files(session, [folder / "text.txt"])
    with pytest.raises(ChalkError, match="came without its training text"):
        await train.statistics(session)
