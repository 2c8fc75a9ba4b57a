"""Builds docs/ into the searchable site that the page holds as its Help."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from cache import ROOT, cached

DOCS = ROOT / "docs"
SETTINGS = DOCS / "site"
OUTSIDE = [ROOT / "CHANGELOG.md", ROOT / "app" / "static" / "languages" / "en" / "glossary.md"]
UNUSED = shutil.ignore_patterns(".buildinfo", "objects.inv", "*.map", "*.LICENSE.txt", "debug.css", "skeleton.css")


def _sphinx() -> Path:
    """A folder of its own, so that the build needs nothing installed."""
    listing = SETTINGS / "requirements.txt"

    def install(out: Path) -> None:
        print("Downloading Sphinx, which builds the manual", flush=True)
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "install"]
        options = ["--no-deps", "--only-binary=:all:", "--no-compile", "--root-user-action=ignore"]
        subprocess.run([*pip, *options, "--target", out, "-r", listing], check=True)

    python = f"{sys.implementation.cache_tag} {sysconfig.get_platform()}"
    return cached("sphinx", listing.read_bytes() + python.encode(), install)


def _build(out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pages = shutil.copytree(DOCS, Path(scratch) / "pages", ignore=shutil.ignore_patterns(SETTINGS.name))
        for page in OUTSIDE:
            shutil.copy(page, pages / page.name.lower())
        sphinx = [sys.executable, "-m", "sphinx", "--quiet", "-c", str(SETTINGS), "-d", f"{scratch}/trees"]
        subprocess.run([*sphinx, pages, out], check=True, env=os.environ | {"PYTHONPATH": str(_sphinx())})


def gather(folder: Path) -> None:
    sources = [Path(__file__).resolve(), *OUTSIDE, *sorted(DOCS.rglob("*.*"))]
    inputs = b"".join(path.relative_to(ROOT).as_posix().encode() + path.read_bytes() for path in sources)
    shutil.copytree(cached("manual", inputs, _build), folder, ignore=UNUSED)
