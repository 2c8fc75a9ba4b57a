"""Models: Python written with ops."""

from chalklm.models.config import GPTConfig
from chalklm.models.gpt import GPT
from chalklm.models.module import LanguageModel, Module, Parameter

__all__ = ["GPT", "GPTConfig", "LanguageModel", "Module", "Parameter"]
