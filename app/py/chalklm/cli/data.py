"""chalklm data"""

import asyncio
import json
import re
from pathlib import Path
from typing import Annotated

from typer import Argument

from chalklm.cli._reading import Assistant, Column, CutLicence, Encoding, Header, Lines, Plain, tell_reading
from chalklm.commands import data
from chalklm.commands.session import Session
from chalklm.data.dataset import ReadOptions
from chalklm.data.documents import document_to_json

# Left as they are by json, but taken by some programs for line ends, or not UTF-8 at all.
AWKWARD = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def run(
    files: Annotated[list[Path], Argument(help="The files to read.", metavar="FILE...")],
    column: Column = None,
    encoding: Encoding = None,
    header: Header = None,
    lines: Lines = None,
    plain: Plain = False,
    assistant: Assistant = None,
    cut_licence: CutLicence = False,
) -> None:
    """Print what is read from files, one JSON line a document."""
    session = Session()
    options = ReadOptions(encoding, column, header, lines, plain, assistant, cut_licence)
    tell_reading(asyncio.run(data.load_files(session, files, options)))
    for document in session.need_dataset().documents:
        line = json.dumps(document_to_json(document), ensure_ascii=False)
        print(AWKWARD.sub(lambda match: f"\\u{ord(match[0]):04x}", line))
