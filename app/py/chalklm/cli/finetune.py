"""chalklm finetune"""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from chalklm.cli._reading import Assistant, Column, CutLicence, Encoding, Header, Lines, Plain, tell_of_data
from chalklm.cli._shared import BackendName, FollowReference, ModelFile, RunCode, WeightBits, check_apart, open_session
from chalklm.cli._training import (
    Changes,
    KeepBest,
    LoopFile,
    Validation,
    check_writable,
    parse_validation,
    settings_from,
    source_in,
    training,
)
from chalklm.commands import data, train
from chalklm.data.dataset import ReadOptions
from chalklm.errors import ChalkError
from chalklm.training.tuning import NO_VALIDATION, Request, Tuning


def run(
    model: ModelFile,
    out: Annotated[Path, Option(dir_okay=False, help="Where to save the checkpoint.")],
    files: Annotated[
        list[Path] | None, Argument(help="Conversations, text, preferences or questions.", metavar="FILE...")
    ] = None,
    task: Annotated[str | None, Option(help="A generated task to learn, in place of files.")] = None,
    method: Annotated[
        str | None, Option(help="supervised, dpo or reinforce.", show_default="supervised, or reinforce with --reward")
    ] = None,
    reward: Annotated[
        Path | None, Option(dir_okay=False, help="A Python file that defines reward. It runs with no sandbox.")
    ] = None,
    mode: Annotated[str, Option(help="lora, last-layer or full.")] = Tuning.mode,
    adapter: Annotated[str, Option(help="The LoRA adapter to make, or to train further.")] = Tuning.adapter,
    rank: Annotated[int, Option(help="The rank of a new adapter.")] = Tuning.rank,
    alpha: Annotated[float, Option(help="The strength of a new adapter.")] = Tuning.alpha,
    steps: Annotated[int | None, Option(min=1, show_default="by the method", help="How many steps to take.")] = None,
    rate: Annotated[
        float | None,
        Option("--learning-rate", "--rate", show_default="by the model's width", help="The peak learning rate."),
    ] = None,
    seed: Annotated[int | None, Option(show_default="0", help="The same seed gives the same run.")] = None,
    unknown: Annotated[str, Option(help="For characters that the model lacks: refuse, grow or drop.")] = "refuse",
    changes: Changes = None,
    keep_best: KeepBest = False,
    loop: LoopFile = None,
    validation: Validation = None,
    backend: BackendName = "auto",
    follow_reference: FollowReference = False,
    run_code: RunCode = False,
    bits: WeightBits = None,
    column: Column = None,
    encoding: Encoding = None,
    header: Header = None,
    lines: Lines = None,
    plain: Plain = False,
    assistant: Assistant = None,
    cut_licence: CutLicence = False,
) -> None:
    """Fine-tune a model and save the result. Ctrl+C stops early and still saves."""
    if bool(files) == bool(task):
        raise ChalkError("Name the files to learn from, or else a --task.")
    changed = settings_from(changes, steps=steps, learning_rate=rate, seed=seed, keep_best=keep_best or None)
    words: list[Any] = [mode, unknown, method or ("reinforce" if reward else "supervised")]  # the records check them
    request = Request(Tuning(words[0], adapter, rank, alpha), words[1], changed, method=words[2])
    if validation and request.method != "supervised":
        raise ChalkError(NO_VALIDATION)
    check_apart(out, *files or [], reward, loop, validation)
    check_writable(out)

    async def work() -> None:
        session = await open_session(backend, model, follow_reference, run_code, bits)
        options = ReadOptions(encoding, column, header, lines, plain, assistant, cut_licence)
        summary = await (data.load_files(session, files, options) if files else data.load_task(session, str(task)))
        tell_of_data(session, summary, 0)
        if validation:
            await data.set_validation(session, parse_validation(validation), options)
        edited = replace(
            request,
            loop=await source_in(session, loop, request.method),
            reward=await source_in(session, reward, "reward"),
        )
        async with training(session, out, keep_best):
            await train.finetune(session, edited, samples=False)

    asyncio.run(work())
