"""Writes the page's types for commands and events, and its table of settings, from the Python. --check compares."""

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
from chalklm.aliases import ALIASES
from chalklm.commands.conversations import WRITTEN
from chalklm.commands.model import Choices
from chalklm.commands.registry import COMMANDS, EVENTS, Command, parameters_of
from chalklm.models.config import RANGES as MODEL_RANGES
from chalklm.models.config import GPTConfig
from chalklm.records import LISTS, MAPS, UNIONS, Floats, fields_of, to_json
from chalklm.training.presets import PRESETS, RECIPES
from chalklm.training.settings import RANGES as TRAINING_RANGES
from chalklm.training.settings import TrainSettings
from chalklm.training.tuning import Tuning

FOLDER = ROOT / "app" / "static" / "protocol"
HEADING = "// Written by scripts/protocol.py. Do not edit.\n"
SHARED = "shared"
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
KINDS: dict[Any, str] = {int: "whole", float: "number", bool: "flag", str: "word", Literal: "word", tuple: "list"}


class Module:
    """One TypeScript file: the commands and events of a module of chalklm.commands, and the records that it holds."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.named: set[type] = set()  # the records that its text speaks of
        commands = "".join(self.command(key, each) for key, each in COMMANDS.items() if feature(key) == name)
        events = "".join(f'    "{key}": {self.spell(each)};\n' for each, key in EVENTS.items() if feature(key) == name)
        tables = {"Commands": commands, "Events": events}
        body = "".join(f"  interface {title} {{\n{lines}  }}\n" for title, lines in tables.items() if lines)
        self.declarations = f'\ndeclare module "./index.ts" {{\n{body}}}\n' if body else ""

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
        self.named.add(kind)
        return kind.__name__

    def command(self, key: str, function: Command) -> str:
        fields = [f"{n}{'?' * opt}: {self.spell(hint)}" for n, (hint, opt) in parameters_of(function).items()]
        arguments = f"{{ {'; '.join(fields)} }}" if fields else "Record<string, never>"
        return f'    "{key}": {{ arguments: {arguments}; result: {self.spell(get_type_hints(function)["return"])} }};\n'

    def interface(self, record: type) -> str:
        lines = "".join(f"  {name}: {self.spell(hint)};\n" for name, (hint, _) in fields_of(record).items())
        return f"\nexport interface {record.__name__} {{\n{lines}}}\n"

    def source(self, homes: dict[type, str]) -> str:
        interfaces = sorted(self.interface(record) for record, home in homes.items() if home == self.name)
        imports = sorted(
            f'import type {{ {record.__name__} }} from "./{homes[record]}.generated.ts";\n'
            for record in self.named
            if homes[record] != self.name
        )
        return "".join([HEADING, *imports, "export {};\n", *interfaces, self.declarations])


def feature(key: str) -> str:
    return key.partition(".")[0]


def records_of(name: str) -> set[type]:
    """All that a feature's commands and events carry, however deep."""
    module = Module(name)
    done: set[type] = set()
    while left := module.named - done:
        done |= left
        for record in left:
            module.interface(record)
    return done


def home(record: type, uses: dict[str, set[type]]) -> str:
    """Where a record is written: with the feature that defines it or alone uses it, or else in the shared file."""
    users = [name for name, records in uses.items() if record in records]
    definer = record.__module__.replace(".commands.", ".").split(".")[1]
    return definer if definer in users else users[0] if len(users) == 1 else SHARED


def settings_of(record: type, ranges: dict[str, tuple[float, float]]) -> dict[str, Any]:
    """Each field that a user may set: its kind, its default, and its range or its options."""
    table = {}
    for field in dataclasses.fields(record):
        if field.default is dataclasses.MISSING:  # worked out from the text
            continue
        hint = fields_of(record)[field.name][0]
        kind = get_args(hint)[0] if get_origin(hint) in UNIONS else hint
        entry = table[field.name] = {"kind": KINDS[get_origin(kind) or kind], "default": field.default}
        if get_origin(kind) is Literal:
            entry["options"] = get_args(kind)
        elif kind in (int, float):
            entry["min"], entry["max"] = ranges[field.name]
    return table


def settings_source() -> str:
    tables = {
        "MODEL_SETTINGS": settings_of(GPTConfig, MODEL_RANGES),
        "TRAINING_SETTINGS": settings_of(TrainSettings, TRAINING_RANGES),
        "ALIASES": ALIASES,
        "PRESETS": PRESETS,
        "USUAL_CHOICES": Choices(),
        "USUAL_TUNING": Tuning(),
    }
    source = HEADING
    for name, table in tables.items():
        lines = "".join(f"  {key}: {json.dumps(value)},\n" for key, value in to_json(table).items())
        source += f"\nexport const {name} = {{\n{lines}}} as const;\n"
    words = {"RECIPES": list(RECIPES), "WRITTEN": WRITTEN}
    return source + "".join(f"\nexport const {name} = {json.dumps(value)} as const;\n" for name, value in words.items())


def sources() -> dict[str, str]:
    for module in pkgutil.iter_modules(chalklm.commands.__path__):
        importlib.import_module(f"chalklm.commands.{module.name}")
    uses = {name: records_of(name) for name in set(map(feature, [*COMMANDS, *EVENTS.values()]))}
    homes = {record: home(record, uses) for records in uses.values() for record in records}
    return {name: Module(name).source(homes) for name in [*uses, SHARED]} | {"settings": settings_source()}


def main() -> None:
    wanted = {FOLDER / f"{name}.generated.ts": text for name, text in sources().items()}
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
