"""torch.nn"""

from chalklm.torch.errors import missing_from
from chalklm.torch.nn import functional, init, utils  # noqa: F401
from chalklm.torch.nn.containers import *  # noqa: F403
from chalklm.torch.nn.layers import *  # noqa: F403
from chalklm.torch.nn.module import Buffer as Buffer
from chalklm.torch.nn.module import Module as Module
from chalklm.torch.nn.module import Parameter as Parameter
from chalklm.torch.nn.recurrent import *  # noqa: F403
from chalklm.torch.nn.transformer import *  # noqa: F403
from chalklm.torch.nn.wrappers import WRAPPERS, AvgPool1d, Dropout, Identity, MaxPool1d  # noqa: F401

globals().update(WRAPPERS)
__getattr__ = missing_from("torch.nn")
