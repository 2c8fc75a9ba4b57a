"""An nn.Module as the model file, against the same file under the real PyTorch."""

import sys
from importlib.resources import files
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import chalklm
from chalklm.errors import ChalkError
from chalklm.inspection.architecture import architecture_of
from chalklm.inspection.review import on_reading
from chalklm.models import GPTConfig, make_model

TEXT = "the cat sat on the mat. a rat ran at the cat.\n" * 30
SMALL = {"preset": "tiny", "width": 16, "heads": 2, "layers": 2, "context": 12, "batch": 4, "backend": "numpy"}
EXAMPLE = (files("chalklm.examples") / "pytorch.py").read_text("utf-8")
# As a course writes it: attention by hand, a mask in a buffer, a tied head, and the loss beside the logits.
BY_HAND = """
import torch
from torch import nn

class Head(nn.Module):
    def __init__(self, c):
        super().__init__()
        self.q, self.k, self.v = (nn.Linear(c["n_embd"], c.n_embd // 2) for _ in range(3))
        self.drop = nn.Dropout(0.1)
        self.register_buffer("mask", torch.ones(c.block_size, c.block_size).tril())

    def forward(self, x):
        time = x.size(1)
        scores = (self.q(x) @ self.k(x).transpose(-1, -2) / 4).masked_fill(self.mask[:time, :time] == 0, -torch.inf)
        return self.drop(scores.softmax(-1)) @ self.v(x)

class Layer(nn.Module):
    def __init__(self, c):
        super().__init__()
        self.heads = nn.ModuleList([Head(c), Head(c)])
        self.norm = nn.BatchNorm1d(c.n_embd)

    def forward(self, x):
        x = x + torch.cat([head(x) for head in self.heads], -1)
        return self.norm(x.flatten(0, 1)).view(x.shape)

class GPT(nn.Module):
    def __init__(self, c):
        super().__init__()
        self.embedding = nn.Embedding(c.vocab_size, c.n_embd)
        self.layers = nn.Sequential(Layer(c), Layer(c))
        self.head = nn.Linear(c.n_embd, c.vocab_size, bias=False)
        self.head.weight = self.embedding.weight

    def forward(self, ids, targets=None):
        x = self.layers(self.embedding(ids))
        return self.head(x if targets is not None else x[:, [-1]]), None
"""
# Its attention and its MLP are no modules of their own.
BARE = """
import torch
from torch import nn

class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.q, self.k, self.v, self.out, self.up, self.down = (nn.Linear(width, width) for _ in range(6))

    def forward(self, x):
        x = x + self.out(nn.functional.scaled_dot_product_attention(self.q(x), self.k(x), self.v(x), is_causal=True))
        return x + self.down(self.up(x).relu())

class Flat(Block):
    def __init__(self, vocab_size, width):
        super().__init__(width)
        self.embedding, self.head = nn.Embedding(vocab_size, width), nn.Linear(width, vocab_size)
        self.blocks = nn.Sequential(Block(width))

    def forward(self, ids):
        return self.head(self.blocks(super().forward(self.embedding(ids))))
"""


class Config(SimpleNamespace):
    __getitem__ = SimpleNamespace.__getattribute__


def real_model(source, ours):
    exec(source, names := {})
    size = len(ours.weights()["embedding.weight"])
    return names["GPT"](Config(vocab_size=size, width=16, n_embd=16, heads=2, layers=2, context=12, block_size=12))


@pytest.mark.parametrize("source", [EXAMPLE, BY_HAND], ids=["example", "by hand"])
def test_it_trains_saves_talks_and_is_looked_into(tmp_path, source):
    trained = chalklm.train(text=TEXT, code=source, steps=30, **SMALL)
    assert trained.history.losses[-1] < trained.history.losses[0] - 0.5
    trained.save(tmp_path / "m.zip")
    ours = chalklm.load(tmp_path / "m.zip", backend="numpy", run_code=True)
    real = real_model(source, ours).eval()
    left = real.load_state_dict({name: torch.tensor(array) for name, array in ours.weights().items()}, strict=False)
    assert not left.unexpected_keys and all(name.endswith(("mask", "head.weight")) for name in left.missing_keys)
    assert all(array.any() for name, array in ours.weights().items() if name.endswith("running_mean"))

    def real_logits(text):
        found = real(torch.tensor([ours.tokeniser.encode(text)]))
        return (found if source is EXAMPLE else found[0])[0, -1].detach().numpy()

    wanted = ours.logits("a rat")
    np.testing.assert_allclose(real_logits("a rat")[: len(wanted)], wanted, atol=1e-4)
    written = ours.generate("a rat", max_tokens=5, temperature=0)
    for n, token in enumerate(ours.tokeniser.encode(written)):
        assert real_logits("a rat" + written[:n]).argmax() == token
    look = ours.look("a rat")
    assert [weights.shape for weights in look.attention] == [(2, 5)] * 2 and len(look.states[1]) == 16


