"""Builds the pages, and packs everything for a host that cannot build them."""

import hashlib
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from bench.errors import BenchError
from bench.paths import BENCH, LESSONS, PAGES, ROOT, SOURCE, TEXTS, WHEELS


def _run(*command: str | Path) -> None:
    if subprocess.run(command, cwd=ROOT).returncode:
        raise BenchError("The build failed; its own message is above.")


def build_pages() -> None:
    """The benchmark pages, around the worker of a product that has been built."""
    vite = ROOT / "node_modules" / "vite" / "bin" / "vite.js"
    _run(shutil.which("node") or "node", vite, "build", "--config", BENCH / "web" / "vite.config.ts")


def build() -> None:
    """The product, then the benchmark pages. A packed copy is built already."""
    if (script := ROOT / "scripts" / "build.py").exists():
        _run(sys.executable, script, "--harness")  # which installs the peer
        build_pages()


def pack(folder: Path, texts: Path) -> Path:
    """Writes an archive in which `python -m bench` runs as it does here."""
    if not (texts / "shakespeare.txt").is_file():
        raise BenchError(f"shakespeare.txt is not in {texts}: name its folder with --texts.")
    members = {TEXTS / text.name: text for text in texts.glob("*.txt")}
    for tree in (BENCH, LESSONS, PAGES, SOURCE, WHEELS):
        members |= {path: path for path in tree.rglob("*") if path.is_file() and path.suffix not in (".pyc", ".gz")}
    folder.mkdir(parents=True, exist_ok=True)
    first_copies: dict[bytes, str] = {}
    with tarfile.open(target := folder / "bench.tar.gz", "w:gz", compresslevel=4) as archive:
        for place, source in members.items():
            member = archive.gettarinfo(source, place.relative_to(ROOT).as_posix())
            first = first_copies.setdefault(hashlib.sha256(source.read_bytes()).digest(), member.name)
            if first != member.name:  # both sets of pages hold the whole runtime
                member.type, member.linkname, member.size = tarfile.LNKTYPE, first, 0
            with source.open("rb") as content:
                archive.addfile(member, content)
    return target
