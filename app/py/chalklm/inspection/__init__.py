"""Looking inside a model. All of it goes by the traced graph, so it shows what it can of any model."""

from chalklm.inspection.journey import Journey, look

__all__ = ["Journey", "look"]
