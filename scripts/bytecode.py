"""Compiles the browser's Python beforehand, which shortens its imports and the download.

Bytecode suits only the version of Python that wrote it, so the compilers run in Pyodide itself.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import wheels
from cache import ROOT, cached
from node import program

COMPILER = ROOT / "scripts" / "wheels.txt"
# No docstrings, no columns in tracebacks, and the same time stamp in every build.
SMALL = {"PYTHONOPTIMIZE": "2", "PYTHONNODEBUGRANGES": "1", "SOURCE_DATE_EPOCH": "1000000000"}
PY_COMPILE = """
import sys
sys.path.append("compiler")
from pyodide_build.cli.py_compile import main
main(["archives", "--silent"], standalone_mode=False)
"""
COMPILE_ALL = """
from compileall import compile_dir
from py_compile import PycInvalidationMode
assert compile_dir(".", ddir="", quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
"""


def _run_in_pyodide(code: str, folder: Path, environment: dict[str, str]) -> None:
    command = [program("node"), str(ROOT / "scripts" / "python.js"), code, json.dumps(environment)]
    subprocess.run(command, cwd=folder, check=True)


def in_place_of_source(archives: list[Path]) -> list[Path]:
    """The same wheels and zips, through `pyodide py-compile`: their .py files have become .pyc files."""

    def make(out: Path) -> None:
        print("Compiling the browser's libraries to bytecode", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            for wheel in wheels.listed_in(COMPILER):
                shutil.unpack_archive(wheel, Path(scratch, "compiler"), "zip")
            (folder := Path(scratch, "archives")).mkdir()
            for archive in archives:
                shutil.copy(archive, folder)
            _run_in_pyodide(PY_COMPILE, Path(scratch), SMALL)
            shutil.copytree(folder, out, dirs_exist_ok=True)

    inputs = b"".join(path.read_bytes() for path in [Path(__file__), COMPILER, *archives])
    return sorted(cached("bytecode", inputs, make).iterdir())


def beside_source(package: Path) -> None:
    """For our own package, whose source users read in the page. `pyodide py-compile` can only replace the source."""
    _run_in_pyodide(COMPILE_ALL, package, {})
