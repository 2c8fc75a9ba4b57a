"""Builds the page into app/py/chalklm/site. Needs npm and pip, and nothing installed in Python."""

import argparse
import json
import os
import shutil
import subprocess
import sys

import bytecode
import runtime
import starters
from cache import CACHE, ROOT, fresh


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"The build needs {name}. Install Node.js 20.19 or later, which has it.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--harness", action="store_true", help="also build the test harness, into build/harness")
    arguments = parser.parse_args()
    if not _packages_are_installed():
        subprocess.run([program("npm"), "install", "--no-save", "--loglevel=error"], cwd=ROOT, check=True)
    python = bytecode.find_python_314()
    if python is None:
        print("No python3.14 on PATH or in CHALKLM_PYTHON314: building without bytecode, so the page starts slower.")
    runtime.gather(fresh(ROOT / "build" / "runtime"), python)
    starters.gather(fresh(ROOT / "build" / "public"))
    vite = [program("node"), str(ROOT / "node_modules" / "vite" / "bin" / "vite.js"), "build", "--logLevel", "warn"]
    for mode in ["parquet", "production", *["harness"] * arguments.harness]:
        subprocess.run([*vite, "--mode", mode], cwd=ROOT, check=True, env=os.environ | {"CHALKLM_CACHE": str(CACHE)})


def _packages_are_installed() -> bool:
    """Whether node_modules holds every version that the lock file names."""
    locked = json.loads((ROOT / "package-lock.json").read_bytes())["packages"]
    manifests = {ROOT / name / "package.json": entry for name, entry in locked.items() if name}
    return all(
        json.loads(path.read_bytes())["version"] == entry["version"] if path.exists() else entry.get("optional")
        for path, entry in manifests.items()
    )


if __name__ == "__main__":
    main()
