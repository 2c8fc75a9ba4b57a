"""Makes the drafted run ready while the user reads, so that Train has nothing left to trace or compile."""

import asyncio
from contextlib import suppress

from chalklm.commands.data import encoded_for
from chalklm.commands.model import Choices, ModelInfo, new_run, plan
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.generation import Sampling
from chalklm.training.run import Run

# Nobody has asked for this work, so it must not be able to hold a small machine up, or fill its memory.
MOST_PARAMETERS, MOST_TOKENS_A_STEP, MOST_CHARACTERS = 2_500_000, 4096, 5_000_000


class _Ahead:
    """A run that has taken its first step. It goes on from there exactly as if it had never paused."""

    key: object = None  # all that the run depends on
    run: Run | None = None
    work: "asyncio.Future[None] | None" = None

    def drop(self) -> None:
        run, work, self.key, self.run, self.work = self.run, self.work, None, None, None
        if run and work:
            work.add_done_callback(lambda _: run.close())

    def hear(self, event: object) -> None:
        if isinstance(event, ModelInfo):
            self.drop()


@command
async def prepare(session: Session, choices: Choices) -> None:
    """Does nothing for edited code, which never runs unasked, or where there is a model in hand or no time to gain."""
    backend, ahead = await session.backend(), session.state(_Ahead)
    if choices.code or choices.loop or (backend.software and backend.name != "wasm"):
        return
    planned = await plan(session, choices)
    if (
        planned.settings.steps == 1
        or planned.parameters > MOST_PARAMETERS
        or planned.settings.batch * planned.config.context > MOST_TOKENS_A_STEP
        or session.need_dataset().characters > MOST_CHARACTERS
    ):
        return
    key, run = await _drafted(session, choices)
    if session.busy or session.run or key == ahead.key:
        return
    ahead.drop()
    ahead.key, ahead.run, ahead.work = key, run, (work := asyncio.ensure_future(_warm_up(run, ahead)))
    if ahead.hear not in session.listeners:
        session.listeners.append(ahead.hear)
    await asyncio.shield(work)


async def run_to_start(session: Session, choices: Choices, until: int | None) -> Run:
    """The one that was made ready for these very choices, or else a fresh one."""
    (key, fresh), ahead = await _drafted(session, choices), session.state(_Ahead)
    run, work = ahead.run, ahead.work
    if run and work and key == ahead.key and until != 1:
        ahead.key = ahead.run = ahead.work = None
        with suppress(ChalkError):  # the fresh one will fail in its turn, and say why
            await work
            return run
        run.close()
    ahead.drop()
    return fresh.initialise()


async def _drafted(session: Session, choices: Choices) -> tuple[object, Run]:
    planned = await plan(session, choices)
    encoded = await encoded_for(session, *choices.tokens)
    run = await new_run(session, choices, encoded.corpus(planned.settings.window_for(planned.config)))
    return (choices, encoded, run.source, run.private, run.backend, run.backend.choices()), run


async def _warm_up(run: Run, ahead: _Ahead) -> None:
    """The plans for writing and for validation are compiled too, unless the run is wanted before then."""
    async for _ in run.initialise().train(until=1):
        pass
    if ahead.run is run:
        async for _ in run.generator.generate([0, 0], Sampling(1)):  # one token to read, and one to draw from
            pass
    if ahead.run is run and len(run.need_corpus().validation.tokens) > 1:
        await run.score(1)
