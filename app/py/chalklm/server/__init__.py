"""The web server: the page, datasets and checkpoints. The browser never loads this."""

from chalklm.server.app import create_app
from chalklm.server.settings import Settings

__all__ = ["Settings", "create_app"]
