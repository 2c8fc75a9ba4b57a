"""The folder of each release, and how today's answers are held to those that it recorded."""

from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/checkpoints.json"))


def as_then(now, then):
    """Without the fields that later releases have added."""
    if isinstance(then, dict):
        return {name: as_then(now[name], value) for name, value in then.items()}
    return [as_then(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now
