"""The files of a saved model, written as one zip or as a folder."""

import json
import secrets
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from chalklm.errors import ChalkError
from chalklm.files.contents import finite
from chalklm.files.safetensors import write_safetensors
from chalklm.files.saving import replacing
from chalklm.graph import Array
from chalklm.records import to_json


@dataclass(frozen=True)
class Members:
    """Each kind of file, by its name."""

    records: Mapping[str, Any]  # JSON
    tensors: Mapping[str, Mapping[str, Array]]  # safetensors
    others: Mapping[str, bytes] = field(default_factory=dict)
    metadata: Mapping[str, str] | None = None  # for the header of each safetensors file

    def __post_init__(self) -> None:
        """A file that could not be opened must not take the place of one that can."""
        try:
            for arrays in self.tensors.values():
                for name, array in arrays.items():
                    finite(name, array)
        except ValueError as error:
            raise ChalkError(f"This model cannot be saved: {error}. Open an earlier save, or train again.") from error

    def write_zip(self, stream: IO[bytes]) -> None:
        """The same members always give the same bytes."""
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in self._small().items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
            for name, arrays in self.tensors.items():
                with archive.open(zipfile.ZipInfo(name), "w") as member:
                    write_safetensors(member, arrays, self.metadata)

    def write_folder(self, folder: Path) -> None:
        """Nothing appears in the folder until all is written. It may hold an earlier export, and nothing else."""
        small, folder = self._small(), folder.resolve()
        if folder.exists():
            names = {path.name for path in folder.iterdir()} if folder.is_dir() else {folder.name}
            if strangers := sorted(name for name in names - {*small, *self.tensors} if not name.startswith(".")):
                raise ChalkError(f"{folder} is in use ({strangers[0]} is there). Choose a new or empty folder.")
        partial = folder.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            partial.mkdir(parents=True)
            for name in [*small, *self.tensors]:
                with replacing(partial / name) as stream:
                    if name in small:
                        stream.write(small[name])
                    else:
                        write_safetensors(stream, self.tensors[name], self.metadata)
            if folder.exists():
                for path in partial.iterdir():
                    path.replace(folder / path.name)
            else:
                partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _small(self) -> dict[str, bytes]:
        return {name: json.dumps(to_json(record)).encode() for name, record in self.records.items()} | dict(self.others)
