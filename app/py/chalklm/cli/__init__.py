"""The command line. Each public module here is the command of its name, and its `run` does the work."""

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
            app.command(module.name.replace("_", "-"))(importlib.import_module(f"{__name__}.{module.name}").run)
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
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        sys.exit("There is not enough memory. Choose a smaller preset or a shorter text.")
    except typer.TyperException as error:
        print(f"{error.format_message()} See --help.", file=sys.stderr)
        sys.exit(2)
