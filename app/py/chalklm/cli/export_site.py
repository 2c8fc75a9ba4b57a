"""chalklm export-site"""

import shutil
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from chalklm.errors import ChalkError

SITE = Path(__file__).parent.parent / "site"
MARK = ".chalklm-site"


def run(folder: Annotated[Path, Argument(help="A new or empty folder, or an earlier export.", metavar="DIR")]) -> None:
    """Write a copy of the page that works from any web host, with no ChalkLM server."""
    if not (SITE / "index.html").exists():
        raise ChalkError("The page has not been built. Run `python scripts/build.py` first.")
    if folder.exists() and not (folder / MARK).exists() and any(folder.iterdir()):
        raise ChalkError(f"{folder} holds other files, which could be overwritten. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    mark = folder / MARK  # it lists the assets that were written, so that a later export removes those alone
    earlier = set(mark.read_text("utf-8").splitlines()) if mark.exists() else set()
    mark.touch()
    shutil.copytree(SITE, folder, ignore=shutil.ignore_patterns("*.br", "*.gz"), dirs_exist_ok=True)
    (folder / ".nojekyll").touch()  # or GitHub Pages would leave out names that begin with an underscore
    current = {path.name for path in (SITE / "assets").iterdir() if path.suffix not in (".br", ".gz")}
    for path in (folder / "assets").iterdir():
        if path.name in earlier - current:
            path.unlink()
    mark.write_text("\n".join(sorted(current)), "utf-8")
    print(f"Wrote the site to {folder}. Put that folder on any web host.", file=sys.stderr)
