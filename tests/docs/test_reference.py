"""docs/reference.md against the product. What it lists has been released: add to it, and never change or remove."""

import ast
import dataclasses
import importlib
import inspect
import re

import pytest

import chalklm
from chalklm import ops
from chalklm.data.dataset import ReadOptions
from chalklm.generation import Sampling, TokenDetail
from chalklm.models import GPTConfig
from chalklm.optimisers import Optimiser
from chalklm.scripting.adapters import Adapters
from chalklm.scripting.look import Look
from chalklm.training import PRESETS, RECIPES, Progress, Statistics, TrainSettings, Tuning
from chalklm.training.statistics import Summary
from tests.docs.pages import ROOT, section
from tests.docs.surface import COMMANDS, flags_of
from tests.small import small_model

REFERENCE = ROOT / "docs" / "reference.md"
PACKAGE, STATIC = ROOT / "app" / "py" / "chalklm", ROOT / "app" / "static"
FOR_MODEL_FILES = ["chalklm.models", "chalklm.models.gpt", "chalklm.ops", "chalklm.optimisers"]
ENGINE_OPS = {"ShapeError", "feed", "gradients", "make_graph", "read_all"}  # private


def rows(title):
    """For each row of the section's tables, what its first cell has in backticks."""
    cells = re.findall(r"(?m)^\| (`[^|]*)\|", section(REFERENCE, title))
    return [re.findall(r"`([^`]+)`", cell) for cell in cells]


def listed(title):
    return {entry for row in rows(title) for entry in row}


def bare(entry):
    return re.match(r"\.?(\w+)", entry)[1]


def spelt(name, function):
    """As the reference writes it: with its parameters and their defaults, if it can be called."""
    if not callable(function):
        return name
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return f"{name}{inspect.Signature([p for p in parameters if p.name != 'self'])}"


def field_names(record):
    return {field.name for field in dataclasses.fields(record)}


def test_the_package_shows_the_listed_names_alone():
    types = {"Model", "ChalkError"}
    assert listed("`chalklm`") == {spelt(name, getattr(chalklm, name)) for name in set(dir(chalklm)) - types} | types


@pytest.mark.parametrize("kind", [chalklm.Model, Adapters])
def test_methods(kind):
    public = {name: member for name, member in vars(kind).items() if not name.startswith("_")}
    assert listed(f"`{kind.__name__}`") == {"." + spelt(name, member) for name, member in public.items()}


def test_results():
    expected = {kind.__name__: field_names(kind) for kind in (Progress, Statistics, Summary, TokenDetail, Look)}
    assert {name: set(map(bare, fields)) for name, *fields in rows("Results")} == expected


@pytest.mark.parametrize("name", FOR_MODEL_FILES)
def test_names_for_model_files(name):
    module, model = importlib.import_module(name), small_model()
    things = [model, model.config, Optimiser({}), *(member for _, member in model.members())]
    for row in rows(f"`{name}`"):
        for entry in row:
            if entry.startswith("."):
                found = getattr(next(x for x in things if isinstance(x, getattr(module, bare(row[0])))), bare(entry))
            else:
                found = getattr(module, bare(entry))
            if "(" in entry:
                assert entry.lstrip(".") == spelt(bare(entry), found)


def test_each_op_is_listed_or_known_to_be_private():
    assert {bare(entry) for entry in listed("`chalklm.ops`") if entry[0] != "."} == set(ops.__all__) - ENGINE_OPS


def test_the_files_that_users_start_from_import_public_names_alone():
    public = {(module, bare(entry)) for module in FOR_MODEL_FILES for entry in listed(f"`{module}`")}
    for path in [PACKAGE / "models" / "gpt.py", *(PACKAGE / "examples").glob("*.py")]:
        imports = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom))
        assert {(i.module, name.name) for i in imports if i.module.startswith("chalklm") for name in i.names} <= public


def test_options():
    assert listed("Model settings") == field_names(GPTConfig) - {"vocab_size"}
    assert listed("Training settings") == field_names(TrainSettings)
    assert listed("Reading") == field_names(ReadOptions)
    for title, record in (("Fine-tuning", Tuning), ("Sampling", Sampling)):
        assert listed(title) == {f"{field.name}={field.default!r}" for field in dataclasses.fields(record)}
    assert {*PRESETS, *RECIPES} <= set(re.findall(r"`(\w+)`", section(REFERENCE, "Options")))


def test_the_table_of_presets():
    table = re.findall(r"(?m)^\| `(\w+)` \|(.*)\|$", section(ROOT / "docs" / "training.md", "Presets"))
    sizes = {name: tuple(int(cell.replace(",", "")) for cell in cells.split("|")) for name, cells in table}
    assert sizes == {name: dataclasses.astuple(preset)[:6] for name, preset in PRESETS.items()}


def test_commands_and_flags():
    _, *parts = section(REFERENCE, "Commands").split("\n### `chalklm ")
    found = {re.match(r"[\w-]+", part)[0]: {"--help", *re.findall(r"(?<![\w-])--\w[\w-]*", part)} for part in parts}
    assert found == {name: flags_of(command) for name, command in COMMANDS.items()}


def test_link_parameters_and_views():
    """The compiler sees to it that the page reads each setting."""
    source = "".join(path.read_text("utf-8") for path in STATIC.rglob("*.ts*"))
    read = re.findall(r"\b(?:(?:link|parameters)\.(?:get|has)|remembered)\(\s*\"(\w+)\"", source)
    assert listed("Parameters") == set(read) - field_names(GPTConfig) - field_names(TrainSettings)
    assert listed("Views") == {f"#{path.parent.name}" for path in STATIC.glob("views/*/view.ts")}
