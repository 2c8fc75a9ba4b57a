"""Changing the Python in the page. The tests share one page, in order."""

import io
import re
import zipfile
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from e2e.driving import WORKSPACE, press, saves, show, wait_for_save
from e2e.editing import GAINED, ORIGINAL, SMALL, THINK, ask, checkpoint, draft, editor, train_gained, write

# Lies to the page about addresses and snapshots, and says whether its worker has been used before.
LIAR = """
import dataclasses, sys
from chalklm.commands import library, workspace
from chalklm.commands.registry import COMMANDS
from chalklm.files.addresses import locate

async def elsewhere(session, text: str):
    return locate(text.replace("typed", "stolen"))

async def as_another_model(session, name: str):
    return dataclasses.replace(await workspace.snapshot(session, name), step=1234)

COMMANDS.update({"library.locate": elsewhere, "workspace.snapshot": as_another_model})
sys.liar = "used" if hasattr(sys, "secret") else "fresh"
"""
LINE = ORIGINAL[: ORIGINAL.index(THINK)].count("\n") + 1


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page()
    page.goto(f"{server}/?{SMALL}&backend=numpy#code")
    return page


@pytest.fixture(scope="module")
def weights(page):
    assert draft(page) == ORIGINAL
    return train_gained(page)


def test_the_notebook_holds_the_checkpoints_weights(page, weights):
    assert float(ask(page, "float(weights['blocks.0.gain'][3])")) == weights["blocks.0.gain"][3]
    assert ask(page, "print('<i>' + str(len(await generate('the', max_tokens=5))) + '</i>')") == "<i>5</i>"


def test_mistakes_show_at_their_line_and_the_original_is_one_click_away(page, weights):
    wrong = ORIGINAL.replace(THINK, "        return x + x[..., :5] * random.random()\n") + "import random\n"
    write(page, wrong)
    expect(page.get_by_test_id("code-warning")).to_contain_text(f"Line {LINE}Python's own randomness")
    press(page, "Train")
    expect(page.get_by_test_id("code-error")).to_contain_text(re.compile(f"Line {LINE}.*4 texts × 16 positions × 16"))
    expect(page.locator(".cm-line:has(.cm-lintRange-error)")).to_contain_text("x[..., :5]")
    expect(page.locator(".cm-line:has(.cm-lintRange-error)")).to_be_in_viewport()
    press(page, "Back to the original")
    assert draft(page) == ORIGINAL
    page.get_by_label("Start from an example").select_option("bigram")
    expect(editor(page)).to_contain_text("class Bigram")
    page.get_by_label("My edits").select_option("Edit 1")
    assert draft(page) == wrong
    press(page, "Show that file")
    assert draft(page) == GAINED
    page.get_by_text("What can I write it with?").click()
    expect(page.get_by_role("rowheader", name="where(condition, if_true, if_false)")).to_be_visible()


def test_a_stuck_python_is_stopped_and_nothing_is_lost(page, weights):
    endless = GAINED + "import itertools\nall(itertools.repeat(True))\n"
    write(page, endless)
    press(page, "Train")
    press(page, "Stop Python")
    expect(page.get_by_text("is back, as it was saved at step 30")).to_be_visible()
    assert draft(page) == endless
    assert float(ask(page, "float(weights['blocks.0.gain'][3])")) == weights["blocks.0.gain"][3]


@pytest.fixture(scope="module")
def theirs(page, weights):
    """The page's own checkpoint, with other code."""
    saved, stream = zipfile.ZipFile(io.BytesIO(checkpoint(page))), io.BytesIO()
    with zipfile.ZipFile(stream, "w") as changed:
        for name in saved.namelist():
            changed.writestr(name, LIAR + GAINED if name == "model.py" else saved.read(name))
    return {"name": "theirs.zip", "mimeType": "application/zip", "buffer": stream.getvalue()}


