"""Brings the manual's tables and limits up to date with the code. With --check, it only says whether they are.

A table under `<!-- generated: KIND -->` gets its rows from the code. Its last column is the manual's own, and is kept.
A number before `<!-- = MODULE.NAME -->` or `<!-- = FILE.ts NAME -->` gets that constant's value, on any page.
"""

import dataclasses
import importlib
import inspect
import pkgutil
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer

import chalklm
from cache import ROOT
from chalklm.cli import make_app
from chalklm.server import routes
from chalklm.sizes import format_bytes
from chalklm.training.presets import PRESETS, plan_run

STATIC = ROOT / "app" / "static"
TABLE = re.compile(r"^(<!-- generated: (\w+) ?(.*?) -->\n\n\|.*\n\|.*\n)((?:\|.*\n)*)", re.MULTILINE)
COMMANDS = re.compile(r"(?<=<!-- generated commands -->\n\n).+?(?=^## )", re.MULTILINE | re.DOTALL)
CONSTANT = re.compile(r"\d[\d,.]*( [kM]B)?(?=<!-- = (.+?) -->)")
CALLERS = {"_teacher": "Teacher", "_pupil": "Pupil", "_member": "Both"}
VALUES = {int: "N", float: "X", Path: "PATH"}

Row = list[str]


def find(path: str) -> Any:
    return pkgutil.resolve_name(f"chalklm.{path}".rstrip("."))


def spelt(name: str, thing: Any) -> str:
    """With its parameters and their defaults, if it can be called."""
    if not callable(thing):
        return f"`{name}`"
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(thing).parameters.values()]
    return f"`{name}{inspect.Signature([p for p in parameters if p.name != 'self'])}`"


def members(path: str) -> Iterator[Row]:
    if not path:
        for name in chalklm.__all__:
            yield [f"`{name}`" if inspect.isclass(thing := getattr(chalklm, name)) else spelt(name, thing)]
    else:
        yield from ([spelt(f".{name}", thing)] for name, thing in vars(find(path)).items() if name[0] != "_")


def results(paths: str) -> Iterator[Row]:
    for record in map(find, paths.split()):
        yield [f"`{record.__name__}`: " + ", ".join(f"`.{field.name}`" for field in dataclasses.fields(record))]


def options(path: str) -> Iterator[Row]:
    """A model's or a run's settings have the defaults that the usual preset and recipe give them."""
    record = find(path)
    usual = next((made for made in plan_run("small", "default", 4) if type(made) is record), record)
    ranges = getattr(inspect.getmodule(record), "RANGES", {})
    for field in dataclasses.fields(record):
        if field.default is not dataclasses.MISSING:
            hint, default = get_type_hints(record)[field.name], getattr(usual, field.name)
            choices = [repr(word) for word in get_args(hint) if word != default] if get_origin(hint) is Literal else []
            values = ", ".join(f"`{value}`" for value in [repr(default), *choices])
            span = " ({:,.12g} to {:,.12g})".format(*ranges[field.name]) if field.name in ranges else ""
            yield [f"`{field.name}`", values + span]


def presets(_: str) -> Iterator[Row]:
    for name, preset in PRESETS.items():
        yield [f"`{name}`", *(f"{size:,}" for size in dataclasses.astuple(preset)[:6])]


def parameters(_: str) -> Iterator[Row]:
    """Those that the page reads by name. The settings are read through protocol/settings.generated.ts."""
    source = "".join(path.read_text("utf-8") for path in STATIC.rglob("*.ts*"))
    read = set(re.findall(r"\b(?:(?:link|parameters)\.(?:get|has)|remembered)\(\s*\"(\w+)\"", source))
    settings = {name for made in plan_run("small", "default", 4) for name in vars(made)}
    return ([f"`{name}`"] for name in sorted(read - settings))


def views(_: str) -> Iterator[Row]:
    return ([f"`#{path.parent.name}`"] for path in sorted(STATIC.glob("views/*/view.ts")))


def _callers(dependant: Any) -> set[str]:
    inner = {name for dependency in dependant.dependencies for name in _callers(dependency)}
    return inner | {getattr(dependant.call, "__name__", "")}


def api(_: str) -> Iterator[Row]:
    yield ["`GET /api/health`", "Anyone"]
    for module in pkgutil.iter_modules(routes.__path__):
        router = getattr(importlib.import_module(f"{routes.__name__}.{module.name}"), "router", None)
        for route in router.routes if router else ():
            unchecked = "Pupil" if "security" in (route.openapi_extra or {}) else "Anyone"  # a report checks its own
            caller = next((who for name, who in CALLERS.items() if name in _callers(route.dependant)), unchecked)
            yield [f"`{min(route.methods)} /api{route.path}`", caller]


