"""Every view, with a trained model in hand, is accessible and fits each screen."""

import pytest
from playwright.sync_api import expect

from bench.paths import ROOT
from e2e.driving import show
from e2e.looking import faults_on_screen

SMALL = "dataset=rhyme&preset=mini&width=16&batch=4&steps=30&backend=numpy"
VIEWS = sorted(path.parent.name for path in (ROOT / "app" / "static" / "views").glob("*/view.ts"))


@pytest.fixture(scope="module")
def page(new_page, server):
    page = new_page(reduced_motion="reduce")
    page.goto(f"{server}/?{SMALL}")
    for steps in ("20", "30"):
        page.get_by_label("Steps", exact=True).fill(steps)
        page.get_by_role("button", name="Train", exact=True).press("Enter")
        expect(page.get_by_text(f"Finished after {steps} steps")).to_be_visible()
    show(page, "talk")
    page.get_by_label("Prompt", exact=True).fill("the ")
    page.get_by_role("button", name="Generate", exact=True).press("Enter")
    expect(page.get_by_test_id("completion")).not_to_be_empty()
    return page


def faults(page, route):
    show(page, route)
    return faults_on_screen(page)


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_and_its_pages_pass_axe_and_fit_each_screen(page, view):
    found = faults(page, view)
    links = page.locator(f'main a[href^="#{view}/"]:not([aria-current], .lesson-list *)')
    for route in dict.fromkeys(link.get_attribute("href")[1:] for link in links.all()):
        found += faults(page, route)
    assert not found, "\n".join(found)


def test_the_headers_tools_keep_to_one_row_on_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.locator(".top .tools").bounding_box()["height"] < 50
