"""What the diagram of a model shows."""

from chalklm.commands.model import Choices, plan
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.inspection.architecture import Architecture, architecture_of
from chalklm.models import make_model


@command
async def planned(session: Session, choices: Choices) -> Architecture:
    """Of the model that these choices would make."""
    return architecture_of(make_model((await plan(session, choices)).config, choices.code))


@command
async def held(session: Session) -> Architecture:
    return architecture_of(session.need_model().model)
