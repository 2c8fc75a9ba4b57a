"""Compiles the browser's Python beforehand, which shortens the page's start."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cache import cached
from zips import write_zip


def find_python_314() -> str | None:
    """Bytecode suits only the version that wrote it, and Pyodide is Python 3.14."""
    if sys.version_info[:2] == (3, 14):
        return sys.executable
    found = os.environ.get("CHALKLM_PYTHON314") or shutil.which("python3.14")
    # A version manager's shim can be on PATH and yet refuse to run.
    return found if found and subprocess.run([found, "-I", "-V"], capture_output=True).returncode == 0 else None


def compile_folder(folder: Path, python: str, *options: str) -> None:
    # -I, because pip's isolated build sets PYTHONPATH for another Python.
    subprocess.run([python, "-I", "-m", "compileall", "-q", "-s", folder, *options, folder], check=True)


def in_place_of_source(archive: Path, python: str | None) -> Path:
    """A wheel or zip whose .py files have become .pyc files. Without Python 3.14, the archive as it is."""
    if python is None:
        return archive

    def make(out: Path) -> None:
        print(f"Compiling {archive.name} to bytecode")
        with tempfile.TemporaryDirectory() as scratch:
            shutil.unpack_archive(archive, folder := Path(scratch), "zip")
            compile_folder(folder, python, "-b", "--invalidation-mode", "unchecked-hash")
            for source in list(folder.rglob("*.py")):
                source.unlink()
            write_zip(folder, out / archive.name)

    return cached("bytecode", archive.name.encode() + archive.read_bytes(), make) / archive.name