def _respelt(path: str, entries: str) -> str:
    """Which names of a module are public is the manual's choice. Their parameters are the code's."""
    owner = re.match(r"`(\w+)", entries)
    assert owner, entries

    def respell(entry: re.Match[str]) -> str:
        return spelt(entry[1] + entry[2], find(f"{path}.{owner[1]}.{entry[2]}" if entry[1] else f"{path}.{entry[2]}"))

    return re.sub(r"`(\.?)(\w+)\([^`]*`", respell, entries)


SOURCES = {source.__name__: source for source in (members, results, options, presets, parameters, views, api)}


def _line(row: Row) -> str:
    return f"| {' | '.join(row)} |\n"


def _key(row: Row) -> str:
    return re.split(r"[(`]", row[0])[1]


def _keep_promise(before: set[str], after: set[str]) -> None:
    if gone := before - after:
        sys.exit(
            f"The code lacks {', '.join(sorted(gone))}. Delete that from the reference only if it was never released."
        )


def _table(found: re.Match[str]) -> str:
    head, kind, argument = found[1], found[2], found[3]
    written = [line[2:-2].split(" | ") for line in found[4].splitlines()]
    if kind == "signatures":
        return head + "".join(_line([_respelt(argument, row[0]), *row[1:]]) for row in written)
    meanings, rows = {_key(row): row[-1] for row in written}, {_key(row): row for row in SOURCES[kind](argument)}
    _keep_promise(set(meanings), set(rows))
    if unexplained := [_line([*row, "?"]) for key, row in rows.items() if key not in meanings]:
        sys.exit(f"Add these to docs/reference.md under “{kind} {argument}”, with a meaning:\n{''.join(unexplained)}")
    return head + "".join(_line([*rows[key], meaning]) for key, meaning in meanings.items())


def _value(parameter: Any) -> str:
    hint = parameter.type_descriptor.annotation
    kind = "|".join(get_args(hint)) if get_origin(hint) is Literal else VALUES.get(hint, parameter.name.upper())
    return str(parameter.metavar or kind)


def _flag(parameter: Any) -> str:
    if not parameter.help:
        sys.exit(f"Give {parameter.opts[0]} a help text.")
    names = [*parameter.opts, *parameter.secondary_opts]
    value = "" if parameter.is_flag else " " + _value(parameter).replace("|", "\\|")
    usual = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    notes = f" Default: {usual}." if type(usual) in (str, int, float) and usual != "" else ""
    notes += f" Also `{parameter.envvar}`." if parameter.envvar else ""
    return _line([", ".join(f"`{name}{value}`" for name in names), parameter.help + notes])


def _commands(found: re.Match[str]) -> str:
    """A flag that several commands have alike is described once."""
    commands = typer.main.get_command(make_app()).commands  # type: ignore[attr-defined]
    flags = {name: {_flag(p): p for p in c.params if p.opts[0].startswith("--")} for name, c in commands.items()}
    shared = [line for line, count in Counter(line for own in flags.values() for line in own).items() if count > 1]
    head = "| Flag | Meaning |\n|---|---|\n"
    text = f"### Shared flags\n\n{head}{''.join(sorted(shared))}\n"
    for name, command in commands.items():
        places = [p.metavar or f"[{p.name.upper()}]" for p in command.params if not p.opts[0].startswith("--")]
        needed = [f"{p.opts[0]} {_value(p)}" for p in flags[name].values() if p.required]
        text += f"### `chalklm {name}`\n\n`{' '.join(['chalklm', name, *places, *needed])}`\n\n{command.help}"
        if common := [f"`{p.opts[0]}`" for line, p in flags[name].items() if line in shared]:
            text += f" [Shared flags](#shared-flags): {', '.join(common)}."
        own = "".join(line for line in flags[name] if line not in shared)
        text += f"\n\n{head}{own}\n" if own else "\n\n"
    _keep_promise(*({*re.findall(r"`(--[\w-]+|chalklm [\w-]+)", each)} for each in (found[0], text)))
    return text


def _constant(found: re.Match[str]) -> str:
    if ".ts" in found[2]:
        file, name = found[2].split()
        [digits] = re.findall(rf"const {name} = ([\d_e]+);", (STATIC / file).read_text("utf-8"))
        value: Any = float(digits)
    else:
        path, _, key = found[2].partition(" ")
        value = find(path)[key][-1] if key else find(path)  # the top of a range
    return format_bytes(int(value)) if found[1] else f"{value:,.0f}"


def current(page: Path) -> str:
    return CONSTANT.sub(_constant, COMMANDS.sub(_commands, TABLE.sub(_table, page.read_text("utf-8"))))


def main() -> None:
    for page in sorted((ROOT / "docs").rglob("*.md")):
        if (text := current(page)) != page.read_text("utf-8"):
            if "--check" in sys.argv:
                sys.exit(f"{page.name} is out of date. Run python scripts/reference.py.")
            page.write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    main()
