"""torch.save and torch.load, in PyTorch's own zip format.

A file's pickle may name only the few things in `_ALLOWED`, none of which can run code. Storages are read as plain
numbers, and each tensor is checked to lie inside its own.
"""

from __future__ import annotations

import collections
import io
import math
import pickle
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from chalklm.graph import Array
from chalklm.torch import dtypes
from chalklm.torch.cells import contiguous_strides
from chalklm.torch.errors import NotCoveredError
from chalklm.torch.handle import Tensor, array_of, from_array, function
from chalklm.torch.nn.module import Module, Parameter

MOST_EXPANSION = 1000  # a tensor may repeat its storage's numbers so many times over, or have a million
_STORAGES = {"Bool": "bool", "Byte": "uint8", "Char": "int8", "Short": "int16", "Int": "int32", "Long": "int64"}
_STORAGES |= {"Half": "float16", "BFloat16": "bfloat16", "Float": "float32", "Double": "float64"}
_STORAGE_NAMES = {dtypes.NAMED[kind]: f"{name}Storage" for name, kind in _STORAGES.items()}


@dataclass(frozen=True)
class _Name:
    """Of something in real PyTorch."""

    module: str
    name: str

    def __call__(self) -> None:
        """pickle asks that it could be called."""


class _Saver(pickle._Pickler):
    """Python's own pickler, since the one in C would look each name up."""

    write: Callable[[bytes], Any]

    def __init__(self, file: IO[bytes], archive: zipfile.ZipFile) -> None:
        super().__init__(file, protocol=2)
        self.archive = archive

    def persistent_id(self, thing: Any) -> Any:
        if not isinstance(thing, _Storage):
            return None
        key, kind = str(len(self.archive.filelist)), _STORAGE_NAMES[thing.tensor.dtype]
        self.archive.writestr(f"archive/data/{key}", array_of(thing.tensor).tobytes())
        return "storage", _Name("torch", kind), key, "cpu", thing.tensor.numel()

    def save(self, thing: Any, save_persistent_id: bool = True) -> None:
        if isinstance(thing, dtypes.dtype):
            thing = _Name("torch", thing.name)
        if isinstance(thing, _Name):
            self.write(pickle.GLOBAL + f"{thing.module}\n{thing.name}\n".encode())
        else:
            super().save(thing, save_persistent_id)  # type: ignore[misc]

    def reducer_override(self, thing: Any) -> Any:
        hooks: dict[str, Any] = collections.OrderedDict()
        if isinstance(thing, Parameter):
            return _Name("torch._utils", "_rebuild_parameter"), (thing.detach(), thing.requires_grad, hooks)
        if isinstance(thing, Tensor):
            layout = 0, tuple(thing.shape), contiguous_strides(thing.shape)
            return _Name("torch._utils", "_rebuild_tensor_v2"), (_Storage(thing), *layout, thing.requires_grad, hooks)
        if isinstance(thing, dtypes.Size):
            return _Name("torch", "Size"), (tuple(thing),)
        if isinstance(thing, dtypes.device):
            return _Name("torch", "device"), (str(thing),)
        if isinstance(thing, Module):
            raise NotCoveredError("Saving a whole module", "Save its state_dict().")
        return NotImplemented


@dataclass(frozen=True, eq=False)
class _Storage:
    tensor: Tensor


@function
def save(obj: Any, f: Any) -> None:
    whole, pickled = io.BytesIO(), io.BytesIO()  # so that a failure leaves an older file as it was
    with zipfile.ZipFile(whole, "w") as archive:
        _Saver(pickled, archive).dump(obj)
        for name, content in {"data.pkl": pickled.getvalue(), "byteorder": b"little", "version": b"3\n"}.items():
            archive.writestr(f"archive/{name}", content)
    if hasattr(f, "write"):
        f.write(whole.getbuffer())
    else:
        with open(f, "wb") as file:
            file.write(whole.getbuffer())


def _tensor(storage: Array, offset: int, shape: Any, strides: Any, requires_grad: bool = False, *rest: Any) -> Tensor:
    if math.prod(shape) > max(MOST_EXPANSION * storage.size, 10**6):
        raise ValueError("a tensor is far larger than its numbers")
    steps = [stride * storage.itemsize for stride in strides]
    numbers = np.ndarray(shape, storage.dtype, storage, offset * storage.itemsize, steps)  # it checks the bounds
    return from_array(numbers.copy()).requires_grad_(requires_grad)


def _bytes(text: str, encoding: str) -> bytes:
    return text.encode("latin-1")


_ALLOWED: dict[tuple[str, str], Any] = {
    ("collections", "OrderedDict"): collections.OrderedDict,
    ("collections", "Counter"): collections.Counter,
    ("__builtin__", "set"): set,
    ("builtins", "set"): set,
    ("_codecs", "encode"): _bytes,
    ("torch._utils", "_rebuild_tensor_v2"): _tensor,
    ("torch._utils", "_rebuild_parameter"): lambda data, requires_grad, hooks: Parameter(data, requires_grad),
    ("torch", "Size"): dtypes.Size,
    ("torch", "device"): dtypes.device,
    **{("torch", name): kind for kind, name in _STORAGE_NAMES.items()},
    **{("torch", kind.name): kind for kind in _STORAGE_NAMES},
}


class _Loader(pickle._Unpickler):
    stack: list[Any]

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.folder = archive, archive.namelist()[0].partition("/")[0]
        super().__init__(io.BytesIO(archive.read(f"{self.folder}/data.pkl")))

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(
                f"This file holds a {module}.{name}, and loading that could run code. "
                "Save only tensors, numbers, strings, lists and dictionaries, such as a state_dict()."
            )
        return _ALLOWED[module, name]

    def persistent_load(self, described: Any) -> Array:
        _, kind, key, _, _ = described
        data = self.archive.read(f"{self.folder}/data/{key}")
        if kind is dtypes.bfloat16:  # which is the first half of a float32
            return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)
        return np.frombuffer(data, kind.numpy)

    def _set_attributes(self) -> None:
        """A state_dict has a note of versions, which is dropped. Nothing else may have its attributes set."""
        self.stack.pop()
        if type(self.stack[-1]) is not collections.OrderedDict:
            raise pickle.UnpicklingError("This file holds an object that is not a tensor or a plain value.")

    dispatch = pickle._Unpickler.dispatch | {pickle.BUILD[0]: _set_attributes}  # type: ignore[assignment]


@function
def load(f: Any, map_location: Any = None, *, weights_only: bool | None = None, mmap: bool | None = None) -> Any:
    try:
        with zipfile.ZipFile(f) as archive:
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ValueError("it is compressed")
            return _Loader(archive).load()
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError, AttributeError, EOFError) as error:
        raise RuntimeError(
            f"This is not a file from torch.save in PyTorch 1.6 or later, or it is damaged: {error}"
        ) from None
