"""The XML inside e-books and OpenDocument files, read as it unpacks."""

import zipfile
from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

from chalklm.data.limits import MAX_MARKUP_DEPTH

PART = 1 << 16


class Event(NamedTuple):
    kind: str  # "start", "end" or "text"
    value: str  # a tag without its prefix, or the text
    attributes: dict[str, str]


def events(archive: zipfile.ZipFile, member: str) -> Iterator[tuple[list[Event], float]]:
    """Some at a time, with the share of the member that they reach."""
    found: list[Event] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        found.append(Event("start", _bare(tag), {_bare(name): value for name, value in attributes.items()}))

    def declared(*_: object) -> None:
        raise ValueError("Neither format declares entities, with which a few bytes can grow without bound.")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EntityDeclHandler = start, declared
    parser.EndElementHandler = lambda tag: found.append(Event("end", _bare(tag), {}))
    parser.CharacterDataHandler = lambda text: found.append(Event("text", text, {}))
    with archive.open(member) as stream:
        size, depth = PART, 0
        while part := stream.read(size):
            parser.Parse(part, False)
            if (depth := depth + sum((kind == "start") - (kind == "end") for kind, *_ in found)) > MAX_MARKUP_DEPTH:
                raise ValueError("No program nests its elements so deep.")
            size = PART if found else 2 * size  # expat scans an unfinished tag again each time
            yield found[:], stream.tell() / archive.getinfo(member).file_size
            found.clear()
        parser.Parse(b"", True)
        yield found, 1.0


def elements(archive: zipfile.ZipFile, member: str, *tags: str) -> list[Event]:
    return [e for some, _ in events(archive, member) for e in some if e.kind == "start" and e.value in tags]


def _bare(name: str) -> str:
    return name.rpartition(":")[2]
