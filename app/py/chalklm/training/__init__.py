"""Training: batches, the step as one plan, and the loop that replays it."""

from chalklm.training.history import History, Progress
from chalklm.training.presets import PRESETS, RECIPES, plan_run
from chalklm.training.settings import TrainSettings
from chalklm.training.trainer import DivergedError, Trainer, TrainerState

__all__ = [
    "PRESETS",
    "RECIPES",
    "DivergedError",
    "History",
    "Progress",
    "TrainSettings",
    "Trainer",
    "TrainerState",
    "plan_run",
]
