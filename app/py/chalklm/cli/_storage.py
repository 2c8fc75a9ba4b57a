"""The options that say where a server keeps things."""

from pathlib import Path
from typing import Annotated

import platformdirs
from typer import Option

USUAL_DATA_DIR = platformdirs.user_data_path("chalklm", appauthor=False)

DataDir = Annotated[Path, Option(file_okay=False, help="Where classes and uploads are kept.")]
DatabaseUrl = Annotated[
    str | None,
    Option(envvar="CHALKLM_DATABASE", metavar="URL", help="postgresql://USER:PASSWORD@HOST/NAME, in place of SQLite."),
]
