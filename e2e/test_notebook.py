"""The Notebook view. The tests share one page, in order."""

import base64
import json
import re

import nbformat
import pytest
from playwright.sync_api import expect

from e2e.cells import cells, finished, ipynb, open_notebook, outputs, run_all, run_cell, start_cell
from e2e.driving import downloaded, paste, press, show, train, unfold
from e2e.looking import faults_on_screen, photograph

SMALL = "dataset=rhyme&preset=tiny&width=16&heads=1&context=16&layers=1&batch=4&tied=false&steps=10"
SWEEP = """import chalklm
for width in (8, 16):
    m = chalklm.train("rhyme.txt", preset="tiny", width=width, heads=1, layers=1, context=8, batch=2, steps=5)
    m.save(f"w{width}.zip")
    print(width, len(m.history.losses), len(chalklm.load(f"w{width}.zip").generate("the", max_tokens=4)))"""
PLOTS = """import matplotlib.pyplot as plt
figure, ((a, b), (c, d)) = plt.subplots(2, 2, figsize=(9, 6))
a.plot([1, 2, 3], [2, 1, 4], "o--", label="up"), a.axhline(5, color="k"), a.legend(), a.set_title("Lines")
a.twinx().plot([1, 3], [300, 100], color="C1")
b.bar(["x", "y", "z"], [3, 1, 2], color="#ff0000"), b.set_ylabel("count")
figure.colorbar(c.imshow(np.arange(12).reshape(3, 4), cmap="Blues")), c.text(1, 1, "here", ha="center")
d.scatter([1, 10, 100], [1, 2, 3], c=[0, 1, 2]), d.set_xscale("log"), d.grid();"""
# The share of a figure's pixels that are pure red.
RED = """(canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const pixels = new Uint32Array(data.buffer);
  return pixels.filter((pixel) => pixel === 0xff0000ff).length / pixels.length;
}"""
# As in a browser that has none. The worker's script is the first to run there.
NO_JSPI = "delete WebAssembly.Suspending; delete WebAssembly.promising; delete WebAssembly.Suspender;\n"


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page()
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{server}/?{SMALL}&backend=wasm")
    train(page, 10)
    assert not [url for url in asked if re.search("notebook|torch|katex|plotting", url, re.I)]
    page.get_by_role("link", name="Notebook", exact=True).click()
    return page


def test_an_array_taken_from_the_weights_changes_the_model_in_a_later_cell(page):
    run_cell(page, "w = weights['head']")
    assert run_cell(page, "bool((await logits('the')).any())") == "True"
    assert "have been changed" in run_cell(page, "w[:] = 0")
    assert run_cell(page, "bool((await logits('the')).any())") == "False"


def test_jupyters_keys_and_completion(page):
    page.get_by_label("Choose a notebook").select_option(label="A new notebook…")
    expect(cells(page)).to_have_count(1)
    keyboard = page.keyboard
    cells(page).first.get_by_role("textbox").click()
    keyboard.type("letters = 'abc'")
    keyboard.press("Shift+Enter")
    finished(cells(page).first)
    keyboard.type("letters.upp")
    keyboard.press("Tab")
    expect(page.get_by_role("option", name="upper", exact=True)).to_be_visible()
    page.wait_for_timeout(200)  # CodeMirror takes no key just after its list opens
    keyboard.press("Tab")
    keyboard.type("()")
    keyboard.press("Control+Enter")
    assert finished(cells(page).nth(1)) == "'ABC'"
    for key in ["a", "m", "Enter"]:
        keyboard.press(key)
    keyboard.type("## Half is $\\frac{1}{2}$")
    keyboard.press("Shift+Enter")
    expect(page.get_by_role("heading", name="Half is").locator("mfrac")).to_be_attached()
    keyboard.type("dd")
    expect(cells(page)).to_have_count(2)
    keyboard.type("z")
    expect(outputs(cells(page).nth(2))).to_have_text("'ABC'")


def test_a_traceback_is_at_its_line_and_ends_the_queue(page):
    open_notebook(page, ipynb("wrong", "def half(x):\n    return x / 0", "print('before')\nhalf(1)", "print('after')"))
    before, error = run_all(page)
    assert before == "before" and "Cell [1], line 2, in half\n    return x / 0\nZeroDivisionError" in error
    expect(page.locator(".cm-line:has(.cm-lintRange-error)")).to_have_text("half(1)")


def test_output_streams_and_a_loop_goes_on_until_it_is_interrupted(page):
    loop = "from tqdm import trange\nn = 0\ndef count():\n    global n\n    for _ in trange(10**9, desc='far'): n += 1"
    cell = start_cell(page, f"{loop}\nprint('begun')\ncount()")
    expect(outputs(cell)).to_have_text(["begun", re.compile(r"far: 0% [1-9]")])
    press(page, "Interrupt")
    assert "KeyboardInterrupt" in finished(cell)
    assert run_cell(page, "n > 0") == "True"


def test_a_restart_ends_what_cannot_be_interrupted_and_keeps_the_model(page):
    cell = start_cell(page, "import itertools\nprint('begun')\nall(itertools.repeat(True))")
    expect(outputs(cell)).to_have_text("begun")
    press(page, "Interrupt")
    expect(page.get_by_text("cannot be interrupted")).to_be_visible()
    press(page, "Restart")
    expect(page.get_by_text("is back, as it was saved")).to_be_visible()
    assert run_cell(page, "'n' in globals(), bool(weights['head'].any())") == "(False, False)"


