"""Writes the page's types for commands and events from their Python annotations. --check only compares."""

import dataclasses
import importlib
import json
import pkgutil
import sys
import types
from typing import IO, Any, Literal, get_args, get_origin, get_type_hints

from cache import ROOT

sys.path.insert(0, str(ROOT / "app" / "py"))

import chalklm.commands
from chalklm.commands.registry import COMMANDS, EVENTS, parameters_of
from chalklm.records import LISTS, MAPS, UNIONS, Floats, fields_of

FOLDER = ROOT / "app" / "static" / "protocol"
SIMPLE: dict[Any, str] = {
    Any: "unknown",
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    types.NoneType: "null",
    bytes: "Uint8Array<ArrayBuffer>",
    IO[bytes]: "Blob",
    Floats: "Float32Array",
}


class Feature:
    """The TypeScript for one module of chalklm.commands, with every dataclass that it uses."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.interfaces: dict[type, str] = {}

    def spell(self, kind: Any) -> str:
        origin, parameters = get_origin(kind), get_args(kind)
        if kind in SIMPLE:
            return SIMPLE[kind]
        if origin is Literal:
            return " | ".join(map(json.dumps, parameters))
        if origin in UNIONS:
            return " | ".join(dict.fromkeys(map(self.spell, parameters)))
        if origin is tuple and parameters[-1] is not ...:
            return f"[{', '.join(map(self.spell, parameters))}]"
        if origin in LISTS:
            return f"Array<{self.spell(parameters[0])}>"
        if origin in MAPS:
            return f"Record<string, {self.spell(parameters[1])}>"
        if not (dataclasses.is_dataclass(kind) and isinstance(kind, type)):
            raise TypeError(f"{self.name} uses {kind}, which chalklm.records cannot carry")
        if kind not in self.interfaces:
            self.interfaces[kind] = ""  # a record may hold itself
            lines = "".join(f"  {name}: {self.spell(hint)};\n" for name, (hint, _) in fields_of(kind).items())
            self.interfaces[kind] = f"export interface {kind.__name__} {{\n{lines}}}\n\n"
        return kind.__name__

    def source(self) -> str:
        commands = events = ""
        for name, function in COMMANDS.items():
            if name.startswith(f"{self.name}."):
                fields = [f"{n}{'?' * opt}: {self.spell(hint)}" for n, (hint, opt) in parameters_of(function).items()]
                arguments = f"{{ {'; '.join(fields)} }}" if fields else "Record<string, never>"
                result = self.spell(get_type_hints(function)["return"])
                commands += f'    "{name}": {{ arguments: {arguments}; result: {result} }};\n'
        for record, name in EVENTS.items():
            if name.startswith(f"{self.name}."):
                events += f'    "{name}": {self.spell(record)};\n'
        tables = {"Commands": commands, "Events": events}
        return (
            f"// Written by scripts/protocol.py from chalklm/commands/{self.name}.py. Do not edit.\n"
            f"export {{}};\n\n{''.join(self.interfaces.values())}"
            'declare module "./index.ts" {\n'
            + "".join(f"  interface {title} {{\n{lines}  }}\n" for title, lines in tables.items() if lines)
            + "}\n"
        )


def main() -> None:
    for module in pkgutil.iter_modules(chalklm.commands.__path__):
        importlib.import_module(f"chalklm.commands.{module.name}")
    features = {name.partition(".")[0] for name in [*COMMANDS, *EVENTS.values()]}
    wanted = {FOLDER / f"{name}.generated.ts": Feature(name).source() for name in features}
    found = {path: path.read_text("utf-8") for path in FOLDER.glob("*.generated.ts")}
    stale = sorted(path for path in wanted.keys() | found.keys() if wanted.get(path) != found.get(path))
    if stale and "--check" in sys.argv:
        sys.exit(f"Out of date: {', '.join(path.name for path in stale)}. Run python scripts/protocol.py.")
    for path in stale:
        if path in wanted:
            path.write_text(wanted[path], "utf-8", newline="\n")
        else:
            path.unlink()


if __name__ == "__main__":
    main()
