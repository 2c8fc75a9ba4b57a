"""`chalklm run X.ipynb`, and our own notebooks under it and under the real PyTorch."""

import json
import subprocess
import sys

import nbformat
import pytest

from bench.paths import ROOT
from tests.notebook.course import CHAPTERS, cells_of, losses, verdicts

OURS = [sys.executable, "-m", "chalklm", "run", "--backend", "wasm", "course.ipynb"]
RUN = "import pathlib, chalklm.notebook.ipynb as n; n.run_notebook(pathlib.Path('course.ipynb'))"
REAL = [sys.executable, "-c", RUN]


def run(command, folder, cells):
    nbformat.write(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]), folder / "course.ipynb")
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_the_course_gives_pytorchs_losses_and_its_exercises_tell_right_from_wrong(tmp_path):
    site = ROOT / "app" / "py" / "chalklm" / "site"
    for text in json.loads((site / "datasets.json").read_bytes()):
        (tmp_path / text["file"]).write_text((site / text["url"]).read_text("utf-8")[:60_000], "utf-8")
    cells = [cell for chapter in CHAPTERS for cell in cells_of(chapter, 20)] + ["print(torch.__name__)"]
    ours, real = run(OURS, tmp_path, cells), run(REAL, tmp_path, cells)
    for done, library in [(ours, "chalklm.torch"), (real, "torch")]:
        assert done.returncode == 0, done.stderr
        assert verdicts(done.stdout) == ["waiting", "not yet", "right"] * 12 and done.stdout.split()[-1] == library
    assert len(losses(real.stdout)) == 5 and losses(ours.stdout) == pytest.approx(losses(real.stdout), abs=1e-3)


def test_a_notebook_ends_at_its_first_mistake(tmp_path):
    done = run(OURS, tmp_path, ["%matplotlib inline\n6 * 7", "x = 1\n[][x]", "print('after')"])
    assert (done.returncode, done.stdout) == (1, "42\n")
    assert done.stderr == "Cell [2], line 2\n    [][x]\nIndexError: list index out of range\n"
