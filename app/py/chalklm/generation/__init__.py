"""Generation: drawing tokens from a model, one after another."""

from chalklm.generation.generator import Generator
from chalklm.generation.sampling import Sampling

__all__ = ["Generator", "Sampling"]
