"""What the command line lets a user choose."""

import argparse
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.contenders import CONTENDERS
from bench.paths import ROOT, TEXTS
from bench.sizes import SIZES


@dataclass(frozen=True)
class Options:
    """The parsed command line. None leaves the choice to each suite."""

    words: list[str]
    sizes: list[str] | None
    contenders: list[str] | None
    only: list[str] | None
    seconds: float
    timeout: float | None
    changes: list[tuple[str, Any]]
    software: bool
    chromium: str | None
    texts: Path
    out: Path
    build: bool


def value_of(text: str) -> Any:
    """JSON, or else a bare word."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def change(text: str) -> tuple[str, Any]:
    name, value = text.split("=", 1)
    return name, value_of(value)


def parse(arguments: Sequence[str] | None, suites: dict[str, str]) -> Options:
    """Reads the command line, given each suite's name and summary for the help."""
    commands = {
        **suites,
        "script FILE.py": "Runs a Python file, which may await, in the page's worker.",
        "pack DIR": "Writes DIR/bench.tar.gz: all that a host without npm or a network needs.",
    }
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(f"  {name:16}{summary}" for name, summary in commands.items()),
    )

    def add_list(flag: str, choices: Collection[str]) -> None:
        def names(text: str) -> list[str]:
            if unknown := set(text.split(",")) - set(choices):
                raise argparse.ArgumentTypeError(f"{', '.join(unknown)} is not among {', '.join(choices)}")
            return text.split(",")

        parser.add_argument(flag, type=names, metavar="A,B", help=", ".join(choices))

    add = parser.add_argument
    add("words", nargs="*", metavar="SUITE", help="see below; all suites if none is named")
    add_list("--sizes", SIZES)
    add_list("--contenders", CONTENDERS)
    add("--only", type=lambda text: text.split(","), metavar="A,B", help="only cases whose label holds one of these")
    add("--seconds", type=float, default=3, help="the length of a timed window (3)")
    add("--timeout", type=float, help="the most seconds that a case may take, in place of the suite's")
    add("--set", type=change, action="append", default=[], dest="changes", metavar="NAME=VALUE",
        help="changes a field of our model, settings or kernel choices, such as steps=500")  # fmt: skip
    add("--software", action="store_true", help="runs on SwiftShader, and PyTorch on the CPU")
    add("--chromium", help="the browser (else CHALKLM_CHROMIUM, else from PATH)")
    add("--texts", type=Path, default=TEXTS, metavar="DIR", help="holds shakespeare.txt and names.txt")
    add("--out", type=Path, default=ROOT / "build" / "results", metavar="DIR", help="for results.json and plots")
    add("--no-build", action="store_false", dest="build", help="uses the pages as they were last built")
    return Options(**vars(parser.parse_intermixed_args(arguments)))
