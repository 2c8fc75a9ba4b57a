"""The commands as plain functions, for users' scripts. `chalklm` exports these, and docs/reference.md lists them."""

from chalklm.scripting.model import Model, load, train

__all__ = ["Model", "load", "train"]
