"""torch.utils.checkpoint. The results are the same, but nothing is computed twice, so no memory is saved."""

from collections.abc import Callable
from typing import Any

from chalklm.torch.errors import missing_from

__getattr__ = missing_from("torch.utils.checkpoint")


def checkpoint(
    function: Callable[..., Any],
    *given: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    **named: Any,
) -> Any:
    return function(*given, **named)
