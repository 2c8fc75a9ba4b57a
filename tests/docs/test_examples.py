"""Runs the manual's examples: a page's blocks in order, in a folder of sample files, with models and runs made small.

A block that cannot run here has the line `<!-- not run: REASON -->` above it. Its flags or syntax are still checked.
"""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import cache

import pytest

import chalklm
from chalklm.cli import main
from chalklm.training import PRESETS
from tests.docs.pages import ROOT, blocks, each_page
from tests.docs.surface import COMMANDS, flags_of
from tests.small import TEXT

BOOK = "Once upon a time, the whale saw the ship.\n" * 4 + TEXT
CHAT = [{"role": "user", "content": "Who are you?"}, {"role": "assistant", "content": "A small model."}]
SERVERS = [["python", "server.py"], ["python", "scripts/dev.py", "serve"]]


@pytest.fixture(scope="module", autouse=True)
def quick():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("chalklm.commands.device.NAMES", ("numpy",))
        patch.setattr("chalklm.devices.choosing.measure_speed", measure_nothing)
        patch.setattr("chalklm.devices.profiling.SECONDS", 0.01)
        patch.setattr("chalklm.files.fetching.download_model", lambda *_: pytest.fail("This needs the network."))
        for name, preset in PRESETS.items():
            patch.setitem(PRESETS, name, replace(preset, layers=2, heads=2, width=16, context=16, batch=2, steps=10))
        yield


async def measure_nothing(backend):
    return 1e9


@pytest.fixture(scope="module")
def samples(quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    (folder / "book.txt").write_text(BOOK)
    (folder / "stories.csv").write_text("id,text\n" + "".join(f'{n},"{BOOK[:41]}"\n' for n in range(20)))
    (folder / "chats.jsonl").write_text(json.dumps({"messages": CHAT}) + "\n")
    chalklm.train(folder / "book.txt").save(folder / "book.zip")
    return folder


def shortened(block):
    """With a tenth of the steps."""
    counts = r"(steps[= ]|--stop-at |train_on\()(\d+)"
    return block._replace(text=re.sub(counts, lambda found: f"{found[1]}{max(int(found[2]) // 10, 1)}", block.text))


def commands_in(block):
    lines = block.text.replace("\\\n", " ").splitlines()
    if block.language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    parts = (part for line in lines for part in line.split("&&"))
    return [words for part in parts if (words := shlex.split(part, comments=True))]


@cache
def bench_flags():
    return set(re.findall(r"--[\w-]+", (ROOT / "bench" / "options.py").read_text("utf-8"))) | {"--help"}


def check_flags(words):
    words = [re.sub(r"^python3$", "python", word) for word in words]
    while re.match(r"\w+=", words[0]) and len(words) > 1:
        del words[0]
    given = {word.partition("=")[0] for word in words if word.startswith("--")}
    if words[0] == "chalklm":
        assert given <= flags_of(COMMANDS[words[1]]), words
    elif any(words[: len(start)] == start for start in SERVERS):
        assert given <= flags_of(COMMANDS["serve"]), words
    elif words[:3] == ["python", "-m", "bench"]:
        assert given <= bench_flags(), words
    if words[0] == "python" and words[1].endswith(".py"):
        assert (ROOT / words[1]).exists(), words


def run_command(words):
    assert words[0] == "chalklm", f"Only chalklm can be run here. Mark the block with a reason: {words}"
    with pytest.raises(SystemExit) as ending:
        main(words[1:])
    assert not ending.value.code, words


def run_patched(found, folder):
    """For a page that changes the source: its Python runs against a copy with its patches applied."""
    for part in ("py", "shaders"):
        shutil.copytree(ROOT / "app" / part, folder / "app" / part, ignore=shutil.ignore_patterns("site"))
    patch, code = ("".join(block.text for block in found if block.language == kind) for kind in ("diff", "python"))
    outside_git = os.environ | {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=folder, env=outside_git, check=True)
    subprocess.run([sys.executable, "-c", code], cwd=folder / "app" / "py", check=True)


@each_page
def test_the_examples_run(page, samples, tmp_path, monkeypatch):
    found, names = blocks(page), {}
    if any(block.language == "diff" for block in found):
        return run_patched(found, tmp_path)
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "work"))
    for block in map(shortened, found):
        if block.language == "python" and block.excuse:
            compile(block.text, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        elif block.language == "python":
            exec(compile(block.text, page.name, "exec"), names)
        elif block.language in ("sh", "console"):
            for words in commands_in(block):
                (check_flags if block.excuse else run_command)(words)
        else:
            assert block.language not in ("", "bash", "shell", "py"), f"Say python, sh or text: {block.text}"
