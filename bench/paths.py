"""Where the benchmarks find things. A packed copy has the same layout as the repository."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BENCH = ROOT / "bench"
SITE = ROOT / "app" / "py" / "chalklm" / "site"
PAGES = ROOT / "build" / "bench" / "web"
TEXTS = ROOT / "build" / "bench" / "texts"
