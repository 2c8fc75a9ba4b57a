"""Optimisers turn gradients into new weights. Like models, they are written with ops and traced."""

from chalklm.optimisers.adamw import AdamW
from chalklm.optimisers.base import Optimiser, Updates
from chalklm.optimisers.muon import Muon
from chalklm.optimisers.orthogonal import Orthogonal

__all__ = ["AdamW", "Muon", "Optimiser", "Orthogonal", "Updates"]
