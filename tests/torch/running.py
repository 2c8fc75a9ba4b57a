"""Runs one of programs/ under either library, and compares what they print."""

import contextlib
import functools
import io
import re
import runpy
import warnings
from pathlib import Path

import pytest

PROGRAMS = {path.stem: path for path in sorted(Path(__file__).with_name("programs").glob("*.py"))}
DECIMAL = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?|-?\de-\d+)")


def output_of(name):
    with contextlib.redirect_stdout(printed := io.StringIO()), warnings.catch_warnings(action="ignore"):
        runpy.run_path(str(PROGRAMS[name]), run_name="__main__")
    return printed.getvalue()


@functools.cache
def real_output(name):
    import torch

    assert "chalklm" not in torch.__version__
    return output_of(name)


def assert_alike(ours, real):
    """Letter for letter, but for the last printed digit of a decimal."""
    for mine, theirs in zip(ours.splitlines(), real.splitlines(), strict=True):
        a, b = DECIMAL.split(mine), DECIMAL.split(theirs)
        assert a[::2] == b[::2], (mine, theirs)
        assert list(map(float, a[1::2])) == pytest.approx(list(map(float, b[1::2])), rel=1e-4, abs=1.1e-4), theirs
