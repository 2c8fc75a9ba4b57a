"""Gathers what the worker runs: Pyodide, wheels, and our own Python with its shaders."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import bytecode
import wheels
from cache import ROOT
from wheels import project_of
from zips import write_zip

PYODIDE = ROOT / "node_modules" / "pyodide"
# Of the standard library, what a model's code has little use for. It is fetched on first use, as the wheels are.
RARELY_USED = re.compile(
    r"(_pydatetime|_pyio|_pyrepl|argparse|bdb|compileall|configparser|doctest|ftplib|http|imaplib|mailbox|modulefinder"
    r"|multiprocessing|optparse|pdb|pickletools|plistlib|poplib|profile|pstats|pydoc|smtplib|socketserver|tarfile"
    r"|tomllib|trace|unittest|wave|wsgiref|xmlrpc)(\.pyc?)?"
)
NOT_FOR_THE_BROWSER = shutil.ignore_patterns(".*", "__pycache__", "site", "server", "cli", "__main__.py")
ON_FIRST_USE = ("classroom", "data.readers", "notebook", "torch")  # of our own package


def gather(out: Path, library: Path) -> None:
    """`library` gets the Python that every worker needs, of which snapshot.ts then makes one more file in `out`."""
    for name in ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"):
        shutil.copy(PYODIDE / name, out)
    lock = json.loads((PYODIDE / "pyodide-lock.json").read_bytes())
    (out / "pyodide-lock.json").write_text(json.dumps({"info": lock["info"], "packages": {}}), "utf-8")
    listed = wheels.listed_in(ROOT / "app" / "wheels.txt")
    for archive in bytecode.in_place_of_source([PYODIDE / "python_stdlib.zip", *listed]):
        if archive.name == "python_stdlib.zip":
            shutil.unpack_archive(archive, library)
        elif (project := project_of(archive.name)) == "numpy":
            _add_numpy(archive, library / "site-packages")
        else:
            shutil.copy(archive, out / f"{project}.zip")
    rare = _set_aside_rarely_used(library, out / "stdlib.zip")
    absent = wheels.by_module(listed) | {module: ["stdlib"] for module in rare}
    absent |= {f"chalklm.{name}": [project_of(f"chalklm_{name}")] for name in ON_FIRST_USE}
    _add_package(package := library / "site-packages" / "chalklm", absent)
    for name in ON_FIRST_USE:
        with tempfile.TemporaryDirectory() as scratch:
            shutil.move(package.joinpath(*name.split(".")), Path(scratch, "chalklm", *name.split(".")))
            write_zip(Path(scratch), out / f"{project_of(f'chalklm_{name}')}.zip")


def _set_aside_rarely_used(library: Path, archive: Path) -> list[str]:
    """Gives the names of the modules that it has moved."""
    paths = sorted(path for path in library.iterdir() if RARELY_USED.fullmatch(path.name))
    with tempfile.TemporaryDirectory() as scratch:
        for path in paths:
            shutil.move(path, scratch)
        write_zip(Path(scratch), archive)
    return [path.stem for path in paths]


def _add_numpy(wheel: Path, folder: Path) -> None:
    """Only the licences stay of its metadata, since Pyodide takes no snapshot with a package that it has recognised."""
    shutil.unpack_archive(wheel, folder, "zip")
    [metadata] = folder.glob("numpy-*.dist-info")
    (metadata / "licenses").rename(folder / "numpy" / "licenses")
    shutil.rmtree(metadata)


def _add_package(package: Path, absent: dict[str, list[str]]) -> None:
    """Our package. The source stays beside the bytecode, since users read it in the page."""
    shutil.copytree(ROOT / "app" / "py" / "chalklm", package, ignore=NOT_FOR_THE_BROWSER)
    for language in (ROOT / "app" / "shaders").glob("*/"):
        shutil.copytree(language, package / "shaders" / language.name)
    (package / "browser" / "wheels.json").write_text(json.dumps(absent), "utf-8")
    bytecode.beside_source(package)
