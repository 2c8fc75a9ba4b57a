"""Cells, as the page runs them."""

import json
import sys

import numpy as np
import pytest

from chalklm.commands import notebook, train
from chalklm.commands.data import File
from chalklm.commands.model import Choices
from chalklm.errors import ChalkError
from chalklm.notebook.stand_ins import MODULES, stand_in
from tests.small import TEXT, assert_same, reading

pytestmark = pytest.mark.anyio

CHOICES = Choices("tiny", changes={"width": 16, "context": 12, "layers": 1, "batch": 4, "steps": 3, "tied": False})


@pytest.fixture
async def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path])
    for name in MODULES:
        monkeypatch.setitem(sys.modules, name, stand_in(name))
    sys.modules["matplotlib"].pyplot = sys.modules["matplotlib.pyplot"]
    return await reading(TEXT)


async def shown(session, source, book=""):
    found = []
    session.listeners = [lambda event: isinstance(event, notebook.Shown) and found.append((event.kind, event.text))]
    await notebook.run(session, source, book)
    return [(kind, json.loads(text) if kind in ("error", "figure", "bar") else text) for kind, text in found[1:]]


async def last(session, source, book=""):
    return (await shown(session, source, book))[-1][1]


async def test_the_weights_stay_the_models_under_any_name(session):
    assert "no model yet" in (await last(session, "weights"))["message"]
    await train.start(session, CHOICES)
    weights = await session.run.model.read_weights()
    assert await shown(session, "w = weights['head']") == []
    assert float(await last(session, "float(w.sum())")) == weights["head"].sum()
    assert "not numbers" in (await last(session, "w *= np.nan"))["message"]
    assert_same(await session.run.model.read_weights(), weights)
    await train.resume(session, 5)
    assert float(await last(session, "float(w.sum())")) == (await session.run.model.read_weights())["head"].sum()
    assert await last(session, "w[:] = 0\nprint((await logits('the')).any())") == "False\n"
    assert not (await session.run.model.read_weights())["head"].any()
    await train.start(session, CHOICES)
    assert "read-only" in (await last(session, "w[:] = 1"))["message"]


async def test_a_notebooks_own_names_hide_the_given_ones_and_stay_in_that_notebook(session):
    await train.start(session, CHOICES)
    await shown(session, "model = logits = weights = 7")
    assert await last(session, "model, logits, weights") == "(7, 7, 7)"
    assert await last(session, "model.config.width", "another") == "16"


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("1 + 1;  # quiet", []),
        ("'ä;'", [("result", "'ä;'")]),
        ("%matplotlib inline\nx = (7\n% 4)\nx", [("result", "3")]),
        ("print('''\n!kept''')", [("stdout", "\n!kept\n")]),
        ("import sys\nsys.exit(0)\nprint(1)", []),
        ("import dataclasses, pickle\n@dataclasses.dataclass\nclass A: x: 'int'\npickle.loads(pickle.dumps(A(1)))",
         [("result", "A(x=1)")]),
    ],
)  # fmt: skip
async def test_what_a_cell_shows(session, source, wanted):
    assert await shown(session, source) == wanted


@pytest.mark.parametrize(
    ("source", "name", "line", "words"),
    [
        ("x = 1\n1 +", "SyntaxError", 2, "invalid syntax"),
        ("!pip install x\nopen('absent.txt')", "FileNotFoundError", 2, "under Files"),
        ("def f():\n    f()\nf()", "RecursionError", 2, "recursion"),
        ("\n%%bash", "ChalkError", 2, "no magic called %%bash"),
        ("import matplotlib.pyplot as plt\nplt.pie([1])", "AttributeError", 2, "has no pie"),
        ("import matplotlib.pyplot as plt\nplt.plot([1], [1, 2])", "ValueError", 2, "same first dimension"),
    ],
)
async def test_a_mistake_is_named_at_its_line(session, source, name, line, words):
    failure = await last(session, source)
    assert (failure["name"], failure["line"]) == (name, line) and words in failure["message"]
    assert "chalklm" not in failure["trace"] and failure["trace"].count("\n") < 30


async def test_a_flood_of_lines_arrives_whole_in_few_messages(session):
    parts = await shown(session, "for i in range(20000): print(i)")
    assert "".join(text for _, text in parts).split() == [str(i) for i in range(20000)] and len(parts) < 2000


async def test_files_come_and_go(session):
    for six in (b"6", b"'six'"):
        await notebook.place(session, [File("mine.py", b"SIX = " + six)], [])
        assert await last(session, "import mine\nmine.SIX") == six.decode()
    assert (await notebook.run(session, "open('out.bin', 'wb').write(b'x')")).written == [File("out.bin", b"x")]
    assert (await notebook.run(session, "1")).written == []
    with pytest.raises(ChalkError, match="outside"):
        await notebook.place(session, [File("../up.txt", b"")], [])


async def test_a_bar_counts_to_its_end(session):
    bar = await last(session, "from tqdm import trange\nfor _ in (bar := trange(5, desc='a')): bar.set_postfix(x=0.5)")
    assert bar["done"] == 1 and bar["words"].startswith("a: 100% 5/5 [") and bar["words"].endswith("x=0.5]")


async def test_a_figure_holds_the_numbers_that_were_plotted(session):
    source = """import matplotlib.pyplot as plt
plt.subplot(131); y = np.zeros(100_000); y[54_321] = 9; plt.plot(y, 'r--', [0, 1], [np.nan, 2]); plt.legend(['a', 'b'])
plt.subplot(132); plt.hist([0, 1, 1, 4], 2)
plt.subplot(133); plt.imshow([[0, 1]], cmap='gray')"""
    lines, histogram, picture = (await last(session, source))["charts"]
    long, short = lines["series"]
    assert (long["colour"], long["line"], long["label"], short["y"]) == ("red", "--", "a", [None, 2])
    assert len(long["x"]) <= 4000 and long["x"][np.argmax(long["y"])] == 54_321 and long["x"][-1] == 99_999
    assert histogram["series"][0]["x"] == [0, 0, 2, 2, None, 2, 2, 4, 4, None]
    assert histogram["series"][0]["y"] == [0, 3, 3, 0, None, 0, 1, 1, 0, None]
    assert picture["image"]["pixels"] == "AAAA//////8="  # black, then white
