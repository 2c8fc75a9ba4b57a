"""Whether a model is training. One run goes at a time, and whatever would change its model is refused meanwhile."""

import contextlib
from collections.abc import Iterator

from chalklm.commands.held import Held
from chalklm.commands.session import Session
from chalklm.errors import ChalkError
from chalklm.training import Trainer


class Activity:
    """The training that is going on, if any."""

    running = False
    stopping = False
    trainer: Trainer | None = None
    unfinished: Held | None = None  # a new run, which can be cancelled,
    previous: Held | None = None  # and the model that would then come back


def interrupt(session: Session) -> None:
    """Makes the command that is training return after the steps that the device already has."""
    activity = session.state(Activity)
    activity.stopping = True
    if activity.trainer:
        activity.trainer.stop()


def need_rest(session: Session) -> None:
    if session.state(Activity).running:
        raise ChalkError("A model is training. Stop it first.")


@contextlib.contextmanager
def alone(session: Session) -> Iterator[None]:
    need_rest(session)
    activity = session.state(Activity)
    activity.running, activity.stopping = True, False
    try:
        yield
    finally:
        activity.running, activity.trainer = False, None
