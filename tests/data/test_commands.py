import asyncio
import json

import pytest

import chalklm
from chalklm.cli import main
from chalklm.commands import data, tokens, work
from chalklm.commands.session import Session
from chalklm.data.dataset import ReadOptions
from chalklm.data.tasks import make_task
from chalklm.errors import ChalkError
from tests.data.samples import ROWS, TEXTS, as_csv, every_format

SMALL = ["--backend=numpy", "--preset=tiny", "--set=layers=1", "--set=width=16", "--set=context=16"]


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main([*map(str, arguments)])
    return ended.value.code, *capsys.readouterr()


def test_data_prints_a_line_a_document(tmp_path, capsys):
    (tmp_path / "a.csv").write_bytes(("Stories\n" + as_csv(ROWS, ";")).encode("cp1252"))
    (tmp_path / "b.jsonl").write_text('{"prompt": "a\\u2028b", "completion": "\\ud83d"}')
    code, out, err = run(capsys, "data", tmp_path / "a.csv", tmp_path / "b.jsonl")
    chat = [{"role": "user", "content": "a\u2028b"}, {"role": "assistant", "content": "\ud83d"}]
    assert not code and list(map(json.loads, out.splitlines())) == [*({"text": t} for t in TEXTS), {"messages": chat}]
    assert "a.csv: csv, cp1252, column 'text', 4 documents" in err and "left out title rows" in err


def test_data_asks_for_a_column(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("english,french\ncat,chat\n")
    code, out, err = run(capsys, "data", tmp_path / "a.csv")
    assert "--column: 'english', 'french'" in code and not out + err
    assert run(capsys, "data", tmp_path / "a.csv", "--column", "French")[1] == '{"text": "chat"}\n'
    assert "b.txt cannot be read" in run(capsys, "data", tmp_path / "b.txt")[0]


def test_data_says_what_more_can_be_chosen(tmp_path, capsys):
    (chat := tmp_path / "a.txt").write_text("1/3/24, 9:01 - Al: Hi\n1/3/24, 9:02 - Bo: Yo\n1/3/24, 9:03 - Bo left")
    _, out, err = run(capsys, "data", chat)
    assert json.loads(out) == {"text": "Al: Hi\nBo: Yo"}
    assert all(part in err for part in ("--assistant: 'Al', 'Bo'", "such as 'Bo left'", "other people's messages"))
    assert [turn["content"] for turn in json.loads(run(capsys, "data", chat, "--assistant=Bo")[1])["messages"]] == [
        "Hi",
        "Yo",
    ]
    assert json.loads(run(capsys, "data", chat, "--plain")[1]) == {"text": chat.read_text()}
    (book := tmp_path / "b.txt").write_text("Header\n*** START OF THE PROJECT GUTENBERG EBOOK A ***\nOwls")
    assert "--cut-licence" in run(capsys, "data", book)[2]
    assert json.loads(run(capsys, "data", book, "--cut-licence")[1]) == {"text": "Owls\n"}


def test_a_model_remembers_that_it_has_learnt_from_a_chat(tmp_path, capsys):
    (chat := tmp_path / "a.txt").write_text("1/3/24, 9:01 - Al: Hi\n1/3/24, 9:02 - Bo: Yo\n" * 20)
    base, tuned, adapter, joined = "tests/released/0.1/bpe.zip", *(tmp_path / f"{name}.zip" for name in "abc")
    code, _, err = run(capsys, "finetune", base, chat, "--assistant=Bo", "--steps=1", "--backend=numpy", "--out", tuned)
    assert not code and "left out time stamps (40)" in err
    first, second = chalklm.load(tuned, backend="numpy"), chalklm.load(base, backend="numpy")
    first.adapters.save("tuned", adapter)
    second.adapters.load(adapter)
    second.save(joined)
    told = [
        run(capsys, "export", model, tmp_path / "out", "--format=transformers")[2] for model in (base, tuned, joined)
    ]
    assert ["other people's messages" in each for each in told] == [False, True, True]


def test_training_on_every_format_with_bpe(tmp_path, capsys):
    for name, content, _ in every_format():
        (tmp_path / name).write_bytes(content)
    files, out = list(tmp_path.iterdir()), tmp_path / "model.zip"
    code, _, err = run(capsys, "train", *files, "--tokeniser=bpe", "--steps=3", "--out", out, *SMALL)
    assert not code and "ran out of pairs" in err and all(file.name in err for file in files)
    assert len(chalklm.load(out, backend="numpy").logits("never seen: 🎭")) > 266


def test_a_task_score_rises_and_is_what_greedy_generation_gives(tmp_path, capsys):
    arguments = "train", "--task=sorting", "--steps=300", "--out", tmp_path / "model.zip", *SMALL
    code, _, err = run(capsys, *arguments, "--set=width=32", "--set=batch=32")
    right = [int(line.split()[5]) for line in err.splitlines() if "exactly right" in line]
    model = chalklm.load(tmp_path / "model.zip", backend="numpy")
    answered = [model.generate(q, temperature=0, max_tokens=8) == answer for q, answer in make_task("sorting").unseen]
    assert not code and right[0] < right[-1] == sum(answered)
    assert "needs a context of" in run(capsys, *arguments, "--set=context=8")[0]


@pytest.mark.anyio
async def test_a_refused_or_cancelled_text_keeps_the_one_before(monkeypatch):
    session, events = Session(), []
    await data.load(session, [data.File("a.txt", b"first")])
    with pytest.raises(ChalkError, match=r"b\.json, line 1"):
        await data.load(session, [data.File("a.txt", b"good"), data.File("b.json", b"{")])
    monkeypatch.setattr(work, "PAUSE_SECONDS", 0)
    session.listeners.append(events.append)
    long = [data.File("b.txt", b"a line\n" * 500_000)]
    jobs = [asyncio.create_task(job) for job in (data.load(session, long), data.encoded_for(session, "bpe", 300))]
    while not events:
        await asyncio.sleep(0)
    await work.cancel(session)
    await asyncio.wait(jobs)
    assert all(job.cancelled() for job in jobs)
    assert events[0].stage == "reading" and 0 < events[0].done < 1 and events[-1].stage is None
    assert session.dataset.documents == ["first"]
    assert (await data.load(session, long, ReadOptions(lines=True))).documents == 500_000


@pytest.mark.anyio
async def test_the_views_of_tokens():
    session = Session()
    await data.load(session, [data.File("a.txt", b"the cat the hat the")])

    async def labels(kind, text, merges=None):
        cut = await tokens.cut(session, kind, 300, text, merges)
        return [token.label if token.id else None for token in cut.tokens], cut.last_merge

    assert await labels("char", "☃a☃☃") == ([None, "a", None, None], None)
    assert (await labels("bpe", "theé", 0))[0] == ["t", "h", "e", "\\xc3", "\\xa9"]
    cut, merge = await labels("bpe", "the", 1)
    assert (cut, merge.left.label, merge.right.label, merge.seen) == (["t", "he"], "h", "e", 3)
    found = await tokens.vocabulary(session, "bpe", 300, "THE")
    assert [(entry.token.label, entry.count) for entry in found.entries] == [(" the", 2), ("the", 1)]
    summary = await tokens.summary(session, "char", 300)
    assert (summary.train_tokens, summary.validation_tokens, summary.by_document) == (17, 2, False)
