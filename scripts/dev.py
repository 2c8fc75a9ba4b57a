"""Sets up .venv with the locked dependencies and builds the page, then serves it, tests it or lints it."""

import argparse
import os
import shutil
import subprocess
import sys
import venv

from cache import ROOT
from node import program

VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
EXTRAS = {"serve": "gpu", "quick": "test", "test": "test", "lint": "test,lint", "install": "test,lint"}
# What `quick` leaves out of tests/: all that needs the built page, a server or a GPU's driver, the long searches,
# and the comparisons with other libraries' programs and files.
SLOW = "bench docs foreign fuzz server torch engine/test_wgpu.py notebook/test_course.py released/test_server.py"


def run(name: str, *arguments: str) -> None:
    """A bare name is a program of .venv."""
    if code := subprocess.run([shutil.which(name, path=BIN) or BIN / name, *arguments], cwd=ROOT).returncode:
        sys.exit(code)


def build(*options: str) -> None:
    if not os.environ.get("CHALKLM_BUILT"):
        run("python", "scripts/build.py", *options)


def install(extra: str) -> None:
    """Does nothing if that was done for these very dependencies."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "requirements.lock").read_bytes()
    stamp = VENV / f"installed-{extra}"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing the {extra} dependencies into .venv", flush=True)
    if not any(BIN.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    options = ["--quiet", "--disable-pip-version-check", "--no-compile", "--constraint", "requirements.lock"]
    run("python", "-m", "pip", "install", *options, "--editable", f".[{extra}]")
    for part in {extra, *extra.split(",")}:
        (VENV / f"installed-{part}").write_bytes(wanted)


def serve(options: list[str]) -> None:
    build()
    run("python", "server.py", *options)


def pytest(*arguments: str) -> None:
    os.environ.update(CHALKLM_BUILT="1", OMP_NUM_THREADS="1", PYTHONUTF8="1", PYTHONWARNDEFAULTENCODING="1")
    run("python", "-m", "pytest", "-q", "--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile", *arguments)


def quick(options: list[str]) -> None:
    pytest("tests", *(f"--ignore=tests/{name}" for name in SLOW.split()), *options)


def test(options: list[str]) -> None:
    needs = subprocess.run([BIN / "python", "-m", "scripts.needs"], cwd=ROOT, stdout=subprocess.PIPE, text=True)
    os.environ["CHALKLM_CHROMIUM"] = needs.stdout.strip() or sys.exit(needs.returncode)
    build("--harness")
    # Apart, because Playwright keeps an event loop running, and the engine's tests start their own.
    for arguments in [options] if options else [["tests"], ["e2e"]]:
        pytest(*arguments)


def lint(options: list[str]) -> None:
    build("--harness")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run("lint-imports")
    run("python", "scripts/protocol.py", "--check")
    run("python", "scripts/api_types.py", "--check")
    for script in ("lint", "types"):
        run(program("npm"), "run", "--silent", script)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=EXTRAS)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="passed on to `chalklm serve` or pytest")
    arguments = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("ChalkLM needs Python 3.11 or later.")
    program("npm")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles nothing here, so every start would compile it all
    install(EXTRAS[arguments.job])
    try:
        if job := {"serve": serve, "quick": quick, "test": test, "lint": lint}.get(arguments.job):
            job(arguments.options)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
