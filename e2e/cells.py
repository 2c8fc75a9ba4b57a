"""Drives the Notebook view."""

import json
import re

from playwright.sync_api import expect

from e2e.driving import press

NUMBERED = re.compile(r"\d")


def cells(page):
    return page.locator(".notebook .cell")


def outputs(where):
    return where.get_by_test_id("cell-output")


def start_cell(page, source):
    """Adds a cell at the end and runs it. Gives the cell."""
    press(page, "Add code")
    cell = cells(page).nth(cells(page).count() - 1)
    expect(cell.get_by_role("textbox")).to_be_focused()
    page.keyboard.insert_text(source)
    page.keyboard.press("Control+Enter")
    return cell


def finished(cell):
    """Its last output, or None."""
    expect(cell.locator(".gutter small")).to_have_text(NUMBERED)
    expect(cell).to_have_attribute("aria-busy", "false")
    return (outputs(cell).all_inner_texts() or [None])[-1]


def run_cell(page, source):
    return finished(start_cell(page, source))


def ipynb(name, *given):
    """A file of these cells, where a text is a code cell."""
    whole = [{"cell_type": "code", "source": cell, "outputs": []} if isinstance(cell, str) else cell for cell in given]
    content = json.dumps({"cells": whole, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    return {"name": f"{name}.ipynb", "mimeType": "application/json", "buffer": content.encode()}


def open_notebook(page, file):
    page.get_by_label("Open", exact=True).set_input_files(file)
    expect(page.get_by_role("region", name=file["name"].rpartition(".")[0])).to_be_visible()


def run_all(page):
    """Gives all that was shown."""
    press(page, "Run all")
    expect(page.locator(".cell.code .gutter small").first).to_have_text(NUMBERED)
    expect(page.get_by_test_id("notebook-status")).to_have_text("")
    return outputs(page).all_inner_texts()
