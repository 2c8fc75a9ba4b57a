"""A computation as data: ops and shapes. It knows no device and no model."""

from chalklm.graph.graph import DEFINITIONS, Graph
from chalklm.graph.node import Node, Shape, Trace, current_trace, tracing
from chalklm.graph.variable import Array, Variable

__all__ = ["DEFINITIONS", "Array", "Graph", "Node", "Shape", "Trace", "Variable", "current_trace", "tracing"]
