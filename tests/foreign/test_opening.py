"""Opening other tools' models from files, folders and addresses, and refusing bad ones."""

import io
import json
import shutil
import tracemalloc

import numpy as np
import pytest

import chalklm
from chalklm import ChalkError
from chalklm.commands import device, library
from chalklm.commands.session import Session
from chalklm.files.addresses import locate
from tests.foreign.samples import (
    UNICODE,
    changed,
    last_logits,
    peer_files,
    referring,
    save_gpt2,
    website,
    zipped,
)
from tests.small import TEXT, assert_same

PEER = peer_files()
WEIGHTS = "model.safetensors"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpt2")
    return folder, *save_gpt2(folder)


def load(place, **options):
    return chalklm.load(place, backend="numpy", **options)


def load_members(tmp_path, members):
    (tmp_path / "m.zip").write_bytes(zipped(members))
    return load(tmp_path / "m.zip")


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_gpt2_gives_the_ids_and_logits_of_transformers_also_after_a_save(gpt2, tmp_path):
    folder, theirs, cutter = gpt2
    load(folder).save(tmp_path / "saved.zip")
    for ours in (load(str(folder)), load(tmp_path / "saved.zip")):
        for text in [*UNICODE[:-1], "the<|endoftext|> cat"]:
            np.testing.assert_allclose(ours.logits(text), last_logits(theirs, cutter.encode(text).ids[-16:]), atol=1e-4)


def test_gpt2_opens_with_bare_names_and_the_older_tokeniser_files(gpt2, tmp_path):
    folder, theirs, cutter = gpt2
    theirs.transformer.save_pretrained(tmp_path)
    cutter.save_model(str(tmp_path))
    (tmp_path / "merges.txt").write_bytes((tmp_path / "merges.txt").read_bytes().replace(b"\n", b"\r\n"))
    np.testing.assert_array_equal(load(tmp_path).logits(UNICODE[0]), load(folder).logits(UNICODE[0]))


def test_gpt2_learns_to_chat_with_lora(gpt2):
    model = load(gpt2[0])
    base = model.weights()
    chats = [
        [{"role": "user", "content": q}, {"role": "assistant", "content": a}] for q, a in (("a", "ox"), ("b", "hen"))
    ]
    model.finetune(*chats, steps=150, batch=4)
    assert [model.chat(chat[:1], temperature=0) for chat in chats] == ["ox", "hen"]
    assert_same(model.weights(), base)


def test_a_model_opens_unzipped_and_zipped_again_inside_a_folder(tmp_path):
    wanted = load_members(tmp_path, PEER)
    wanted.save(tmp_path / "ours.zip")
    again = {f"my model/{name}": content for name, content in PEER.items()}
    assert_same(load_members(tmp_path, again | {"__MACOSX/._x": b"", ".DS_Store": b""}).weights(), wanted.weights())
    for name in ("m", "ours"):
        shutil.unpack_archive(tmp_path / f"{name}.zip", tmp_path / name)
    for folder in (tmp_path / "m" / "my model", tmp_path / "ours"):
        assert_same(load(folder).weights(), wanted.weights())


def test_an_adapter_that_was_never_trained_or_is_not_listed_changes_nothing(tmp_path):
    wanted = load_members(tmp_path, PEER).logits("the")
    listed = {"loraConfig": {"new": {"rank": 2, "alpha": 4, "variables": ["*_cAttn"]}}, "loraName": "new"}
    np.testing.assert_allclose(load_members(tmp_path, changed(PEER, "config.json", **listed)).logits("the"), wanted)
    with pytest.warns(UserWarning, match="does not list"):
        load_members(tmp_path, changed(PEER, WEIGHTS, token_embedding_old_loraA=np.ones((2, 2), np.float32)))