def test_its_first_weights_are_pytorchs_for_the_seed():
    ours = chalklm.train(text=TEXT, code=EXAMPLE, steps=1, seed=7, trainable=["head.*"], **SMALL)
    torch.manual_seed(7)
    wanted = real_model(EXAMPLE, ours).blocks[1].mlp[2].weight.detach().numpy()
    np.testing.assert_allclose(ours.weights()["blocks.1.mlp.2.weight"], wanted, atol=1e-7)


def test_an_exported_model_file_comes_back_in(tmp_path):
    chalklm.train(text=TEXT, steps=1, **SMALL).export(tmp_path / "out", "pytorch")
    again = chalklm.train(text=TEXT, code=(tmp_path / "out" / "model.py").read_text("utf-8"), steps=20, **SMALL)
    assert again.history.losses[-1] < again.history.losses[0] - 0.5
    before = again.logits("the")
    again.finetune(text="a new way\n" * 20, steps=3, dropout=0.1, unknown="grow")
    assert not np.allclose(again.logits("the")[: len(before)], before, atol=1e-3)
    again.adapters.detach()
    np.testing.assert_allclose(again.logits("the")[: len(before)], before, atol=1e-5)
    assert len(again.generate("the", max_tokens=20)) == 20


def test_a_mistake_is_at_its_line():
    line = EXAMPLE[: EXAMPLE.index("return x + self.mlp")].count("\n") + 1
    with pytest.raises(ChalkError, match=f"model.py, line {line}: "):
        chalklm.train(text=TEXT, code=EXAMPLE.replace("return x + self.mlp", "return x[..., :3] + self.mlp"), **SMALL)


def test_bare_linear_layers_are_seen_as_the_attention_and_the_mlp_that_they_make():
    drawing = architecture_of(make_model(GPTConfig(20, context=12, width=16), BARE))
    found = [[(piece.kind, piece.residual, len(piece.weights)) for piece in stack.pieces] for stack in drawing.stacks]
    attention, mlp = ("attention", True, 8), ("mlp", True, 4)
    assert found == [[attention], [mlp], [attention, mlp]]


def test_a_file_may_import_what_it_draws_with_in_a_notebook(monkeypatch):
    for name in ("matplotlib", "matplotlib.pyplot", "tqdm", "tqdm.auto"):
        monkeypatch.setitem(sys.modules, name, None)  # as if it were not installed
    drawing = "import matplotlib.pyplot as plt\nfrom tqdm.auto import tqdm, trange\nplt.rcParams['font.size'] = 9\n"
    source = drawing + EXAMPLE.replace("in self.blocks", "in tqdm(self.blocks)").replace(" range(", " trange(")
    assert architecture_of(make_model(GPTConfig(20, layers=3), source)).stacks[0].count == 3


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (EXAMPLE.replace("config.heads", "config.num_heads"), "line 13: There is no setting called num_heads"),
        (BARE.replace("vocab_size", "tokens"), "line 17: No setting is called tokens"),
        (BARE.replace("Linear(width, vocab_size)", "Linear(width, 65)"), "gives 65 logits"),
        (EXAMPLE + "class Loss(nn.Module): ...", "Loss has no weights to train"),
        ("open('absent.txt')\n" + EXAMPLE, "line 1: There is no file absent.txt here.*__main__"),
    ],
    ids=range(5),
)
def test_a_file_that_was_written_as_a_program_is_told_what_to_change(source, words):
    with pytest.raises(ChalkError, match=words):
        chalklm.train(text=TEXT, code=source, **SMALL)


def test_only_the_random_numbers_of_forward_draw_a_warning():
    source = BARE.replace("self.up(x)", "self.up(x + torch.randn_like(x))") + "import random\nrandom.seed(1)"
    assert [(remark.severity, remark.line) for remark in on_reading(source, "model")] == [("warning", 12)]
