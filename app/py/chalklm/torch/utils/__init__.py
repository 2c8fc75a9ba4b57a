"""torch.utils"""

from chalklm.torch.errors import missing_from
from chalklm.torch.utils import data

__all__ = ["data"]
__getattr__ = missing_from("torch.utils")
