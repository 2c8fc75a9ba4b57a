"""The command line, as Typer has it."""

import typer

from chalklm.cli import make_app

COMMANDS = typer.main.get_command(make_app()).commands


def flags_of(command):
    names = (name for parameter in command.params for name in [*parameter.opts, *parameter.secondary_opts])
    return {name for name in names if name.startswith("--")} | {"--help"}
