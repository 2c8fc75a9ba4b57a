"""Times the kernels of a training step."""

from chalklm.commands.activity import need_rest
from chalklm.commands.registry import command
from chalklm.commands.session import Session
from chalklm.devices.profiling import Profile, profile_step
from chalklm.models import GPTConfig
from chalklm.training import TrainSettings


@command
async def step(session: Session, config: GPTConfig, settings: TrainSettings) -> Profile:
    need_rest(session)
    return await profile_step(await session.backend(), config, settings)
