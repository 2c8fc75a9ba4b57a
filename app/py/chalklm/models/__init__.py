"""Models: Python written with ops."""

from chalklm.models.config import GPTConfig
from chalklm.models.language import LanguageModel
from chalklm.models.module import Module, Parameter

# isort: split
# gpt.py imports those four from here, as the copies of it that users edit and store must.
from chalklm.models.adapters import Adapter
from chalklm.models.code import make_model, source_of
from chalklm.models.copying import copy_model, grow_vocabulary, with_dropout
from chalklm.models.gpt import GPT

__all__ = [
    "GPT",
    "Adapter",
    "GPTConfig",
    "LanguageModel",
    "Module",
    "Parameter",
    "copy_model",
    "grow_vocabulary",
    "make_model",
    "source_of",
    "with_dropout",
]
