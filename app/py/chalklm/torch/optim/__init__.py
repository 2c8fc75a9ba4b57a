"""torch.optim"""

from chalklm.torch.errors import missing_from
from chalklm.torch.optim import lr_scheduler
from chalklm.torch.optim.base import Optimizer
from chalklm.torch.optim.formulas import SGD, Adagrad, Adam, AdamW, RMSprop

__all__ = ["SGD", "Adagrad", "Adam", "AdamW", "Optimizer", "RMSprop", "lr_scheduler"]
__getattr__ = missing_from("torch.optim")
