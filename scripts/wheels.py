"""Wheels for Pyodide, from lists that pin them by hash."""

import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from cache import cached

PLATFORM = ["--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14"]
UNUSED_IN_WHEELS = re.compile(
    r"(^|/)(tests|f2py|_pyinstaller|_examples|include)/|/(conftest|lapack_lite)\.|\.(pyi|pyd|pxd|a|h|c)$"
)


def listed_in(listing: Path) -> list[Path]:
    lines = [line.strip() for line in listing.read_text("utf-8").splitlines()]
    return [_download(line) for line in lines if line and not line.startswith("#")]


def _download(requirement: str) -> Path:
    """Downloads a wheel, checks its hash, and drops what a browser has no use for."""

    def make(out: Path) -> None:
        print(f"Downloading {requirement.split()[0]} for Pyodide")
        with tempfile.TemporaryDirectory() as scratch:
            listing = Path(scratch) / "wheel.txt"
            listing.write_text(requirement, "utf-8")
            options = ["--no-deps", "--only-binary=:all:", "--require-hashes", *PLATFORM]
            options += requirement.partition("#")[2].split()  # such as another platform
            pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
            subprocess.run([*pip, "download", *options, "-r", listing, "-d", scratch], check=True)
            [path] = Path(scratch).glob("*.whl")
            with zipfile.ZipFile(path) as whole, zipfile.ZipFile(out / path.name, "w") as trimmed:
                for member in whole.infolist():
                    if not UNUSED_IN_WHEELS.search(member.filename):
                        trimmed.writestr(member, whole.read(member))

    return next(cached("wheel", (requirement + UNUSED_IN_WHEELS.pattern).encode(), make).iterdir())


def project_of(text: str) -> str:
    """The normalised project name with which a wheel's file name or a requirement begins."""
    return re.split(r"-\d|[^\w.-]", text)[0].lower().replace("-", "_").replace(".", "_")


def by_module(wheels: list[Path]) -> dict[str, list[str]]:
    """For each importable name, the projects to unpack: its own, and those that it depends on."""
    owners: dict[str, str] = {}
    requires: dict[str, set[str]] = {}
    for wheel in wheels:
        project = project_of(wheel.name)
        with zipfile.ZipFile(wheel) as archive:
            names = archive.namelist()
            metadata = archive.read(next(name for name in names if name.endswith(".dist-info/METADATA"))).decode()
        owners |= {top: project for name in names if (top := re.split(r"/|\.py", name)[0]).isidentifier()}
        requires[project] = {
            project_of(line) for line in re.findall(r"^Requires-Dist: (?!.*extra)(.*)", metadata, re.M)
        }

    def closure(project: str) -> set[str]:
        return {project}.union(*(closure(other) for other in requires[project] & requires.keys()))

    return {module: sorted(closure(project) - {"numpy"}) for module, project in sorted(owners.items())}
