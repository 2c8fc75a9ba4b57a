"""Renders a model's chat template, which is a small program in Jinja that a stranger wrote.

Jinja's sandbox keeps a template from reaching Python, but not from running for ever or filling the memory. So here it
has only the methods and filters that templates need, every value that it makes is measured, and it watches the clock.
"""

import functools
import json
import math
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NoReturn

from jinja2 import TemplateError, Undefined, nodes, pass_context
from jinja2.ext import loopcontrols
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from chalklm.errors import ChalkError

LONGEST_SOURCE = 1 << 16
LARGEST_VALUE = 1 << 21  # about as many characters
MOST_MADE = 1 << 26  # in all, and at most in one step
ITEM_SIZE = 32  # what a place in a list counts as
DEEPEST = 40  # of calls, and of lists in lists
SECONDS = 5.0

_METHODS = {
    str: "capitalize|count|(starts|ends)with|r?find|index|isdigit|isspace|join|lower|upper|title|[lr]?strip|replace"
    "|r?partition|removeprefix|removesuffix|r?split|splitlines",
    dict: "get|items|keys|values",
}
_FILTERS = (
    "abs|capitalize|count|d|default|dictsort|first|float|indent|int|items|join|last|length|list|lower|map|max|min"
    "|reject|rejectattr|replace|reverse|safe|select|selectattr|sort|string|title|trim|unique|upper"
)
_MEASURED = (nodes.BinExpr, nodes.Compare, nodes.Concat, nodes.List, nodes.Dict)
_REFUSED = (nodes.Extends, nodes.Include, nodes.Import, nodes.FromImport, nodes.Block, nodes.Pow)


class _Namespace(Namespace):
    def __repr__(self) -> str:  # what it holds can change after it has been measured
        return "<Namespace>"


def _refuse(cause: object) -> NoReturn:
    raise TemplateError(str(cause))


def _size(value: object, depth: int = 0) -> int:
    """Roughly its length when printed."""
    if isinstance(value, str):
        size = len(value)
    elif isinstance(value, Collection):
        size = 0
        for item in value.items() if isinstance(value, Mapping) else value:
            size += ITEM_SIZE + _size(item, depth + 1) if depth < DEEPEST else MOST_MADE
            if size > LARGEST_VALUE:
                break
    else:
        size = MOST_MADE if isinstance(value, int) and value.bit_length() > 64 else 1
    return size if size <= LARGEST_VALUE else _refuse("it makes too long a text")


def _check_step(*operands: object) -> None:
    """No step that is allowed costs more than its two largest operands multiplied. A number may be a count."""
    sizes = sorted(abs(each) if isinstance(each, int) else _size(each) for each in operands)
    if math.prod(sizes[-2:]) > MOST_MADE:
        _refuse("it makes too long a text")


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


class _Measuring(NodeTransformer):
    """Passes what is computed or printed through the filter `measured`, and has each turn of a loop do the same."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if isinstance(node, _REFUSED):
            _refuse(f"it uses {type(node).__name__}")
        node = super().generic_visit(node)
        if isinstance(node, nodes.Output | nodes.Concat):
            node.nodes = list(map(self._measured, node.nodes))
        elif isinstance(node, nodes.For):
            node.test = self._measured(node.test or nodes.Const(True))
        sliced = isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice)
        made = isinstance(node, _MEASURED) or (isinstance(node, nodes.Tuple) and node.ctx == "load")
        return self._measured(node) if made or sliced else node

    def _measured(self, node: Any) -> nodes.Expr:
        return nodes.Filter(node, "measured", [], [], None, None, lineno=node.lineno)


class _Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset("*%")

    def __init__(self) -> None:
        super().__init__(trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols], optimized=False)
        filters = {name: self.filters[name] for name in _FILTERS.split("|")} | {"tojson": _to_json}
        self.filters = {name: self._watched(function) for name, function in filters.items()}
        self.filters["measured"] = pass_context(lambda context, value: self._measured(value))
        self.tests = {name: self._watched(function) for name, function in self.tests.items()}
        self.globals = {"range": range, "dict": dict, "namespace": _Namespace, "raise_exception": _refuse}
        self.restart()

    def restart(self) -> None:
        self._made, self._depth, self._deadline = 0, 0, time.monotonic() + SECONDS

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if isinstance(obj, LoopContext | Namespace):
            return super().is_safe_attribute(obj, attr, value)
        return any(isinstance(obj, kind) and re.fullmatch(names, attr) for kind, names in _METHODS.items())

    def wrap_str_format(self, value: Any) -> None:
        """Jinja would let `format` through."""

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            _refuse("it formats a text with %")
        _check_step(left, right)
        return super().call_binop(context, operator, left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        given = (value for name, value in kwargs.items() if name not in ("_loop_vars", "_block_vars"))
        _check_step(getattr(function, "__self__", None), *args, *given)
        self._depth += 1
        if self._depth > DEEPEST:
            _refuse("it does not end")
        result = super().call(context, function, *args, **kwargs)
        self._depth -= 1
        return self._measured(result)

    def _watched(self, function: Any) -> Callable[..., Any]:
        @functools.wraps(function)
        def watched(*args: Any, **kwargs: Any) -> Any:
            _check_step(*args, *kwargs.values())
            result = function(*args, **kwargs)
            return self._measured(list(result) if isinstance(result, Iterator) else result)

        return watched

    def _measured(self, value: Any) -> Any:
        self._made += 0 if isinstance(value, Undefined) else _size(value)
        if self._made > MOST_MADE or time.monotonic() > self._deadline:
            _refuse("it does not end")
        return value


class ChatTemplate:
    """As `transformers` would render it."""

    def __init__(self, source: str) -> None:
        self._sandbox = _Sandbox()
        self._template = _blaming(self._compile, source)

    def render(self, **variables: Any) -> str:
        self._sandbox.restart()
        return str(_blaming(self._template.render, variables))

    def _compile(self, source: str) -> Any:
        if len(source) > LONGEST_SOURCE:
            _refuse("it is too long")
        # These two mark the answers for `transformers`, and print nothing.
        source = re.sub(r"(\{%[-+]? *)generation\b", r"\1if true", source)
        source = re.sub(r"(\{%[-+]? *)endgeneration\b", r"\1endif", source)
        return self._sandbox.from_string(_Measuring().visit(self._sandbox.parse(source)).set_environment(self._sandbox))


def _blaming(function: Callable[[Any], Any], argument: object) -> Any:
    try:
        return function(argument)
    except Exception as error:  # a program can fail in any way
        cause = " ".join(str(error)[:200].split()).rstrip(".")
        raise ChalkError(f"The model's chat template failed: {cause}.") from error
