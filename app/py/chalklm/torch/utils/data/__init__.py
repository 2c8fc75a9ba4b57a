"""torch.utils.data"""

from chalklm.torch.errors import missing_from
from chalklm.torch.utils.data.datasets import *  # noqa: F403
from chalklm.torch.utils.data.loading import *  # noqa: F403

__getattr__ = missing_from("torch.utils.data")
