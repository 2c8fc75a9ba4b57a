"""Where the benchmarks find things. A packed copy has the same layout as the repository."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BENCH = ROOT / "bench"
LESSONS = ROOT / "app" / "static" / "languages" / "en" / "lessons"
SOURCE = ROOT / "app" / "py"
SITE = SOURCE / "chalklm" / "site"
PAGES = ROOT / "build" / "bench" / "web"
WHEELS = ROOT / "build" / "bench" / "wheels"  # of pure Python, for rivals that a host lacks
TEXTS = ROOT / "build" / "bench" / "texts"


def worker_files() -> dict[str, str]:
    """This package's Python by path, to be handed to a worker."""
    return {path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in BENCH.rglob("*.py")}
