"""A computation as data: ops and shapes. It knows no device and no model."""

from chalklm.graph.graph import DEFINITIONS, Graph
from chalklm.graph.node import Node, Shape, marked
from chalklm.graph.packed import Packed, Storage
from chalklm.graph.variable import Array, Held, Variable

__all__ = ["DEFINITIONS", "Array", "Graph", "Held", "Node", "Packed", "Shape", "Storage", "Variable", "marked"]
