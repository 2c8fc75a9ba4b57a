"""Models: Python written with ops."""

from chalklm.models.adapters import Adapter, Adapters
from chalklm.models.code import make_model, source_of
from chalklm.models.config import GPTConfig
from chalklm.models.copying import copy_model, grow_vocabulary, with_dropout
from chalklm.models.gpt import GPT
from chalklm.models.language import LanguageModel
from chalklm.models.module import Module, Parameter

__all__ = [
    "GPT",
    "Adapter",
    "Adapters",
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
