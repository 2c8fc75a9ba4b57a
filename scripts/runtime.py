"""Gathers what the worker runs: Pyodide, wheels, and our own Python with its shaders."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import bytecode
from cache import ROOT, cached
from zips import write_zip

PYODIDE = ROOT / "node_modules" / "pyodide"
PLATFORM = ["--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14"]
UNUSED_IN_WHEELS = re.compile(r"(^|/)(tests|f2py|_pyinstaller|_examples|include)/|\.(pyi|pxd|a|h|c)$")
NOT_FOR_THE_BROWSER = shutil.ignore_patterns(".*", "__pycache__", "site", "server", "cli", "__main__.py")


def gather(out: Path, python: str | None) -> None:
    for name in ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"):
        shutil.copy(PYODIDE / name, out)
    lock = json.loads((PYODIDE / "pyodide-lock.json").read_bytes())
    (out / "pyodide-lock.json").write_text(json.dumps({"info": lock["info"], "packages": {}}), "utf-8")
    shutil.copy(bytecode.in_place_of_source(PYODIDE / "python_stdlib.zip", python), out)
    lines = [line.strip() for line in (ROOT / "app" / "wheels.txt").read_text("utf-8").splitlines()]
    wheels = [bytecode.in_place_of_source(_wheel(line), python) for line in lines if line and not line.startswith("#")]
    for wheel in wheels:
        shutil.copy(wheel, out / f"{_project(wheel.name)}.zip")
    _bundle(out / "chalklm.zip", _wheels_by_module(wheels), python)


def _wheel(requirement: str) -> Path:
    """Downloads a wheel, checks its hash, and drops what a browser has no use for."""

    def make(out: Path) -> None:
        print(f"Downloading {requirement.split()[0]} for the browser")
        with tempfile.TemporaryDirectory() as scratch:
            listing = Path(scratch) / "wheel.txt"
            listing.write_text(requirement, "utf-8")
            options = ["--no-deps", "--only-binary=:all:", "--require-hashes", *PLATFORM]
            pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
            subprocess.run([*pip, "download", *options, "-r", listing, "-d", scratch], check=True)
            [path] = Path(scratch).glob("*.whl")
            with zipfile.ZipFile(path) as whole, zipfile.ZipFile(out / path.name, "w") as trimmed:
                for member in whole.infolist():
                    if not UNUSED_IN_WHEELS.search(member.filename):
                        trimmed.writestr(member, whole.read(member))

    return next(cached("wheel", (requirement + UNUSED_IN_WHEELS.pattern).encode(), make).iterdir())


def _project(text: str) -> str:
    """The normalised project name with which a wheel's file name or a requirement begins."""
    return re.split(r"-\d|[^\w.-]", text)[0].lower().replace("-", "_").replace(".", "_")


def _wheels_by_module(wheels: list[Path]) -> dict[str, list[str]]:
    """For each importable name, the projects to unpack: its own, and those that it depends on."""
    owners: dict[str, str] = {}
    requires: dict[str, set[str]] = {}
    for wheel in wheels:
        project = _project(wheel.name)
        with zipfile.ZipFile(wheel) as archive:
            names = archive.namelist()
            metadata = archive.read(next(name for name in names if name.endswith(".dist-info/METADATA"))).decode()
        owners |= {top: project for name in names if (top := re.split(r"/|\.py", name)[0]).isidentifier()}
        requires[project] = {_project(line) for line in re.findall(r"^Requires-Dist: (?!.*extra)(.*)", metadata, re.M)}

    def closure(project: str) -> set[str]:
        return {project}.union(*(closure(other) for other in requires[project] & requires.keys()))

    return {module: sorted(closure(project)) for module, project in sorted(owners.items())}


def _bundle(path: Path, wheels: dict[str, list[str]], python: str | None) -> None:
    """Our package. The source stays beside the bytecode, since users read it in the page."""
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch) / "chalklm"
        shutil.copytree(ROOT / "app" / "py" / "chalklm", package, ignore=NOT_FOR_THE_BROWSER)
        for language in (ROOT / "app" / "shaders").glob("*/"):
            shutil.copytree(language, package / "shaders" / language.name)
        (package / "browser" / "wheels.json").write_text(json.dumps(wheels), "utf-8")
        if python:
            bytecode.compile_folder(Path(scratch), python, "--invalidation-mode", "checked-hash")
        write_zip(Path(scratch), path)
