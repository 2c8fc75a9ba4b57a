"""docs/reference.md against the product. What it lists has been released: add to it, and never change or remove."""

import ast
import importlib
import os
import re
import subprocess
import sys

import pytest

from chalklm import ops
from chalklm.optimisers import Optimiser
from chalklm.training.presets import RECIPES
from tests.docs.pages import ROOT, section
from tests.small import small_model, small_run

REFERENCE = ROOT / "docs" / "reference.md"
PACKAGE = ROOT / "app" / "py" / "chalklm"
FOR_MODEL_FILES = ["chalklm.models", "chalklm.models.gpt", "chalklm.ops", "chalklm.optimisers"]
FOR_MODEL_FILES += ["chalklm.training", "chalklm.training.train"]
ENGINE_OPS = {"ShapeError", "graph_of", "read_all"}  # private


def rows(title):
    """For each row of the section's tables, what its first cell has in backticks."""
    cells = re.findall(r"(?m)^\| (`[^|]*)\|", section(REFERENCE, title))
    return [re.findall(r"`([^`]+)`", cell) for cell in cells]


def listed(title):
    return {entry for row in rows(title) for entry in row}


def bare(entry):
    return re.match(r"\.?(\w+)", entry)[1]


def test_the_generated_parts_are_current():
    source = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
    subprocess.run([sys.executable, ROOT / "scripts" / "reference.py", "--check"], env=source, check=True)


def test_a_stale_figure_is_renewed_and_a_promise_cannot_vanish(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    current, page = importlib.import_module("reference").current, tmp_path / "page.md"
    page.write_text("7 kB<!-- = data.limits.MAX_BYTES -->", "utf-8")
    assert current(page).startswith("100 MB<")
    for old, new in (("`top_k`", "`top_z`"), ("`--plain`", "`--simple`")):
        page.write_text(REFERENCE.read_text("utf-8").replace(old, new), "utf-8")
        with pytest.raises(SystemExit, match=f"lacks {new.strip('`')}"):
            current(page)


@pytest.mark.parametrize("name", FOR_MODEL_FILES)
def test_names_for_model_files(name):
    module, model = importlib.import_module(name), small_model()
    things = [model, model.config, Optimiser({}), small_run(None).batches(), *(member for _, member in model.members())]
    for row in rows(f"`{name}`"):
        for entry in row:
            if entry.startswith("."):
                assert hasattr(next(x for x in things if isinstance(x, getattr(module, bare(row[0])))), bare(entry))
            else:
                assert hasattr(module, bare(entry))


def test_each_op_is_listed_or_known_to_be_private():
    assert {bare(entry) for entry in listed("`chalklm.ops`") if entry[0] != "."} == set(ops.__all__) - ENGINE_OPS


def test_the_files_that_users_start_from_import_public_names_alone():
    public = {(module, bare(entry)) for module in FOR_MODEL_FILES for entry in listed(f"`{module}`")}
    for path in [
        *(PACKAGE / "models" / f"{name}.py" for name in ("gpt", "llama")),
        *(PACKAGE / "training" / f"{name}.py" for name in ("train", "supervised", "dpo", "reinforce")),
        *(PACKAGE / "examples").rglob("*.py"),
    ]:
        imports = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom))
        assert {(i.module, name.name) for i in imports if i.module.startswith("chalklm") for name in i.names} <= public


def test_each_recipe_is_listed():
    assert set(RECIPES) <= set(re.findall(r"`(\w+)`", section(REFERENCE, "Options")))