def test_downloads_of_a_zip_and_of_loose_files(gpt2, tmp_path):
    pages = {"/a%20b.zip": zipped(PEER)} | {f"/peer/{name}": content for name, content in PEER.items()}
    pages |= {f"/gpt2/{name}": content for name, content in files_in(gpt2[0]).items()}
    with website(pages) as (site, _):
        for path in ("/a b.zip", "/peer/", "/peer/config.json"):
            assert_same(load(site + path).weights(), load_members(tmp_path, PEER).weights())
        assert_same(load(f"{site}/gpt2/").weights(), load(gpt2[0]).weights())


def test_a_reference_is_followed_only_with_consent(tmp_path):
    pages = {"/base.zip": zipped(PEER)}
    with website(pages) as (site, asked):
        changes = peer_files(seed=1)
        load_members(tmp_path, changed(changes, "meta.json", reference=f"{site}/base.zip"))  # whole, so it needs none
        top = load(tmp_path / "m.zip").weights()
        with pytest.raises(ChalkError, match=f"{site}/base.zip.*follow_reference=True"):
            load_members(tmp_path, referring(changes, f"{site}/base.zip"))
        assert not asked
        joined = load(tmp_path / "m.zip", follow_reference=True).weights()
        assert_same(joined, top | {"embedding": load_members(tmp_path, PEER).weights()["embedding"]})
        pages["/loop.zip"] = zipped(referring(PEER, f"{site}/loop.zip"))
        with pytest.raises(ChalkError, match="more than 4 other models"):
            load(f"{site}/loop.zip", follow_reference=True)
    (tmp_path / "local.zip").write_bytes(zipped(referring(PEER, (tmp_path / "m.zip").as_uri())))
    with pytest.raises(ChalkError, match="is not an address"):
        load(tmp_path / "local.zip", follow_reference=True)


def test_failed_downloads_are_named_and_nothing_large_is_fetched_in_vain():
    pages = {"/cut.zip": (b"PK", 1000), "/huge.zip": (b"", 1 << 40), "/down.zip": 503, "/page.zip": b"<html>"}
    pages["/bert/config.json"] = b'{"model_type": "bert"}'
    pages["/xl/config.json"] = b'{"model_type": "gpt2", "n_embd": 1600, "n_head": 25, "n_layer": 48}'
    causes = {
        "/cut.zip": "stopped after 2 of 1,000 bytes",
        "/huge.zip": "larger than the limit",
        "/down.zip": "down.zip failed .Service Unavailable",
        "/page.zip": "page.zip is not a zip",
        "/none.zip": "no model at .*none.zip",
        "/bert/": "of type 'bert'",
        "/xl/": "needs 6,860 MB",
    }
    with website(pages) as (site, asked):
        for path, cause in causes.items():
            with pytest.raises(ChalkError, match=cause):
                load(site + path)
        assert len(asked) == len(causes)


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" owner/some-model.v2 ", "https://huggingface.co/owner/some-model.v2/resolve/main/"),
        ("https://huggingface.co/owner/model", "https://huggingface.co/owner/model/resolve/main/"),
        ("huggingface.co/owner/model/tree/old", "https://huggingface.co/owner/model/resolve/old/"),
        ("https://huggingface.co/owner/model/blob/main/m.zip", "https://huggingface.co/owner/model/resolve/main/m.zip"),
        ("https://example.org/m.zip?key=1", "https://example.org/m.zip?key=1"),
    ],
)
def test_addresses_as_people_paste_them(typed, url):
    assert locate(typed).url == url


def claiming(shape):
    header = json.dumps({"token_embedding": {"dtype": "F32", "shape": shape, "data_offsets": [0, 4 << 30]}}).encode()
    return len(header).to_bytes(8, "little") + header + bytes(50_000)


