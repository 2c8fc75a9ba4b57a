"""The command line. Each public module here is the command of its name, and its `run` does the work."""

import errno
import importlib
import io
import pkgutil
import sys

import typer

from chalklm.errors import ChalkError


def make_app() -> typer.Typer:
    app = typer.Typer(help="Train a small GPT, look inside it, and change its Python.", add_completion=False)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            command = importlib.import_module(f"{__name__}.{module.name}")
            app.command(module.name.replace("_", "-"), context_settings=getattr(command, "CONTEXT", None))(command.run)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would write a redirected stream in a legacy code page
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        sys.exit(typer.main.get_command(make_app()).main(arguments or ["--help"], "chalklm", standalone_mode=False))
    except ChalkError as error:
        sys.exit(str(error))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            what = error.filename or "The output"
            sys.exit(f"{what} could not be saved: the disk is full. Make room on it, or save somewhere else.")
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        sys.exit("There is not enough memory. Choose a smaller preset or a shorter text.")
    except typer.TyperException as error:
        line = " ".join(error.format_message().split())
        print(f"{line}{'' if line.endswith(('.', '?')) else '.'} See --help.", file=sys.stderr)
        sys.exit(2)
