"""Brings each language's messages.po up to date with the source, and lists what is left to translate."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

import polib

from cache import ROOT
from node import program
from sentences import sentences

LANGUAGES = ROOT / "app" / "static" / "languages"


def template() -> polib.POFile:
    """The page's strings, each with its key as the context, and then Python's."""
    printed = subprocess.check_output([program("node"), ROOT / "scripts" / "strings.js"], cwd=ROOT)
    found = json.loads(printed) + [(None, text, path.relative_to(ROOT).as_posix()) for text, path in sentences()]
    places: dict[tuple[str | None, str], str] = {}
    for key, english, place in found:
        places.setdefault((key, english), place)
    catalogue = polib.POFile()
    for (key, english), place in places.items():
        catalogue.append(polib.POEntry(msgctxt=key, msgid=english, occurrences=[(place, "")]))
    return catalogue


def updated(path: Path, source: polib.POFile) -> polib.POFile:
    old = polib.pofile(str(path)) if path.exists() else polib.POFile()
    known = {(entry.msgctxt, entry.msgid): entry for entry in old}
    new = polib.POFile(wrapwidth=0)
    new.header = old.header
    new.metadata = old.metadata or {"Language": path.parent.name, "Content-Type": "text/plain; charset=UTF-8"}
    for wanted in source:
        entry = known.get((wanted.msgctxt, wanted.msgid)) or polib.POEntry(msgctxt=wanted.msgctxt, msgid=wanted.msgid)
        entry.occurrences = wanted.occurrences
        new.append(entry)
    return new


def faults(catalogue: polib.POFile) -> list[str]:
    def blanks(text: str) -> set[str]:
        return set(re.findall(r"\{(\w+)[|}]", text))

    return [
        f"{'Other {blanks} than the English' if entry.translated() else 'Not translated'}: {entry.msgid}"
        for entry in catalogue
        if not entry.translated() or blanks(entry.msgstr) != blanks(entry.msgid)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("new", nargs="?", help="the tag of a language to begin, such as sv or pt-BR")
    parser.add_argument("--check", action="store_true", help="write nothing")
    arguments = parser.parse_args()
    paths, source = sorted(LANGUAGES.glob("*/messages.po")), template()
    if arguments.new:
        paths = [LANGUAGES / arguments.new / "messages.po"]
        paths[0].parent.mkdir(exist_ok=True)
    left = []
    for path in paths:
        catalogue = updated(path, source)
        if not arguments.check:
            catalogue.save(str(path), newline="\n")
        left += [f"{path.parent.name}: {fault}" for fault in faults(catalogue)]
    if left:
        sys.exit("\n".join([*left, "Run `python scripts/messages.py`, and fill in each empty msgstr in messages.po."]))


if __name__ == "__main__":
    main()
