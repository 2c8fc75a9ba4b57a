"""Zips that are the same whenever their files are, so that an asset keeps its name."""

import zipfile
from pathlib import Path


def write_zip(folder: Path, path: Path) -> None:
    """A bare ZipInfo has a fixed date."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()):
            archive.writestr(zipfile.ZipInfo(name), (folder / name).read_bytes(), zipfile.ZIP_DEFLATED, 9)