def test_a_sweep_is_a_loop_and_can_be_interrupted(page):
    assert run_cell(page, SWEEP) == "8 5 4\n16 5 4"
    assert "Open it under Models" in run_cell(page, "chalklm.load('distilbert/distilgpt2')")
    cell = start_cell(page, "m.train_on(10**6, progress=lambda now: print(now.step))")
    expect(outputs(cell).first).to_contain_text(re.compile(r"^\d"))
    press(page, "Interrupt")
    assert "KeyboardInterrupt" in finished(cell)


def test_a_figure_is_drawn_and_the_file_is_a_valid_notebook(page):
    cell = start_cell(page, PLOTS)
    finished(cell)
    canvas = cell.get_by_role("img", name="A figure: Lines, up, count")
    assert 0.05 < canvas.evaluate(RED) < 0.15  # the bars, in one quarter
    saved = nbformat.reads(downloaded(page, "Download").decode(), 4)
    nbformat.validate(saved)
    assert base64.b64decode(saved.cells[-1].outputs[0].data["image/png"]).startswith(b"\x89PNG")
    assert saved.cells[1].outputs[1].ename == "ZeroDivisionError"
    assert not faults_on_screen(page)


def test_cells_outputs_and_files_outlast_a_reload(page):
    name = paste(page, "one two three four five")
    show(page, "notebook")
    unfold(page, "Files")
    page.get_by_label("Add files").set_input_files({"name": "mine.py", "mimeType": "text/plain", "buffer": b"SIX = 6"})
    expect(page.get_by_role("rowheader", name="mine.py")).to_be_visible()
    before = outputs(page).all_inner_texts()
    page.reload()
    expect(outputs(page)).to_have_count(len(before))
    assert outputs(page).all_inner_texts() == before
    source = (
        f"import chalklm, mine\nmine.SIX, open('{name}.txt').read(), chalklm.load('w8.zip').weights()['head'].shape[1]"
    )
    assert run_cell(page, source) == "(6, 'one two three four five', 8)"


def test_a_notebook_from_a_file_or_a_link_is_only_shown(page, listener):
    address, heard = listener
    html = f'<img src="{address}/tag" onerror="window.live = 1"><script>window.live = 1</script>'
    text = f"{html}\n\n![far]({address}/picture) [go](javascript:window.live=1) $\\href{{{address}}}{{x}}$ <b>bold</b>"
    stored = {"output_type": "display_data", "metadata": {}, "data": {"text/html": html, "text/plain": html}}
    code = {"cell_type": "code", "source": "import sys; sys.ran = 1", "outputs": [stored], "execution_count": 1}
    open_notebook(page, ipynb("theirs", {"cell_type": "markdown", "source": text}, code))
    expect(outputs(page)).to_have_text(html)
    expect(page.locator(".katex")).to_be_attached()
    assert page.locator(".notebook :is(img, script, b, a:not([href$='/picture']))").count() == 0
    assert json.loads(downloaded(page, "Download"))["cells"][1]["outputs"] == [stored]
    unfold(page, "Rename, share")
    page.goto(page.get_by_label("A link to this notebook").input_value().replace("#", f"?{SMALL}&backend=wasm#"))
    expect(page.get_by_role("region", name="theirs 2")).to_contain_text("sys.ran = 1")
    expect(page.get_by_text("came from elsewhere")).to_be_visible()
    assert run_cell(page, "import sys; hasattr(sys, 'ran')") == "False"
    assert not heard and page.evaluate("window.live") is None


def test_a_damaged_file_is_refused_and_the_notebook_stays(page):
    page.get_by_label("Open", exact=True).set_input_files(ipynb("cut") | {"buffer": b'{"cells": [{"cell'})
    expect(page.get_by_role("alert")).to_contain_text("cut.ipynb is not a notebook")
    expect(page.get_by_role("region", name="theirs 2")).to_be_visible()


def test_another_tab_follows_and_a_py_file_reads_the_file_that_came_with_it(page):
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_role("region", name="theirs 2")).to_be_visible()
    cells(other).last.get_by_role("textbox").fill("'from the other tab'")
    expect(cells(page).last).to_contain_text("from the other tab")
    other.close()
    program = (
        b"import argparse\r\nif __name__ == '__main__': print(argparse.ArgumentParser().parse_args(), *open('in'))"
    )
    files = [{"name": name, "mimeType": "", "buffer": each} for name, each in [("in", b"read"), ("go.py", program)]]
    page.get_by_label("Open", exact=True).set_input_files(files)
    expect(page.get_by_role("region", name="go")).to_be_visible()
    assert run_all(page) == ["Namespace() read"]


def test_without_jspi_a_cell_still_trains_and_is_interrupted(new_page, server):
    page = new_page()
    page.route("**/assets/main-*.js", lambda route: route.fulfill(body=NO_JSPI + route.fetch().text()))
    page.goto(f"{server}/?{SMALL}&backend=wasm#notebook")
    assert run_cell(page, "from pyodide.ffi import can_run_sync\ncan_run_sync()") == "False"
    assert run_cell(page, SWEEP) == "8 5 4\n16 5 4"
    assert run_cell(page, "import torch\n(torch.ones(300, 300) @ torch.ones(300, 300))[0, 0].item()") == "300.0"
    cell = start_cell(page, "print('begun')\nwhile True: pass")
    expect(outputs(cell)).to_have_text("begun")
    press(page, "Interrupt")
    assert "KeyboardInterrupt" in finished(cell)
    photograph(page, "notebook-interrupted")
