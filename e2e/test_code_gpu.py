"""Edited Python runs on both GPU back ends."""

import pytest
from playwright.sync_api import expect

from e2e.editing import SMALL, train_gained


@pytest.mark.parametrize(("backend", "shown"), [("webgpu", "WebGPU"), ("webgl", "WebGL2")])
def test_an_edit_changes_the_parameter_count_and_trains_on_the_gpu(new_page, server, backend, shown):
    page = new_page()
    page.goto(f"{server}/?{SMALL}&backend={backend}#code")
    train_gained(page)
    expect(page.get_by_test_id("backend")).to_contain_text(shown)
    page.close()
