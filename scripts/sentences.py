"""Finds the words in the Python that can reach the page. Nothing in the source has to mark them."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from cache import ROOT

PACKAGE = ROOT / "app" / "py" / "chalklm"
# These speak only to a terminal or a script, or must use PyTorch's own words.
ELSEWHERE = re.compile(
    r"(cli|scripting|torch|examples|site|compiler)/|__init__|backends/\w+/(shaders|native)|files/(fetching|saving|foreign/plain/)"
    r"|server/(running|network|certificates|settings|store/(migrations|database))"
)
# What is given to these is a pattern, or is meant for a programmer.
NOT_SAID = {"compile", "search", "match", "fullmatch", "sub", "findall", "startswith", "endswith", "print", "error"}
NOT_SAID |= {"AssertionError", "KeyError", "NotImplementedError", "RuntimeError", "TypeError"}
SENTENCE = re.compile(r".*\b[A-Za-z]+ .*[a-z]{2}.*[.?…]")
# A phrase is words alone, which shader code and the like never are. It may stand in another message.
PHRASE = re.compile(r"(?=.*(\b[A-Za-z]+ [a-z]{2,}|\bline \{|\} [a-z]+s$))[\w {}'’“”,.:()%-]+")


def _name(node: ast.expr) -> str:
    """A word for what is put into a blank: `size` for format_bytes(file.size)."""
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name.strip("_").lower()
        case ast.Call(ast.Name("len")):
            return "count"
        case ast.Call(ast.Attribute(attr="join")):
            return "list"
        case ast.Call(args=[inner, *_]) | ast.Call(inner) | ast.Subscript(inner) | ast.BinOp(inner):
            return _name(inner)
    return "value"


def _template(node: ast.JoinedStr) -> str:
    text = ""
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            name = _name(part.value)
            text += next(blank for n in ("", *range(2, 99)) if (blank := f"{{{name}{n}}}") not in text)
        elif isinstance(part, ast.Constant):
            text += str(part.value)
    return text


def _strings(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Expr(ast.Constant()) | ast.Assert() | ast.Compare() | ast.MatchValue() | ast.keyword("description"):
            return
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in NOT_SAID:
            return
        case ast.Attribute(ast.Constant() | ast.JoinedStr(), "split"):
            return
        case ast.Constant(str(text)):
            yield text
        case ast.JoinedStr(values):
            yield _template(node)
            for part in values:
                if isinstance(part, ast.FormattedValue):
                    yield from _strings(part.value)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _strings(child)


def sentences() -> Iterator[tuple[str, Path]]:
    """Each with `{name}` for a blank."""
    for path in sorted(PACKAGE.rglob("*.py")):
        if not ELSEWHERE.match(path.relative_to(PACKAGE).as_posix()):
            phrases = path.parent.name != "plots"  # where they are lists of matplotlib's names
            for text in map(str.strip, _strings(ast.parse(path.read_bytes()))):
                if "\n" not in text and (SENTENCE.fullmatch(text) or (phrases and PHRASE.fullmatch(text))):
                    yield text, path
