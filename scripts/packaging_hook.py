"""Puts the built page and the shaders inside a wheel, so that once installed it needs no npm."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PageHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root = Path(self.root)
        from_sdist = (root / "PKG-INFO").exists()  # which brings the page built
        if not from_sdist and not os.environ.get("CHALKLM_BUILT"):
            subprocess.run([sys.executable, root / "scripts" / "build.py"], check=True)
        if self.target_name == "wheel":
            build_data["force_include"]["app/shaders"] = "chalklm/shaders"
