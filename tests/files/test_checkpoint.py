import asyncio
import contextlib
import io
import json
import tracemalloc
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from chalklm.backends import open_backend
from chalklm.errors import ChalkError
from chalklm.files.checkpoint import Checkpoint, Summary, check_checkpoint, read_checkpoint, write_checkpoint
from chalklm.files.saving import replacing
from tests.small import assert_same, small_run, train


@pytest.fixture(scope="module")
def checkpoint():
    async def make():
        run = small_run(await open_backend("numpy"))
        await train(run, 3)
        return replace(await Checkpoint.of(run), name="rhyme")

    return asyncio.run(make())


def written(checkpoint):
    stream = io.BytesIO()
    write_checkpoint(stream, checkpoint)
    return stream.getvalue()


def read(content):
    return read_checkpoint(io.BytesIO(content), "m.zip")


def altered(checkpoint, member, change):
    """`change` is the member's new bytes, entries to put in its JSON, or None to leave it out."""
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(written(checkpoint))) as old, zipfile.ZipFile(stream, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        members[member] = json.dumps(json.loads(members[member]) | change) if isinstance(change, dict) else change
        for name, content in members.items():
            if content is not None:
                new.writestr(name, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def test_everything_comes_back_and_is_written_the_same_again(checkpoint):
    content = written(replace(checkpoint, extras={"notes/later.txt": b"kept"}))
    opened = read(content)
    assert (opened.config, opened.run.settings) == (checkpoint.config, checkpoint.run.settings)
    assert opened.extras == {"notes/later.txt": b"kept"}
    assert_same(opened.weights, checkpoint.weights)
    assert_same(opened.run.arrays, checkpoint.run.arrays)
    assert written(opened) == content


def test_members_too_large_for_a_plain_zip_come_back(checkpoint, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1000)
    assert_same(read(written(checkpoint)).run.arrays, checkpoint.run.arrays)


def test_what_is_saved_is_just_what_can_be_opened(checkpoint, monkeypatch):
    def limit(size):
        for module in "archive", "members":
            monkeypatch.setattr(f"chalklm.files.{module}.MAX_UNPACKED_BYTES", size)

    content = written(checkpoint)
    size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    limit(size)
    assert read(written(checkpoint)).name == "rhyme"
    limit(size - 1)
    with pytest.raises(ChalkError, match="would unpack to"):
        read(content)
    with pytest.raises(ChalkError, match=r"could not be opened again\. Export"):
        written(checkpoint)


def test_it_holds_only_json_and_safetensors_that_the_library_reads(checkpoint):
    with zipfile.ZipFile(io.BytesIO(written(checkpoint))) as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "safetensors"}
        assert_same(safetensors.numpy.load(archive.read("model.safetensors")), checkpoint.weights)


@pytest.mark.parametrize(
    ("member", "change", "cause"),
    [
        ("chalklm.json", None, "not a ChalkLM checkpoint"),
        ("chalklm.json", {"version": 2}, "newer ChalkLM"),
        ("chalklm.json", {"requires": ["holograms"]}, "newer ChalkLM"),
        ("config.json", b"{", "is damaged"),
        ("config.json", {"width": "wide"}, "width should be a whole number"),
        ("config.json", {"width": 16384, "layers": 128}, "config.json calls for"),
        ("config.json", {"vocab_size": 12}, "its tokeniser has"),
        ("tokeniser.json", b"[]", "tokeniser is damaged"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("run.json", {"history": 3}, "history"),
        ("padding", bytes(40 << 20), "would unpack to 42 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(checkpoint, member, change, cause):
    with pytest.raises(ChalkError, match=cause):
        read(altered(checkpoint, member, change))


def test_weights_that_are_not_numbers_are_refused(checkpoint):
    weights = checkpoint.weights | {"embedding": checkpoint.weights["embedding"] * np.nan}
    with pytest.raises(ChalkError, match="not numbers"):
        read(written(replace(checkpoint, weights=weights)))


def test_a_cut_or_a_changed_byte_never_gives_other_weights(checkpoint):
    content, random = written(checkpoint), np.random.default_rng(0)
    for length in random.integers(len(content), size=20):
        with pytest.raises(ChalkError, match="cut short"):
            read(content[:length])
    # Most of the zip's structure is near its two ends.
    for place in [*random.integers(-500, 1500, size=300), *random.integers(len(content), size=30)]:
        damaged = bytearray(content)
        damaged[place] ^= int(random.integers(1, 256))
        try:
            assert_same(read(damaged).weights, checkpoint.weights)
        except ChalkError as error:
            assert "\n" not in str(error)


def test_a_failed_save_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "m.zip"
    path.write_bytes(b"old")
    with pytest.raises(OSError, match="full"), replacing(path) as stream:
        stream.write(b"half of the ne")
        raise OSError("the disk is full")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def check(content):
    return check_checkpoint(io.BytesIO(content), "m.zip")


def test_the_check_sums_up_a_checkpoint_and_runs_nothing(checkpoint):
    parameters = sum(weight.size for weight in checkpoint.weights.values())
    assert check(written(checkpoint)) == Summary(False, parameters, 3)
    assert check(written(replace(checkpoint, run=None, code="raise SystemExit"))) == Summary(True, parameters, 0)


def test_the_check_finds_a_cut_or_a_changed_weight(checkpoint):
    content = bytearray(written(checkpoint))
    with pytest.raises(ChalkError, match="cut short"):
        check(content[:-30])
    content[len(content) // 2] ^= 1
    with pytest.raises(ChalkError, match="Bad CRC"):
        check(content)


def swelling(size):
    """JSON that takes the most memory for its size."""
    return b"[" + b"{}," * (size // 3 - 1) + b"{}]"


def with_header(header):
    return len(header).to_bytes(8, "little") + header


def long_directory(checkpoint):
    content = written(checkpoint)
    directory = content[content.rindex(b"PK\1\2") : -22] * 100_000
    return directory + content[-22:-10] + len(directory).to_bytes(4, "little") + bytes(6)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda c: altered(c, "chalklm.json", swelling(8 << 20)), "past the limit"),
        (lambda c: altered(c, "config.json", swelling(8 << 20)), "past the limit"),
        (lambda c: altered(c, "config.json", swelling(127 << 10)), "should be an object"),
        (lambda c: altered(c, "config.json", {"width": 16384, "layers": 128, "bias": True}), "calls for"),
        (lambda c: altered(c, "model.safetensors", with_header(swelling(8 << 20))), "past the limit"),
        (lambda c: altered(c, "model.safetensors", with_header(swelling(127 << 10))), "should be an object"),
        (lambda c: altered(c, "padding", bytes(33 << 20)), "would unpack to 34.7 MB"),
        (long_directory, "too many files"),
        (lambda c: altered(c, "tokeniser.json", swelling(8 << 20)), None),
        (lambda c: altered(c, "run.json", swelling(8 << 20)), None),
        (lambda c: written(replace(c, code="", weights={"w": np.ones(4 << 20, np.float32)})), None),
    ],
)
def test_the_check_takes_a_few_megabytes_whatever_the_file_holds(checkpoint, make, cause):
    content = make(checkpoint)
    tracemalloc.start()
    try:
        with pytest.raises(ChalkError, match=cause) if cause else contextlib.nullcontext():
            check(content)
        assert tracemalloc.get_traced_memory()[1] < 5 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", [b"I32", b"U32"])
def test_floats_that_are_called_whole_numbers_are_refused(checkpoint, kind):
    def renamed(member):
        content = zipfile.ZipFile(io.BytesIO(written(checkpoint))).read(member)
        return altered(checkpoint, member, content.replace(b"F32", kind, 1))

    for opening, member in (read, "model"), (check, "model"), (read, "optimiser"):
        with pytest.raises(ChalkError, match=r"m\.zip is damaged.*not floating-point"):
            opening(renamed(f"{member}.safetensors"))
