"""Matplotlib's ways of naming a colour, as CSS colours."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

LETTERS = {"b": "blue", "g": "green", "r": "red", "c": "darkcyan", "m": "darkmagenta", "y": "goldenrod", "w": "white"}
TABLEAU = ["blue", "orange", "green", "red", "purple", "brown", "pink", "gray", "olive", "cyan"]
# Evenly spaced stops, between which a colour is interpolated.
MAPS = {
    "viridis": "440154 3b528b 21918c 5ec962 fde725",
    "plasma": "0d0887 7e03a8 cc4778 f89540 f0f921",
    "inferno": "000004 57106e bc3754 f98e09 fcffa4",
    "magma": "000004 51127c b73779 fc8961 fcfdbf",
    "hot": "0b0000 b20000 ff5c00 ffff07 ffffff",
    "gray": "000000 ffffff",
    "binary": "ffffff 000000",
    "Greys": "ffffff d9d9d9 969696 525252 000000",
    "Blues": "f7fbff c6dbef 6baed6 2171b5 08306b",
    "Greens": "f7fcf5 c7e9c0 74c476 238b45 00441b",
    "Reds": "fff5f0 fcbba1 fb6a4a cb181d 67000d",
    "coolwarm": "3b4cc0 8db0fe dddddd f4987a b40426",
    "RdBu": "67001f e58368 f7f7f7 6bacd1 053061",
    "bwr": "0000ff ffffff ff0000",
}


def css(colour: Any) -> str:
    """The page has its own colours for the cycle, "C0" to "C9", and for black, "k", which suit its theme."""
    if not isinstance(colour, str):
        return "#" + "".join(f"{round(255 * float(part)):02x}" for part in colour)
    if re.fullmatch(r"[01]?\.\d+|[01]", colour):
        return css([colour] * 3)
    if colour.startswith("tab:") and colour[4:] in TABLEAU:
        return f"C{TABLEAU.index(colour[4:])}"
    return LETTERS.get(colour, colour)


def stops(name: str | None) -> list[str]:
    plain = (name or "viridis").removesuffix("_r").replace("grey", "gray")
    if plain not in MAPS:
        raise ValueError(f"There is no colour map called {name!r} here. Choose from {', '.join(MAPS)}.")
    return MAPS[plain].split()[:: -1 if name and name.endswith("_r") else 1]


def mapped(values: NDArray[Any], name: str | None, low: float, high: float) -> NDArray[np.uint8]:
    """RGBA along a new last axis. What is not a finite number is left clear."""
    table = np.array([list(bytes.fromhex(stop)) for stop in stops(name)])
    finite = np.isfinite(values)
    shares = (np.where(finite, values, low) - low) / (high - low or 1)
    channels = [np.interp(shares, np.linspace(0, 1, len(table)), column) for column in table.T]
    return np.stack([*channels, 255 * finite], -1).round().astype(np.uint8)
