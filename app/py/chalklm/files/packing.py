"""In how many bits an opened model's matrices are kept, and whether it then fits."""

from typing import Literal

import numpy as np

from chalklm.backends import Backend
from chalklm.errors import ChalkError
from chalklm.files.archive import MAX_MODEL_BYTES
from chalklm.graph import Held, Packed, Storage
from chalklm.graph.packed import stored_bytes
from chalklm.models import LanguageModel
from chalklm.sizes import format_bytes, format_excess

Bits = Literal[8, 16, 32] | None  # None keeps them as their file has them
CHAT_TOKENS = 1024  # what is allowed for in the KV cache


def check_bits(bits: object) -> None:
    if bits not in (None, 8, 16, 32):
        raise ChalkError(f"Weights cannot be kept in {bits!r:.20} bits. Choose 8, 16 or 32.")


def storage_for(dimensions: int, own: Storage, bits: Bits) -> Storage:
    """Gains and biases are few, and stay f32. Of the two 16-bit forms, the file's own loses nothing."""
    if dimensions != 2 or bits == 32:
        return "f32"
    return "q8" if bits == 8 else "f16" if bits == 16 and own in ("f32", "q8") else own


def repacked(values: Held, bits: Bits) -> Held:
    storage = storage_for(len(values.shape), values.storage if isinstance(values, Packed) else "f32", bits)
    if isinstance(values, Packed):
        return values.numbers() if storage == "f32" else values.to(storage)
    if storage == "f16" and np.abs(values).max(initial=0) > np.finfo(np.float16).max:
        storage = "bf16"
    return values if storage == "f32" else Packed.of(values, storage)


def check_room(name: str, model: LanguageModel, backend: Backend | None) -> int:
    """Gives about the bytes that it takes to write with the model: its weights, and the keys and values of a chat."""
    config, weights = model.config, model.parameters().values()
    cache = 2 * 4 * config.layers * min(config.context, CHAT_TOKENS) * config.kv_count * config.head_width
    needed = cache + sum(weight.variable.nbytes for weight in weights)
    limit = min(backend.memory_limit, MAX_MODEL_BYTES) if backend else MAX_MODEL_BYTES
    if needed <= limit:
        return needed
    least = cache + sum(stored_bytes(weight.size, storage_for(weight.ndim, "f32", 8)) for weight in weights)
    needs, room = format_excess(needed, limit), format_bytes(limit)
    if least <= limit:
        raise ChalkError(
            f"{name} needs {needs}, and there is room for {room}. With 8-bit weights (--bits 8) it needs "
            f"{format_bytes(least)}."
        )
    raise ChalkError(f"{name} needs {needs}, and there is room for {room}. Choose a smaller model.")
