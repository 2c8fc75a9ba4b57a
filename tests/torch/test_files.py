"""Files to and from real PyTorch, and the stand-in for tiktoken."""

import io
import pickle

import pytest
import torch as real

import chalklm.torch as ours
from chalklm.torch import tiktoken
from scripts import torch_coverage


def through(saver, loader, thing):
    saver.save(thing, file := io.BytesIO())
    return loader.load(io.BytesIO(file.getvalue()))


def checkpoint(torch):
    table = torch.arange(12).view(3, 4)
    tensors = [table.T[1:], table.half(), table > 4, torch.tensor(2.5), torch.nn.Parameter(torch.ones(2))]
    return {"tensors": tensors, "kinds": (torch.float32, table.shape), "plain": [1, "é", b"\xff", None, {2}]}


@pytest.mark.parametrize(("saver", "loader"), [(real, ours), (ours, real)])
def test_each_library_reads_the_others_files(saver, loader):
    assert repr(through(saver, loader, checkpoint(saver))) == repr(checkpoint(loader))


@pytest.mark.parametrize(("saver", "loader"), [(real, ours), (ours, real)])
def test_training_goes_on_in_the_other_library(saver, loader):
    def step(model, optimiser):
        optimiser.zero_grad()
        model.weight.pow(3).sum().backward()
        optimiser.step()
        return model.weight.flatten().tolist()

    first, second = (
        (model := lib.nn.Linear(3, 2), lib.optim.AdamW(model.parameters(), 0.1)) for lib in (saver, loader)
    )
    step(*first)
    for part, saved in zip(second, through(saver, loader, [part.state_dict() for part in first]), strict=True):
        part.load_state_dict(saved)
    assert step(*second) == pytest.approx(step(*first), abs=1e-6)


def test_bfloat16_is_read_as_float32():
    assert repr(through(real, ours, real.tensor([1.5, -3.0]).bfloat16())) == "tensor([ 1.5000, -3.0000])"


def test_a_files_code_is_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "wb")

    with pytest.raises(pickle.UnpicklingError, match="could run code"):
        through(real, ours, Trap())
    assert not list(tmp_path.iterdir())
    with pytest.raises(RuntimeError, match="not a file from"):
        ours.load(io.BytesIO(b"some text"))


def test_tiktoken_gives_gpt2s_ids():
    """The ids are those that tiktoken 0.12 gives."""
    encoding, text = tiktoken.get_encoding("gpt2"), "Hello, do you like tea? <|endoftext|> é"
    assert encoding.encode(text, allowed_special="all") == [15496, 11, 466, 345, 588, 8887, 30, 220, 50256, 38251]
    assert encoding.encode_ordinary("<|endoftext|>") == [27, 91, 437, 1659, 5239, 91, 29]
    assert encoding.decode(encoding.encode(text, allowed_special="all")) == text
    with pytest.raises(ValueError, match="disallowed special token"):
        encoding.encode(text)


def test_the_table_of_what_is_covered_is_up_to_date():
    assert torch_coverage.page() == torch_coverage.PAGE.read_text("utf-8"), "Run scripts/torch_coverage.py."
