import io
import json

import numpy as np
import pytest
import safetensors.numpy

from chalklm.errors import ChalkError
from chalklm.files.safetensors import SafetensorsReader, write_safetensors

RANDOM = np.random.default_rng(0)
TENSORS = {
    "odd bytes": np.arange(3, dtype=np.uint8),
    "matrix": RANDOM.normal(size=(3, 5)).astype(np.float32),
    "half": RANDOM.normal(size=7).astype(np.float16),
    "past one chunk": RANDOM.normal(size=300_000).astype(np.float32),
    "scalar": np.array(2**40),
    "empty": np.zeros((0, 4), np.float32),
}


def read(content):
    return dict(SafetensorsReader(io.BytesIO(content), len(content), "w.safetensors"))


def assert_equal(found, wanted):
    assert found.keys() == wanted.keys()
    for name in wanted:
        np.testing.assert_array_equal(found[name], wanted[name], strict=True)


def test_the_library_reads_ours():
    tensors, stream = TENSORS | {"transposed": TENSORS["matrix"].T}, io.BytesIO()
    write_safetensors(stream, tensors, {"format": "pt"})
    assert_equal(safetensors.numpy.load(stream.getvalue()), tensors)


def test_we_read_the_librarys():
    assert_equal(read(safetensors.numpy.save(TENSORS, {"format": "pt"})), TENSORS)


def file_of(header, data=bytes(8)):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def entry(shape=(2,), offsets=(0, 8), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


def test_bfloat16_is_widened():
    content = file_of({"x": entry(offsets=(0, 4), dtype="BF16")}, bytes.fromhex("803f20c0"))
    assert_equal(read(content), {"x": np.array([1, -2.5], np.float32)})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "header claims"),
        (b"\xff" * 64, "header claims"),
        (file_of([]), "should be an object"),
        (file_of(b"[" * 100_000), "64 levels deep"),
        (file_of({"x": entry((2**20, 2**20), (0, 2**42))}), "impossible shape"),
        (file_of({"x": entry((-1, -2))}), "impossible shape"),
        (file_of({"x": entry((3,))}), "does not fit"),
        (file_of({"x": entry(), "y": entry()}), "does not fit"),
        (file_of({"x": entry()}, bytes(5)), "need 8 bytes and it has 5"),
        (file_of({"x": entry(dtype="F8_E4M3")}), "Save it as F32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_header_is_refused_before_any_tensor_is_read(content, cause):
    with pytest.raises(ChalkError, match=cause):
        SafetensorsReader(io.BytesIO(content), len(content), "w.safetensors")
