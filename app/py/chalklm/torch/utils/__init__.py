"""torch.utils"""

from chalklm.torch.errors import missing_from
from chalklm.torch.utils import checkpoint, data

__all__ = ["checkpoint", "data"]
__getattr__ = missing_from("torch.utils")
