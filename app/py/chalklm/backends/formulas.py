"""The pointwise ops that WGSL and GLSL spell alike. T is the type of the operands, and `zero` is its zero."""

FORMULAS = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "maximum": "max({0}, {1})",
    "copy": "{0}",
    "tanh": "tanh(clamp({0}, {T}(-15.0), {T}(15.0)))",  # some GPUs give NaN for the tanh of a large number
    "relu2": "max({0}, {zero}) * max({0}, {zero})",
    "gelu": "{0} / (1.0 + exp(min(-1.5957691216 * ({0} + 0.044715 * {0} * {0} * {0}), {T}(80.0))))",
    **{name: name + "({0})" for name in ("exp", "log", "sqrt", "floor")},
}
