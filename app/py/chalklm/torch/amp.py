"""torch.amp. Arithmetic stays in f32, which is at least as exact, so no loss needs scaling."""

from contextlib import ContextDecorator
from typing import Any

from chalklm.torch.errors import missing_from

__getattr__ = missing_from("torch.amp")


class autocast(ContextDecorator):
    def __init__(
        self, device_type: Any = None, dtype: Any = None, enabled: bool = True, cache_enabled: Any = None
    ) -> None:
        pass

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        pass


class GradScaler:
    """As PyTorch's is with enabled=False."""

    def __init__(self, *given: Any, **named: Any) -> None:
        pass

    def scale(self, outputs: Any) -> Any:
        return outputs

    def step(self, optimizer: Any, *given: Any) -> Any:
        return optimizer.step(*given)

    def get_scale(self) -> float:
        return 1.0

    def is_enabled(self) -> bool:
        return False

    def state_dict(self) -> dict[str, Any]:
        return {}

    def update(self, *given: Any) -> None:
        pass

    unscale_ = load_state_dict = update
