"""What teachers and pupils do, for the tests of a class."""

import csv
import io
import socket

from playwright.sync_api import expect

from e2e.browser import launch_chromium
from e2e.driving import downloaded, press

TEXT = "the cat sat on the mat. a rat ran at the cat.\n" * 60
OWN_TEXT = "my own little text, kept from week to week.\n" * 40
UNSEEN = "a rat sat on the mat. the cat ran at a rat.\n"
SETTINGS = {"preset": "mini", "width": "16", "batch": "4", "recipe": "v2", "rate": "0.01", "steps": "30"}
HOST = "classroom.test"  # Chromium finds it on loopback, and treats it as any other name on a network


def launch_in_classroom(playwright):
    return launch_chromium(playwright, ["--no-proxy-server", f"--host-resolver-rules=MAP {HOST} 127.0.0.1"])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def laptop(page, address):
    """It computes with WebAssembly and agrees to every question, which it notes in `page.asked`."""
    page.asked = []
    page.add_init_script("""if (top === self) localStorage["chalklm.backend.1"] = '"wasm"'""")
    page.on("dialog", lambda dialog: (page.asked.append(dialog.message), dialog.accept("Cyril")))
    page.goto(address)
    return page


def as_file(name, content):
    buffer = content.encode() if isinstance(content, str) else content
    return {"name": name, "mimeType": "application/octet-stream", "buffer": buffer}


def choose_file(page, label, name, content):
    page.get_by_label(label).set_input_files(as_file(name, content))


def join(page, nickname, code=None):
    if code:
        page.get_by_label("Join code").fill(code)
    page.get_by_label("Nickname").fill(nickname)
    press(page, "Join")


def is_in(page, nickname):
    expect(page.get_by_label("Your class")).to_contain_text(nickname)


def train(page, steps=30):
    press(page, "Train")
    expect(page.get_by_text(f"Finished after {steps} steps")).to_be_visible()


def hand_in(page):
    press(page, "Hand in")
    expect(page.get_by_text("Your teacher has your hand-in.")).to_be_visible()


def text_in_train(page):
    return page.get_by_label("Text", exact=True).locator(":checked")


def row(page, text):
    return page.get_by_role("row").filter(has_text=text)


def seat(teacher, nickname):
    return teacher.get_by_role("listitem").filter(has_text=nickname)


def exported(teacher):
    return list(csv.DictReader(io.StringIO(downloaded(teacher, "Results as CSV").decode("utf-8-sig"))))
