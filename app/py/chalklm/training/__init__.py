"""Training: batches, the step as one plan, and the loop that replays it."""

from chalklm.training.history import History, Progress, Score
from chalklm.training.presets import PRESETS, RECIPES, plan_run
from chalklm.training.settings import TrainSettings
from chalklm.training.state import TrainerState
from chalklm.training.statistics import Statistics
from chalklm.training.trainer import DivergedError, Trainer
from chalklm.training.tuning import Tuning, prepare_tuning, tuning_settings

__all__ = [
    "PRESETS",
    "RECIPES",
    "DivergedError",
    "History",
    "Progress",
    "Score",
    "Statistics",
    "TrainSettings",
    "Trainer",
    "TrainerState",
    "Tuning",
    "plan_run",
    "prepare_tuning",
    "tuning_settings",
]
