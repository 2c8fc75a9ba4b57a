"""The folder of files that people bring, each with its right result in expected.json."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bench.paths import ROOT
from chalklm.cli import main

IN_THE_PAGE = """
from chalklm.commands import data
from chalklm.data.documents import document_to_json
from chalklm.errors import ChalkError

async def outcome(name):
    await data.load(session, [data.File(name, open(name, "rb").read())])
    try:
        await data.encoded_for(session, "char", 0)
        refusal = None
    except ChalkError as error:
        refusal = str(error)
    return list(map(document_to_json, session.dataset.documents)), refusal

{name: await outcome(name) for name in argument}
"""


@pytest.fixture(scope="module")
def cases(shared):
    """By path. The folders among them are models."""
    listed = json.loads((shared / "files" / "expected.json").read_bytes())
    found = {shared / "files" / name: case for name, case in listed.items() if not case["kind"].startswith("model")}
    assert len(found) >= 24
    return found


def check(name, case, documents, refusal):
    assert bool(refusal and "has an answer" in refusal) == case.get("refused", False), name
    assert documents == case.get("documents", documents), name
    turns = [turn for document in documents for turn in document.get("messages", [{"content": document.get("text")}])]
    text, at = " ".join(" ".join(turn["content"] for turn in turns).split()), 0
    for part in case.get("contains", []):
        assert (at := text.find(part, at)) >= 0, (name, part)
    assert not [part for part in case.get("lacks", []) if part in text], name
    if "roles" in case:
        assert all([turn["role"] for turn in each["messages"]] == case["roles"] for each in documents), name


def test_on_the_command_line(cases, capsys, tmp_path):
    def fine_tuning(path):
        options = "--backend=numpy", "--steps=1", "--out", tmp_path / "m.zip"
        command = [sys.executable, "-m", "chalklm", "finetune", ROOT / "tests/released/0.1/bpe.zip", path, *options]
        ended = subprocess.run(command, capture_output=True, text=True)
        return ended.stderr if ended.returncode else None

    with ThreadPoolExecutor(1) as thread:  # Playwright holds the main thread's event loop
        for path, case in cases.items():
            assert not thread.submit(main, ["data", str(path)]).exception().code, path.name
            documents = list(map(json.loads, capsys.readouterr().out.splitlines()))
            check(path.name, case, documents, fine_tuning(path) if case.keys() & {"refused", "roles"} else None)


def test_in_chromium(cases, harness):
    files = {path.name: path.read_bytes() for path in cases}
    found = harness.run(IN_THE_PAGE, files, list(files))
    for path, case in cases.items():
        check(path.name, case, *found[path.name])


def test_models_give_their_ids_and_logits(shared, capsys):
    listed = json.loads((shared / "files" / "expected.json").read_bytes())
    models = {name: case for name, case in listed.items() if case["kind"].startswith("model")}
    assert len(models) >= 5
    with ThreadPoolExecutor(1) as thread:
        for name, case in models.items():
            command = ["inspect", str(shared / "files" / name), "--text", case["text"], "--json", "--backend=numpy"]
            assert not thread.submit(main, command).exception().code, name
            found = json.loads(capsys.readouterr().out)
            assert found["ids"] == case["ids"], name
            np.testing.assert_allclose(found["logits"], case["logits"], rtol=0, atol=1e-4, err_msg=name)
