"""torch.distributed. A program that could run on a cluster may import it, and here runs alone."""

from typing import Any

from chalklm.torch.errors import NotCoveredError, missing_from

__getattr__ = missing_from("torch.distributed")


def is_available() -> bool:
    return False


is_initialized = is_available


def _refuse(*given: Any, **named: Any) -> Any:
    raise NotCoveredError("Training in several processes", "Run the program alone, or with real PyTorch.")


init_process_group = destroy_process_group = _refuse


class DistributedDataParallel:
    __init__ = _refuse
