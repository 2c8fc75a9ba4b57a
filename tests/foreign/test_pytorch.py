"""A model exported as plain PyTorch, run by the real PyTorch."""

import importlib.util
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer

import chalklm

TEXT = "the cat sat on the mat. a rat ran at the cat.\n" * 30
SMALL = {"preset": "tiny", "width": 12, "heads": 2, "layers": 2, "context": 16, "batch": 4, "steps": 15}
OTHERS = {"norm": "layer", "position": "learned", "bias": True, "norm_gain": True, "activation": "gelu", "tied": False}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"recipe": "v1"},
        {"activation": "relu"},
        {"activation": "gelu_exact"},
        OTHERS | {"soft_cap": 2, "layer_drop": 0.1},
        {"heads": 4, "tokeniser": "bpe", "dropout": 0.1},
    ],
)
def test_it_gives_the_same_ids_and_logits(tmp_path, options):
    ours = chalklm.train(text=TEXT, backend="numpy", **SMALL | options)
    ours.export(tmp_path / "out", "pytorch")
    spec = importlib.util.spec_from_file_location("exported", tmp_path / "out" / "model.py")
    spec.loader.exec_module(exported := importlib.util.module_from_spec(spec))
    ids = Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json")).encode("a rat sat on").ids
    assert ids == ours.tokeniser.encode("a rat sat on")
    wanted = ours.logits("a rat sat on")
    theirs = exported.load()(torch.tensor([ids]))[0, -1, : len(wanted)].detach().numpy()
    np.testing.assert_allclose(theirs, wanted, atol=2e-5)


def test_its_script_trains_under_torchrun(tmp_path):
    chalklm.train(text=TEXT.splitlines(), backend="numpy", **SMALL | {"steps": 1}).export(tmp_path / "out", "pytorch")
    (tmp_path / "rhyme.txt").write_text(TEXT, "utf-8")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    script = ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "out/train.py", "rhyme.txt"]
    options = ["--steps=30", "--learning-rate=0.02"]
    done = subprocess.run([*torchrun, *script, *options], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    losses = [float(loss) for loss in re.findall(r"validation loss (\S+)", done.stdout)]
    assert len(losses) == 30 and losses[-1] < losses[0] - 1 and "It writes:" in done.stdout
    before, after = (load_file(tmp_path / "out" / f"{name}.safetensors") for name in ("model", "trained"))
    assert before.keys() == after.keys() and not any(torch.equal(before[name], after[name]) for name in before)
