"""Training. Start reading at train.py, the loop; run.py has the Run that drives it. These names are for loop files."""

from chalklm.training.batches import Batches
from chalklm.training.optimiser import make_optimiser
from chalklm.training.pairs import Pairs
from chalklm.training.questions import Questions
from chalklm.training.settings import TrainSettings

__all__ = ["Batches", "Pairs", "Questions", "TrainSettings", "make_optimiser"]
