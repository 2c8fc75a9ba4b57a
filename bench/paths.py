"""Where the benchmarks find things. A packed copy has the same layout as the repository."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BENCH = ROOT / "bench"
LESSONS = ROOT / "docs" / "lessons"
SOURCE = ROOT / "app" / "py"
SITE = SOURCE / "chalklm" / "site"
PAGES = ROOT / "build" / "bench" / "web"
TEXTS = ROOT / "build" / "bench" / "texts"


def worker_files() -> dict[str, str]:
    """This package's Python by path, to be handed to a worker."""
    return {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in BENCH.rglob("*.py")}
