"""chalklm adapters"""

import asyncio
from pathlib import Path
from typing import Annotated

from typer import Option

from chalklm.cli._shared import ModelFile, RunCode, check_apart, open_session
from chalklm.commands import adapters, library, model
from chalklm.errors import ChalkError


def run(
    file: ModelFile,
    load: Annotated[Path | None, Option(help="Add and attach an adapter: our zip, or a PEFT folder or zip.")] = None,
    rename: Annotated[tuple[str, str] | None, Option(metavar="OLD NEW", help="Give one another name.")] = None,
    save: Annotated[tuple[str, Path] | None, Option(metavar="NAME FILE", help="Save one adapter alone.")] = None,
    merge: Annotated[str | None, Option(metavar="NAME", help="Add it to the weights for good.")] = None,
    delete: Annotated[str | None, Option(metavar="NAME", help="Remove it.")] = None,
    attach: Annotated[str | None, Option(metavar="NAME", help="Use it from now on.")] = None,
    detach: Annotated[bool, Option("--detach", help="Use none.")] = False,
    out: Annotated[Path | None, Option(dir_okay=False, help="Where to save the changed checkpoint.")] = None,
    run_code: RunCode = False,
) -> None:
    """List a model's LoRA adapters, after making any changes in the order shown here."""
    if out is None and any((load, rename, merge, delete, attach, detach)):
        raise ChalkError("Say where to save the changed model, with --out.")
    if save:
        check_apart(save[1], file)

    async def work() -> None:
        session = await open_session("numpy", file, run_code=run_code)
        if load:
            await adapters.open_file(session, load)
        if rename:
            await adapters.rename(session, *rename)
        if save:
            await adapters.save_file(session, *save)
        if merge:
            await adapters.merge(session, merge)
        if delete:
            await adapters.delete(session, delete)
        if attach or detach:
            await adapters.attach(session, attach)
        if out:
            await library.save_file(session, out)
        for each in (await model.describe(session)).adapters:
            print(f"{each.name}\trank {each.rank}\t{each.parameters:,} parameters" + "\tattached" * each.attached)

    asyncio.run(work())
