"""What a running server holds, and the chores that it does between requests."""

import asyncio
import contextlib
import gc
from collections import Counter
from collections.abc import AsyncIterator, Callable
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request

from chalklm.server.refusals import log_failure
from chalklm.server.settings import Settings
from chalklm.server.store.database import Database
from chalklm.server.store.files import Files
from chalklm.server.store.hand_ins import add_missing_runs
from chalklm.server.store.rates import forget_attempts
from chalklm.server.store.reports import Reports


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.files = Files(settings, self.database)
        self.reports = Reports(self.database)
        self.storing = CapacityLimiter(2)  # uploads being checked and stored; more would starve the reports
        self.uploading: Counter[str] = Counter()  # uploads under way, by pupil

    @contextlib.asynccontextmanager
    async def running(self, app: object) -> AsyncIterator[None]:
        gc.freeze()  # or every full collection would walk all that the libraries hold, while reports wait
        chores = {self.reports.write: 0.5, self.files.tidy: 600, lambda: forget_attempts(self.database): 60}
        chores[lambda: add_missing_runs(self.database, self.files.contents)] = 3600
        tasks = [asyncio.create_task(_repeat(chore, seconds)) for chore, seconds in chores.items()]
        yield
        for task in tasks:
            task.cancel()
        self.database.engine.dispose()


async def _repeat(chore: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            await to_thread.run_sync(chore)
        except Exception as error:  # a full disk or a lost database may be back by the next time
            log_failure(error)
        await asyncio.sleep(seconds)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Served = Annotated[Services, Depends(_services)]
