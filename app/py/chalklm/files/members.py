"""The files of a saved model, written as one zip."""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any

from chalklm.errors import ChalkError
from chalklm.files.archive import MAX_UNPACKED_BYTES
from chalklm.files.contents import finite_held
from chalklm.files.safetensors import safetensors_header, write_safetensors
from chalklm.files.streaming import json_files
from chalklm.graph import Held
from chalklm.sizes import format_bytes, format_excess


@dataclass(frozen=True)
class Members:
    """Each kind of file, by its name."""

    records: Mapping[str, Any]  # JSON
    tensors: Mapping[str, Mapping[str, Held]]  # safetensors
    others: Mapping[str, bytes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A file that could not be opened must not take the place of one that can."""
        try:
            for arrays in self.tensors.values():
                for name, array in arrays.items():
                    finite_held(name, array)
        except ValueError as error:
            raise ChalkError(f"This model cannot be saved: {error}. Open an earlier save, or train again.") from error

    def write_zip(self, stream: IO[bytes]) -> None:
        """The same members always give the same bytes."""
        small = {**json_files(self.records), **self.others}
        sizes = {
            name: len(safetensors_header(arrays)) + sum(array.nbytes for array in arrays.values())
            for name, arrays in self.tensors.items()
        }
        if (size := sum(sizes.values()) + sum(map(len, small.values()))) > MAX_UNPACKED_BYTES:
            raise ChalkError(
                f"This file would hold {format_excess(size, MAX_UNPACKED_BYTES)}, and one of over "
                f"{format_bytes(MAX_UNPACKED_BYTES)} could not be opened again. Export the model instead."
            )
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in small.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
            for name, arrays in self.tensors.items():
                entry = zipfile.ZipInfo(name)
                entry.file_size = sizes[name]  # from which zipfile decides on 64-bit sizes
                with archive.open(entry, "w") as member:
                    write_safetensors(member, arrays)
