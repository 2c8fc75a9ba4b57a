"""Generation: drawing tokens from a model, one after another."""

from chalklm.generation.beams import Beam, Search, beam_search
from chalklm.generation.generator import Generator
from chalklm.generation.probes import TokenDetail
from chalklm.generation.sampling import Sampling

__all__ = ["Beam", "Generator", "Sampling", "Search", "TokenDetail", "beam_search"]
