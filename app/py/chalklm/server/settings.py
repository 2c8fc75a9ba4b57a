"""Where the server keeps and finds things."""

from dataclasses import dataclass, field
from pathlib import Path

import platformdirs


@dataclass(frozen=True)
class Settings:
    data_dir: Path = field(default_factory=lambda: platformdirs.user_data_path("chalklm", appauthor=False))
    datasets: Path | None = None  # each file in it is a dataset, named by its stem
    site: Path = Path(__file__).parent.parent / "site"
    max_upload_bytes: int = 1 << 30
