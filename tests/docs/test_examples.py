"""Runs the manual's examples: a page's blocks in order, in a folder of sample files, with models and runs made small.

What lies on another host has a local stand-in. A block marked `not run` still has its flags checked.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import httpx
import pytest

import chalklm
from chalklm.cli import main
from chalklm.training.presets import PRESETS
from tests.docs.pages import PAGES, ROOT, blocks, each_page, prose
from tests.docs.surface import COMMANDS, flags_of
from tests.foreign.llamas import save_llama
from tests.foreign.samples import save_gpt2
from tests.server.hosting import PATIENCE, Server
from tests.small import TEXT

BOOK = "Once upon a time, the whale saw the ship.\n" * 4 + TEXT
CHAT = [{"role": "user", "content": "Who are you?"}, {"role": "assistant", "content": "A small model."}]
SERVICES = {"CHALKLM_DATABASE": "sqlite:///{}/school.sqlite", "CHALKLM_STORAGE": "{}/bucket"}
SERVERS = [["python", "server.py"], ["python", "scripts/dev.py", "serve"]]


@pytest.fixture(scope="module", autouse=True)
def quick():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("chalklm.devices.opening.NAMES", ("numpy",))
        patch.setattr("chalklm.devices.choosing.measure_speed", measure_nothing)
        patch.setattr("chalklm.devices.profiling.SECONDS", 0.01)
        patch.setattr("chalklm.files.fetching.download_model", lambda *_: pytest.fail("This needs the network."))
        for name, preset in PRESETS.items():
            patch.setitem(PRESETS, name, replace(preset, layers=2, heads=2, width=16, context=16, batch=2, steps=10))
        yield


async def measure_nothing(backend, after=None):
    return 1e9


@pytest.fixture(scope="module")
def samples(quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    (folder / "book.txt").write_text(BOOK)
    (folder / "stories.csv").write_text("id,text\n" + "".join(f'{n},"{BOOK[:41]}"\n' for n in range(20)))
    (folder / "chats.jsonl").write_text(json.dumps({"messages": CHAT}) + "\n")
    (folder / "names.txt").write_text("".join(f"{a}{b}{c}\n" for a in "BDKLMNRS" for b in "aeiou" for c in "lmnrst"))
    save_gpt2(folder / "distilbert" / "distilgpt2")
    save_llama(folder / "HuggingFaceTB" / "SmolLM2-135M-Instruct", dtype="bfloat16", spread=0.05)
    chalklm.train(folder / "book.txt").save(folder / "book.zip")
    return folder


def shortened(block):
    """With a tenth of the steps, and at most 20; and with one process, for one second."""
    counts = r"(steps[= ]|--stop-at |train_on\(|for step in range\()(\d+)"
    text = re.sub(counts, lambda n: f"{n[1]}{min(max(int(n[2]) // 10, 1), 20)}", block.text)
    return block._replace(text=re.sub(r"(--workers|--nproc-per-node|--seconds) \d+", r"\1 1", text))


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


def serve(options):
    """On loopback, also for a class. The page's manual must come from it."""
    settings = {name: os.environ[name] for name in SERVICES.keys() & os.environ.keys()}
    options = [*options, "--host", "127.0.0.1", "--data-dir", Path.cwd() / "data"]
    with Server(Path.cwd(), *options, environment=settings) as server:
        assert "ChalkLM manual" in httpx.get(server.address.join("help/"), trust_env=False, timeout=PATIENCE).text
    assert not settings or Path("school.sqlite").exists()


def run_command(words, monkeypatch):
    match words:
        case ["export", *settings]:
            for name, _, value in (setting.partition("=") for setting in settings):
                monkeypatch.setenv(name, SERVICES[name].format(Path.cwd()) if name.startswith("CHALKLM") else value)
        case ["chalklm", "serve", *options]:
            serve(options)
        case ["chalklm", *arguments]:
            with pytest.raises(SystemExit) as ending:
                main([*arguments, "--data-dir=data"] if arguments[0] == "teacher" else arguments)
            assert not ending.value.code, words
        case ["torchrun", *arguments]:
            local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
            subprocess.run([sys.executable, "-m", "torch.distributed.run", *local, *arguments], check=True)
        case ["python", *arguments]:
            subprocess.run([sys.executable, *arguments], cwd=ROOT, check=True)
        case _:
            pytest.fail(f"This test cannot run {words}. Teach it to, or mark the block with a reason.")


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
    for name in SERVICES:
        monkeypatch.delenv(name, raising=False)
    for block in map(shortened, found):
        if block.mark == "file":
            Path(block.detail).write_text(block.text, "utf-8")
            assert any(block.detail in other.text for other in found), "No command uses it."
        elif block.mark == "run by":
            assert "block_for(__file__" in (ROOT / block.detail).read_text("utf-8")
        elif block.language == "python":
            exec(compile(block.text, page.name, "exec"), names)
        else:
            assert block.language in ("sh", "console"), f"Say python or sh, or which test runs it: {block.text}"
            for words in commands_in(block):
                check_flags(words) if block.mark == "not run" else run_command(words, monkeypatch)
    for check in (thing for name, thing in names.items() if name.startswith("test_")):
        check()


@each_page
def test_commands_in_sentences_and_tables_exist(page):
    for command in re.findall(r"`((?:chalklm|python3?) [^`]+)`", prose(page)):
        check_flags(command.split())


def test_few_blocks_are_not_run():
    """Each of these needs what a test cannot have. Give a new block a stand-in instead."""
    excused = [page.name for page in PAGES for block in blocks(page) if block.mark == "not run"]
    assert excused == ["README.md", "ollama.md", "server.md", "benchmarks.md", "benchmarks.md"]
