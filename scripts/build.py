"""Builds the page into app/py/chalklm/site. Needs npm and pip, and nothing installed in Python."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import runtime
import starters
from cache import CACHE, ROOT, fresh


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"The build needs {name}. Install Node.js 20.19 or later, which has it.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--harness", action="store_true", help="also build the test harness, into build/harness")
    arguments = parser.parse_args()
    wanted, installed = ROOT / "package-lock.json", ROOT / "node_modules" / ".package-lock.json"
    if not installed.exists():
        subprocess.run([program("npm"), "ci", "--loglevel=error"], cwd=ROOT, check=True)
    elif _missing(wanted, installed):
        subprocess.run([program("npm"), "install", "--no-save", "--loglevel=error"], cwd=ROOT, check=True)
    python = runtime.find_python_314()
    if python is None:
        print("No python3.14 on PATH or in CHALKLM_PYTHON314: building without bytecode, so the page starts slower.")
    runtime.gather(fresh(ROOT / "build" / "runtime"), python)
    starters.gather(fresh(ROOT / "build" / "public"))
    vite = [program("node"), str(ROOT / "node_modules" / "vite" / "bin" / "vite.js"), "build", "--logLevel", "warn"]
    for mode in ["parquet", "production", *["harness"] * arguments.harness]:
        subprocess.run([*vite, "--mode", mode], cwd=ROOT, check=True, env=os.environ | {"CHALKLM_CACHE": str(CACHE)})


def _missing(wanted: Path, installed: Path) -> bool:
    """Whether the lock file names a version of a package that npm has not installed."""
    needs, has = (json.loads(lock.read_bytes())["packages"] for lock in (wanted, installed))
    return any(
        has.get(name, {}).get("version") != entry["version"]
        for name, entry in needs.items()
        if name and not entry.get("optional")
    )


if __name__ == "__main__":
    main()
