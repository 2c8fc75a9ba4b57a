import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import chalklm
from chalklm.cli import main
from chalklm.commands.data import encoded_for
from tests.small import TEXT, assert_same

SMALL = ["--preset", "tiny", "--set", "width=16", "--set", "context=16", "--set", "batch=4", "--backend", "numpy"]


def chalk(*arguments):
    """The exit status: None for success, or the line that Python prints before it exits with 1."""
    with pytest.raises(SystemExit) as ending:
        main([str(argument) for argument in arguments])
    return ending.value.code


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    (folder / "rhyme.txt").write_text(TEXT)
    (folder / "empty.txt").touch()
    assert not chalk("train", folder / "rhyme.txt", "--out", folder / "m.zip", "--steps", 20, "--seed", 5, *SMALL)
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_a_stopped_and_resumed_run_is_the_run_that_never_stopped(capsys):
    assert not chalk("train", "rhyme.txt", "--out", "half.zip", "--steps", 20, "--seed", 5, "--stop-at", 7, *SMALL)
    assert not chalk(
        "train", "rhyme.txt", "--out", "half.zip", "--resume", "half.zip", "--preset", "small", *SMALL[-2:]
    )
    assert_same(*(chalklm.load(name, backend="numpy").weights() for name in ("half.zip", "m.zip")))
    printed = capsys.readouterr()
    assert not printed.out and "validation" in printed.err and "keeps its own preset" in printed.err


def test_generate_prints_the_text_alone(capsys):
    assert not chalk("generate", "m.zip", "--prompt", "the ", "--max-tokens", 25, "--seed", 2, "--backend", "numpy")
    wanted = chalklm.load("m.zip", backend="numpy").generate("the ", max_tokens=25, seed=2)
    assert capsys.readouterr().out == f"the {wanted}\n"


def test_inspect_gives_ids_and_the_logits_that_greedy_generation_follows(capsys):
    assert not chalk("inspect", "m.zip", "--text", "the ca", "--json", "--backend", "numpy")
    found = json.loads(capsys.readouterr().out)
    characters = sorted(set(TEXT))
    assert found["ids"] == [10 + characters.index(character) for character in "the ca"]
    greedy = chalklm.load("m.zip", backend="numpy").generate("the ca", max_tokens=1, temperature=0)
    assert characters[np.argmax(found["logits"][10:])] == greedy


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train empty.txt --out x.zip", "empty.txt is empty"),
        ("train absent.txt --out x.zip", "absent.txt"),
        ("train rhyme.txt --out nowhere/x.zip", "Cannot save in nowhere"),
        ("train rhyme.txt --out x.zip --preset huge", "no preset called 'huge'"),
        ("train rhyme.txt --out x.zip --resume m.zip --seed 6", "its seed is 5"),
        ("train rhyme.txt --out x.zip --set batch 8", "--set batch=8"),
        ("train rhyme.txt --out x.zip --set learning-rate=1", "Did you mean learning_rate?"),
        ("generate rhyme.txt", "rhyme.txt"),
        ("generate absent.zip", "absent.zip"),
        ("generate m.zip --prompt ☃", "☃"),
        ("generate m.zip --temperature -1", "temperature"),
    ],
)
def test_an_error_is_one_line_and_leaves_no_output(arguments, cause, capsys):
    line = chalk(*arguments.split(), "--backend", "numpy")
    assert cause in line and "\n" not in line
    assert capsys.readouterr() == ("", "") and not Path("x.zip").exists()


def test_a_wrong_flag_is_one_line_too(capsys):
    assert chalk("train", "rhyme.txt", "--out", "x.zip", "--steps", "many") == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "--steps" in line
    assert chalk("export", "m.zip", "x") == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "--format" in line and line.endswith("pytorch. See --help.")


def test_a_setting_takes_pythons_spelling_of_true():
    assert not chalk("train", "rhyme.txt", "--out", "biased.zip", "--steps", 1, "--set", "bias=True", *SMALL)
    assert "final_norm.bias" in chalklm.load("biased.zip", backend="numpy").weights()


@pytest.mark.parametrize(
    "arguments",
    [
        "train rhyme.txt --out ./rhyme.txt",
        "finetune m.zip --task addition --validation rhyme.txt --out rhyme.txt",
        "export m.zip m.zip --format genai",
        "adapters m.zip --save tuned m.zip",
    ],
)
def test_a_file_that_is_read_is_not_written_over(arguments):
    assert "would destroy it" in chalk(*arguments.split())


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl+C to one process")
def test_ctrl_c_stops_and_saves():
    command = [sys.executable, "-m", "chalklm", "train", "rhyme.txt", "--out", "c.zip", "--steps", "9000000", *SMALL]
    environment = os.environ | {"PYTHONPATH": str(Path(chalklm.__file__).parents[1])}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        assert any(line.startswith("Training on") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 0
    assert chalklm.load("c.zip", backend="numpy").generate(max_tokens=5)


def test_ctrl_c_before_the_first_step_says_that_nothing_was_saved(monkeypatch):
    async def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        return await encoded_for(*arguments)

    monkeypatch.setattr("chalklm.commands.ahead.encoded_for", interrupted)
    assert "nothing was saved" in chalk("train", "rhyme.txt", "--out", "never.zip", *SMALL)
    assert not Path("never.zip").exists()


def test_a_save_that_fails_names_the_file_that_was_asked_for():
    assert chalk("adapters", "m.zip", "--out", "absent/n.zip").startswith(f"{Path('absent/n.zip')}: ")


def test_a_resumed_run_refuses_steps_that_are_no_number():
    resume = ["train", "rhyme.txt", "--resume", "m.zip", "--out", "never.zip", "--backend", "numpy"]
    assert "steps must be a whole number" in chalk(*resume, "--set", "steps=many")


def test_fine_tuning_takes_the_column_that_it_asks_for():
    Path("two.csv").write_text("first,second\n" + "the cat saw the hen.,the dog bit the ox.\n" * 30)
    tune = ["finetune", "m.zip", "two.csv", "--out", "tuned.zip", "--steps", 1, "--backend", "numpy"]
    assert "--column" in chalk(*tune)
    assert not chalk(*tune, "--column", "second")
