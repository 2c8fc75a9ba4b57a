"""The member that says which of our formats a zip is in, and in which version."""

from dataclasses import dataclass, field
from typing import Any

from chalklm.errors import ChalkError
from chalklm.files.archive import Archive
from chalklm.records import known_fields

MANIFEST = "chalklm.json"
MAX_BYTES = 64 << 10


@dataclass(frozen=True)
class Manifest:
    format: str
    version: int
    name: str = "model"
    requires: list[str] = field(default_factory=list)  # features without which a reader would give wrong outputs
    step: int = 0  # the run's, repeated here so that a server need not parse a long history
    id: str = ""  # the run's
    parent: str | None = None  # the id of the run that it was fine-tuned from
    origin: dict[str, Any] | None = None  # the choices that it was started with
    private: bool = False  # whether it has learnt from other people's messages
    base: str = ""  # of an adapter, or of changes: a checksum of the model that they were made to
    vocab_size: int = 0  # and the size of that model's vocabulary


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    features: frozenset[str] = frozenset()  # what `requires` may name

    def manifest(self, **entries: Any) -> Manifest:
        return Manifest(f"chalklm-{self.name}", self.version, **entries)

    def read_manifest(self, archive: Archive) -> Manifest:
        """A newer version is refused before anything else is asked of it."""
        record = archive.json(MANIFEST, dict[str, Any], MAX_BYTES) if MANIFEST in archive.sizes else {}
        if record.get("format") != self.manifest().format:
            raise ChalkError(
                f"{archive.name} is a zip but not a ChalkLM {self.name}. Choose a file that ChalkLM saved as one."
            )
        newer = ChalkError(f"{archive.name} was saved by a newer ChalkLM. Upgrade to open it.")
        if isinstance(version := record.get("version"), int | float) and version > self.version:
            raise newer
        manifest = known_fields(Manifest, record, MANIFEST)
        if not self.features.issuperset(manifest.requires):
            raise newer
        if manifest.version < 1 or not 0 <= manifest.step < 2**31:
            raise ValueError(f"{MANIFEST} gives an impossible version or step")
        return manifest