VOCABULARY = json.loads(PEER["tokeniser.json"])["vocab"]
ADAPTER = {"loraConfig": {"a": {"rank": 1000, "alpha": 1, "variables": ["*"]}}}
OPTIMISER = PEER | {"optimizer_config.json": b'{"learningRate": 0.1, "beta1": 0.9, "beta2": 0.9}'}
BAD_PEERS = {
    "not a zip file, or was cut short": zipped(PEER)[:-100],
    "tensors need": PEER | {WEIGHTS: PEER[WEIGHTS][:-8]},
    r"'block_0_cProj' is \(16, 8\)": changed(PEER, WEIGHTS, block_0_cProj=np.ones((16, 8), np.float32)),
    "'block_0_cProj' is missing": changed(PEER, WEIGHTS, block_0_cProj=None),
    "not numbers": changed(PEER, WEIGHTS, block_0_cProj=np.full((16, 16), np.nan, np.float32)),
    "no place for the weight 'block_0_cAttn'": changed(PEER, "config.json", num_hidden_layers=0),
    "its tokeniser has 11 tokens": changed(PEER, "tokeniser.json", vocab=VOCABULARY[:11]),
    "ten special tokens": changed(PEER, "tokeniser.json", vocab=VOCABULARY[::-1]),
    "a merge names": changed(PEER, "tokeniser.json", type="bpe", merges=[["t", "h"]]),
    "header claims": PEER | {WEIGHTS: (8 << 30).to_bytes(8, "little") + b"{}"},
    "need 4,294,967,296 bytes": PEER | {WEIGHTS: claiming([1 << 15, 1 << 15])},
    r"calls for \(\d+, 16384\)": changed(PEER, "config.json", hidden_size=16384, num_hidden_layers=128),
    "setting layers": changed(PEER, "config.json", num_hidden_layers=10**9),
    "hidden_size should be a whole number": changed(PEER, "config.json", hidden_size="16"),
    "its rank is 1000": changed(
        changed(PEER, "config.json", **ADAPTER), WEIGHTS, block_0_cProj_a_loraA=np.ones((16, 2), np.float32)
    ),
    "claims 1,000,000,000 steps": changed(OPTIMISER, "optimizer_config.json", step=10**9),
    "no optimizer.safetensors": OPTIMISER,
    "version 3 of the format": changed(PEER, "meta.json", version=3),
    "of type 'GenAI_NanoGPT_v3'": changed(PEER, "config.json", model_type="GenAI_NanoGPT_v3"),
    "old format": {"manifest.json": b"{}"},
    "has no config.json": {"notes.txt": TEXT},
}
BAD_GPT2S = {
    "has no model.safetensors": lambda files: {name: files[name] for name in files.keys() - {WEIGHTS}},
    "has no tokenizer.json": lambda files: {name: files[name] for name in files.keys() - {"tokenizer.json"}},
    "its model only 300": lambda files: changed(files, "config.json", vocab_size=300),
    r"calls for \(\d+, 16384\)": lambda files: changed(files, "config.json", n_embd=16384, n_layer=128),
    "activation_function to 'silu'": lambda files: changed(files, "config.json", activation_function="silu"),
    "normalizer 'Lowercase'": lambda files: changed(files, "tokenizer.json", normalizer={"type": "Lowercase"}),
}


async def refused(content, cause):
    session = Session()
    await device.open(session, "numpy")
    await library.open_bytes(session, "good.zip", zipped(PEER))
    held, files = session.run, {"bad.zip": io.BytesIO(content if isinstance(content, bytes) else zipped(content))}
    tracemalloc.start()
    try:
        with pytest.raises(ChalkError, match=cause) as error:
            await library.open(session, [library.Files("bad.zip", files)])
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()
    assert "bad.zip" in str(error.value)
    assert "\n" not in str(error.value)
    assert session.run is held


@pytest.mark.anyio
@pytest.mark.parametrize("cause", BAD_PEERS)
async def test_a_bad_peer_file_is_refused_by_name_in_little_memory(cause):
    await refused(BAD_PEERS[cause], cause)


@pytest.mark.anyio
@pytest.mark.parametrize("cause", BAD_GPT2S)
async def test_a_bad_gpt2_is_refused_by_name_in_little_memory(gpt2, cause):
    await refused(BAD_GPT2S[cause](files_in(gpt2[0])), cause)
