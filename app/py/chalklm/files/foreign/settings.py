"""Reads another tool's JSON, and says whether its architecture can hold one of our models."""

from collections.abc import Mapping
from typing import Any

from chalklm.errors import ChalkError
from chalklm.models import GPTConfig

Demands = Mapping[str, tuple[object, ...]]  # the values that an architecture allows for each option that it fixes


def claimed_config(*sizes: Any, **options: Any) -> GPTConfig:
    """An impossible setting is the file's fault, not the user's."""
    try:
        return GPTConfig(*sizes, **options)
    except ChalkError as error:
        raise ValueError(f"config.json is impossible ({str(error).rstrip('.')})") from error


def obstacles(config: GPTConfig, demands: Demands) -> list[str]:
    """The options that stand in the way, each with what it would have to be."""
    found = [
        f"{name} is {getattr(config, name)} (it needs {' or '.join(map(str, allowed))})"
        for name, allowed in demands.items()
        if getattr(config, name) not in allowed
    ]
    if config.position == "rope" and (size := config.head_width) % 2:
        found.append(f"width / heads is {size} (it needs an even number)")
    return found
