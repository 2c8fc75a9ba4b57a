"""Downloads outside the browser. A local server plays Hugging Face, and any other site."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import constants

import chalklm
from chalklm.errors import ChalkError
from chalklm.files import fetching, wanted
from tests.foreign.llamas import save_llama
from tests.foreign.samples import breaking, last_logits, pages_of, website

AT = "/school/tiny/resolve/main"
SHARD = f"{AT}/model-00001-of-00002.safetensors"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Its first shard is larger than the head that is fetched to check it."""
    folder = tmp_path_factory.mktemp("tiny")
    theirs, learner = save_llama(folder, vocab_size=20_000, tie_word_embeddings=True, shard="1MB")
    pages = pages_of(folder, AT)
    assert len(pages[SHARD]) > 2 * wanted.HEAD_BYTES
    return pages, last_logits(theirs, learner.encode("the cat").ids)[: learner.get_vocab_size()]


@pytest.fixture
def hub(tiny, monkeypatch, tmp_path):
    with website(pages := dict(tiny[0])) as (site, asked):
        template = site + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", site)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(fetching.platformdirs, "user_cache_path", lambda name: tmp_path / "parts")
        yield site, pages, asked


def test_the_command_line_says_what_a_sharded_repository_takes_and_fetches_it_once(hub, tiny, tmp_path, monkeypatch):
    site, _, asked = hub
    command = [sys.executable, "-m", "chalklm", "inspect", "school/tiny", "--text=the cat", "--json", "--backend=numpy"]
    variables = os.environ | {"HF_ENDPOINT": site, "HF_HUB_CACHE": str(tmp_path / "hub")}
    ended = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
    assert "Downloading tiny: 2.62 MB. It will take about 2.65 MB of memory." in ended.stderr
    np.testing.assert_allclose(json.loads(ended.stdout)["logits"], tiny[1], atol=1e-4)
    asked.clear()
    np.testing.assert_allclose(chalklm.load("school/tiny", backend="numpy").logits("the cat"), tiny[1], atol=1e-4)
    assert SHARD not in asked
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    np.testing.assert_allclose(chalklm.load("school/tiny", backend="numpy").logits("the cat"), tiny[1], atol=1e-4)
    next(tmp_path.rglob("model-00001-*")).unlink()  # as if its download had broken off
    with pytest.raises(ChalkError, match=r"download of model-00001.* failed.*the connection"):
        chalklm.load("school/tiny", backend="numpy")


def with_config(pages, **changes):
    return {f"{AT}/config.json": json.dumps(json.loads(pages[f"{AT}/config.json"]) | changes).encode()}


INDEX = f"{AT}/model.safetensors.index.json"
REFUSED = {
    "pytorch_model.bin, a format that can run code": lambda pages: {INDEX: None, f"{AT}/pytorch_model.bin": b"PK"},
    "has no model.safetensors": lambda pages: {INDEX: None},
    "has no tokenizer.json": lambda pages: {f"{AT}/tokenizer.json": None},
    "has no model-00002": lambda pages: {SHARD.replace("00001", "00002"): None},
    "does not name the files beside it": lambda pages: {INDEX: b'{"weight_map": {"a": "../../other"}}'},
    "its tensors need 2,560,000 bytes": lambda pages: {SHARD: pages[SHARD][:-9]},
    "calls for .20001, 32": lambda pages: with_config(pages, vocab_size=20_001),
    "With 8-bit weights": lambda pages: with_config(pages, vocab_size=10**6, hidden_size=1024),
    "Choose a smaller model": lambda pages: with_config(pages, vocab_size=10**6, hidden_size=4096),
    "no model at": lambda pages: {f"{AT}/config.json": None},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_opened_is_refused_before_its_weights_are_fetched(cause, hub, tmp_path):
    site, pages, asked = hub
    pages |= {path: page or "404 EntryNotFound" for path, page in REFUSED[cause](pages).items()}
    for address in "school/tiny", f"{site}{AT}/":
        asked.clear()
        with pytest.raises(ChalkError, match=cause):
            chalklm.load(address, backend="numpy")
        assert asked.count(SHARD) <= 1  # for its head
    assert not list(tmp_path.rglob("*.safetensors"))


def test_a_gated_repository_is_called_that(hub):
    hub[1][f"{AT}/config.json"] = "401 GatedRepo"
    with pytest.raises(ChalkError, match=r"school/tiny is gated.*hf auth login"):
        chalklm.load("school/tiny", backend="numpy")


def test_a_download_that_broke_off_goes_on_from_there(hub, tiny, tmp_path):
    site, pages, _ = hub
    pages[SHARD] = breaking(pages[SHARD], [None, 1_500_000], starts := [])
    with pytest.raises(ChalkError, match="stopped after 1,500,000"):
        chalklm.load(f"{site}{AT}/", backend="numpy")
    np.testing.assert_allclose(chalklm.load(f"{site}{AT}/", backend="numpy").logits("the cat"), tiny[1], atol=1e-4)
    assert starts[-1] == 1_500_000
    assert not list((tmp_path / "parts").iterdir())
