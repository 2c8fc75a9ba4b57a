"""torch.cuda. Every tensor computes on the one back end, which counts as "cuda" if it is a GPU."""

from typing import Any

from chalklm.torch import amp
from chalklm.torch.engine import plans
from chalklm.torch.engine.device import DEVICE
from chalklm.torch.engine.running import flush
from chalklm.torch.errors import missing_from

__all__ = ["amp"]
__getattr__ = missing_from("torch.cuda")


def is_available() -> bool:
    return not DEVICE.backend.software


def is_bf16_supported(including_emulation: bool = True) -> bool:
    return False


def device_count() -> int:
    return int(is_available())


def current_device() -> int:
    return 0


def get_device_name(device: Any = None) -> str:
    return DEVICE.backend.description


def synchronize(device: Any = None) -> None:
    flush()
    DEVICE.catch_up(0)


def empty_cache() -> None:
    synchronize()
    plans.forget()


def set_device(device: Any) -> None:
    """There is one."""


def manual_seed(seed: int) -> None:
    """There is one generator, which `torch.manual_seed` seeds."""


manual_seed_all = manual_seed
