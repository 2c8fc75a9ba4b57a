"""How a server is set up."""

from dataclasses import dataclass
from pathlib import Path

from chalklm.sizes import MB

QUOTA_MB = 5_000


@dataclass(frozen=True)
class Settings:
    data_dir: Path
    database: str | None = None  # a URL; without one, SQLite in data_dir
    storage: str | None = None  # a URL; without one, a folder in data_dir
    datasets: Path | None = None  # each file in it is a dataset, named by its stem
    site: Path = Path(__file__).parent.parent / "site"
    host: str = "127.0.0.1"
    public_url: str | None = None  # what pupils type, if that is not one of this machine's addresses
    printed_secret: str | None = None  # the hash of the secret in the link that the server prints
    quota_bytes: int = QUOTA_MB * MB  # of one class
    max_upload_bytes: int = 1_000 * MB
