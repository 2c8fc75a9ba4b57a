"""Drives the Python view."""

import io
import re
import zipfile

from playwright.sync_api import expect
from safetensors.numpy import load

from chalklm.models.code import original_source
from e2e.cells import run_cell
from e2e.driving import downloaded, press, show

SMALL = "dataset=rhyme&preset=tiny&width=16&heads=1&context=16&layers=1&batch=4&recipe=v2&rate=0.01&seed=1&steps=30"
ORIGINAL = original_source()
THINK = "        return x + self.mlp(self.mlp_norm(x))\n"
GAINED = ORIGINAL.replace(THINK, "        return x + self.gain * self.mlp(self.mlp_norm(x))\n").replace(
    "self.mlp = MLP(config)\n", "self.mlp = MLP(config)\n        self.gain = Parameter(config.width, value=1.0)\n"
)


def editor(page):
    return page.get_by_role("textbox", name="The model's Python")


def write(page, source):
    editor(page).press("ControlOrMeta+a")
    page.keyboard.insert_text(source)


def draft(page):
    """The editor draws only the lines in sight."""
    return downloaded(page, "Download model.py").decode()


def ask(page, source):
    """In a new cell of the notebook."""
    show(page, "notebook")
    answer = run_cell(page, source)
    show(page, "code")
    return answer


def checkpoint(page):
    show(page, "train")
    content = downloaded(page, "Download")
    show(page, "code")
    return content


def train_gained(page):
    """Trains the edit, and checks that the new weights were counted and have learned."""
    write(page, GAINED)
    press(page, "Train")
    expect(page.get_by_text("Finished after 30 steps")).to_be_visible()
    status = page.get_by_test_id("code-status").inner_text()
    count, original = (int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", status))
    saved = zipfile.ZipFile(io.BytesIO(checkpoint(page)))
    weights = load(saved.read("model.safetensors"))
    assert count == original + 16 == sum(weight.size for weight in weights.values())
    assert abs(weights["blocks.0.gain"] - 1).max() > 0.01 and saved.read("model.py").decode() == GAINED
    assert float(page.get_by_test_id("loss").inner_text()) < 2.5
    return weights