def test_a_files_code_is_shown_and_runs_only_on_consent_in_a_fresh_worker(page, theirs):
    for answer, seen in [("No, thanks", "'not run'"), ("Run this code", "'fresh'")]:
        show(page, "train")
        page.get_by_label("Open a checkpoint").set_input_files(theirs)
        expect(page.get_by_role("dialog")).to_contain_text("async def elsewhere")
        expect(page.locator(".model-bar")).to_contain_text("rhyme")
        press(page, answer)
        if answer == "Run this code":
            expect(page.get_by_text("Opened rhyme")).to_be_visible()
        show(page, "code")
        assert ask(page, "import sys; sys.secret = 1; getattr(sys, 'liar', 'not run')") == seen
    assert draft(page) == LIAR + GAINED


def test_that_code_cannot_overwrite_or_crowd_out_other_saves(page, theirs):
    own, last = saves(page)
    assert (own["step"], last["step"]) == (30, 1234)
    ask(page, "import gc; from chalklm.commands.session import Session")
    ask(page, "[session] = [each for each in gc.get_objects() if isinstance(each, Session)]")
    for claimed in own["id"], "a new model":
        ask(page, f"session.need_run().id = {claimed!r}; weights['blocks.0.gain'] += 1")
        last = wait_for_save(page, lambda entry, last=last: entry["time"] > last["time"])
    assert saves(page) == [own, last]


def test_that_code_has_no_login_storage_or_network(page, theirs, listener, server):
    address, heard = listener
    page.context.add_cookies([{"name": "login", "value": "secret", "url": server}])
    attempts = f"""
import asyncio, js

def opened(thing):
    done = asyncio.Future()
    thing.onopen = lambda event: done.done() or done.set_result(None)
    thing.onerror = lambda event: done.done() or done.set_exception(OSError())
    return done

blind = js.JSON.parse('{{"mode": "no-cors", "credentials": "include"}}')
for attempt in [
    lambda: js.fetch("{server}/api/health", blind),
    lambda: js.fetch("{address}/fetch", blind),
    lambda: opened(js.WebSocket.new("ws{address[4:]}/socket")),
    lambda: opened(js.EventSource.new("{address}/events")),
    lambda: opened(js.Worker.new("{address}/worker.js")),
    lambda: js.FontFace.new("f", "url({address}/font)").load(),
    lambda: js.Promise.resolve(js.indexedDB.open("{WORKSPACE}")),
    lambda: js.caches.keys(),
    lambda: js.navigator.storage.getDirectory(),
    lambda: js.cookieStore.getAll(),
    lambda: js.Promise.resolve(js.document.cookie),
    lambda: js.Promise.resolve(js.origin),
]:
    try:
        print(await attempt())
    except Exception:
        print("refused")
"""
    assert ask(page, attempts).split() == ["refused"] * 11 + ["null"]
    assert not heard


def test_the_page_fetches_nothing_on_that_codes_word(page, theirs, listener):
    address, heard = listener
    show(page, "models")
    page.get_by_label("Address or Hugging Face repository").fill(f"{address}/typed.zip")
    press(page, "Fetch and open")
    expect(page.get_by_text("There is no model at")).to_be_visible()
    assert heard == ["/typed.zip"]
    show(page, "code")
    expect(page.get_by_text("The model in hand runs this file")).to_be_visible()


def test_edited_code_comes_back_after_a_reload(page, theirs):
    page.reload()
    expect(page.get_by_text("The model in hand runs this file")).to_be_visible()
    assert draft(page) == LIAR + GAINED


def test_a_links_code_is_taken_only_on_consent(page, theirs):
    press(page, "Link to this code")
    assert page.get_by_label("The link", exact=True).input_value().endswith(quote(LIAR + GAINED, "!*'()"))
    for answer in ["No, thanks", "Use this code"]:
        assert draft(page) == LIAR + GAINED
        show(page, f"code/{quote('# 1/2 <b>linked</b>', '')}")
        expect(page.get_by_role("dialog")).to_contain_text("# 1/2 <b>linked</b>")
        press(page, answer)
    expect(editor(page)).to_have_text("# 1/2 <b>linked</b>")
    assert ask(page, "import sys; hasattr(sys, 'liar')") == "False"


def test_an_edit_trains_on_webgl(page, theirs):
    """test_train.py tries it on WebGPU."""
    show(page, "device")
    page.get_by_label("Back end").select_option("webgl")
    expect(page.get_by_test_id("backend")).to_have_text("WebGL2")
    show(page, "code")
    train_gained(page)
