"""Shader files, specialised with constants.

Four directives stand on lines of their own: `#include file`, `#if expression` with an optional `#else`, and
`#for name expression`; `#end` closes the last two. Expressions are Python, over the constants and loop names.
Short loops are unrolled, unless the constant ROLLED is true.
"""

import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
_FOLDER = _PACKAGE / "shaders" if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parents[1] / "shaders"
# How each language opens one turn of an unrolled loop, and a real loop.
_LOOPS = {
    "wgsl": ("{{ const {0} = {1}u;", "for (var {0} = 0u; {0} < {1}u; {0}++) {{"),
    "glsl": ("{{ const int {0} = {1};", "for (int {0} = 0; {0} < {1}; {0}++) {{"),
}
LONGEST_UNROLLED = 32  # unrolling keeps small arrays in registers, whatever the driver's compiler would do

_Block = list[Any]  # lines of text, and (loop name or "", expression, body, else body)


def specialise(path: str, constants: Mapping[str, Any]) -> str:
    """`path` is such as "wgsl/matmul.wgsl"."""
    return "\n".join(_render(_parse(path), dict(constants), _LOOPS[path.split("/")[0]]))


@functools.cache
def _parse(path: str) -> _Block:
    blocks: list[_Block] = [[]]
    for line in (_FOLDER / path).read_text("utf-8").splitlines():
        line = line.partition("//")[0].strip()
        word, _, argument = line.partition(" ")
        if word == "#include":
            blocks[-1] += _parse(f"{path.split('/')[0]}/{argument}")
        elif word in ("#if", "#for"):
            name, _, expression = argument.partition(" ") if word == "#for" else ("", "", argument)
            blocks[-1].append((name, compile(expression, path, "eval"), [], []))
            blocks.append(blocks[-1][-1][2])
        elif word == "#else":
            blocks[-1] = blocks[-2][-1][3]
        elif word == "#end":
            blocks.pop()
        elif line:
            blocks[-1].append(line)
    return blocks[0]


def _render(block: _Block, names: dict[str, Any], loops: tuple[str, str]) -> Iterator[str]:
    for item in block:
        if isinstance(item, str):
            yield item
            continue
        name, expression, body, otherwise = item
        value = eval(expression, names)
        if not name:
            yield from _render(body if value else otherwise, names, loops)
        elif value > LONGEST_UNROLLED or names.get("ROLLED"):
            yield from (loops[1].format(name, value), *_render(body, names, loops), "}")
        else:
            for turn in range(value):
                names[name] = turn
                yield from (loops[0].format(name, turn), *_render(body, names, loops), "}")
