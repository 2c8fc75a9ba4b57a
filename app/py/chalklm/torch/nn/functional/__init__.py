"""torch.nn.functional"""

from chalklm.torch.errors import missing_from
from chalklm.torch.nn.functional.activations import *  # noqa: F403
from chalklm.torch.nn.functional.attention import *  # noqa: F403
from chalklm.torch.nn.functional.layers import *  # noqa: F403
from chalklm.torch.nn.functional.losses import *  # noqa: F403
from chalklm.torch.nn.functional.pooling import *  # noqa: F403

__getattr__ = missing_from("torch.nn.functional")
