"""Node.js and the packages of package-lock.json."""

import json
import shutil
import subprocess
import sys

from cache import ROOT


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"The build needs {name}. Install Node.js 20.19 or later, which has it.")


def install_packages(with_tools: bool) -> None:
    """The tools are the linters and the peer: most of node_modules, and of no use to the page."""
    if not _are_installed(with_tools):
        print("Installing the page's packages into node_modules", flush=True)
        options = ["--no-save", "--no-fund", "--no-audit", "--no-update-notifier", "--loglevel=error"]
        tools = "--include=dev" if with_tools else "--omit=dev"
        subprocess.run([program("npm"), "install", tools, *options], cwd=ROOT, check=True)


def _are_installed(with_tools: bool) -> bool:
    """Whether node_modules holds every version that the lock file names."""
    locked = json.loads((ROOT / "package-lock.json").read_bytes())["packages"]
    wanted = {name: entry for name, entry in locked.items() if name and (with_tools or not entry.get("dev"))}
    return all(
        json.loads(path.read_bytes())["version"] == entry["version"]
        if (path := ROOT / name / "package.json").exists()
        else entry.get("optional") or entry.get("devOptional")
        for name, entry in wanted.items()
    )
