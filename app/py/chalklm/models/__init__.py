"""Models: Python written with ops."""

from chalklm.models.config import ACTIVATIONS, GPTConfig
from chalklm.models.frequencies import rope_frequencies
from chalklm.models.language import LanguageModel, with_adapter
from chalklm.models.module import Module, Parameter

# isort: split
# gpt.py and llama.py import those from here, as the copies that users edit and store must.
from chalklm.models.adapters import Adapter
from chalklm.models.code import make_model, source_of
from chalklm.models.copying import copy_model, grow_vocabulary, with_dropout
from chalklm.models.gpt import GPT

__all__ = [
    "ACTIVATIONS",
    "GPT",
    "Adapter",
    "GPTConfig",
    "LanguageModel",
    "Module",
    "Parameter",
    "copy_model",
    "grow_vocabulary",
    "make_model",
    "rope_frequencies",
    "source_of",
    "with_adapter",
    "with_dropout",
]
