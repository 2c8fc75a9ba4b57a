"""Looking inside a model. All of it goes by the traced graph, so it shows what it can of any model."""

from chalklm.inspection.forward_pass import ForwardPass, look

__all__ = ["ForwardPass", "look"]
