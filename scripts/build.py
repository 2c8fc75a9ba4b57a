"""Builds the page into app/py/chalklm/site. Needs npm and pip, and nothing installed in Python."""

import argparse
import os
import subprocess

import manual
import runtime
import starters
from cache import CACHE, ROOT, fresh
from node import install_packages, program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--harness", action="store_true", help="also install the tools, and build build/harness")
    arguments = parser.parse_args()
    install_packages(with_tools=arguments.harness)
    runtime.gather(fresh(ROOT / "build" / "runtime"), fresh(ROOT / "build" / "python"))
    starters.gather(fresh(ROOT / "build" / "public"))
    manual.gather(ROOT / "build" / "public" / "help")
    vite = [program("node"), str(ROOT / "node_modules" / "vite" / "bin" / "vite.js"), "build", "--logLevel", "warn"]
    for mode in ["runtime", "production", *["harness"] * arguments.harness]:
        subprocess.run([*vite, "--mode", mode], cwd=ROOT, check=True, env=os.environ | {"CHALKLM_CACHE": str(CACHE)})


if __name__ == "__main__":
    main()
