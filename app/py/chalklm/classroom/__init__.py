"""What a class needs with or without a server. Its records are JSON, in the shapes of `server/messages.py`."""

from typing import Any

Record = dict[str, Any]
