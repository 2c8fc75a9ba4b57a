"""Families of ops that rewrites and back ends treat alike."""

# Element i of the result needs only element i of each input.
POINTWISE = frozenset(
    {"add", "sub", "mul", "div", "maximum", "less", "equal", "where", "finite", "copy"}
    | {"exp", "log", "sqrt", "tanh", "sin", "cos", "floor", "relu2", "gelu", "silu", "erf"}
)
# Each element of the result is an element of an input.
VIEWS = frozenset({"reshape", "permute", "broadcast", "slice"})
# Made from an element's index alone.
GENERATED = frozenset({"fill", "arange", "random"})
# Numbers that are in memory before a plan runs.
GIVEN = frozenset({"input", "variable", "constant"})
