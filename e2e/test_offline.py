"""The exported site, on a plain web host under a sub-path: offline, and through an update."""

import re

import pytest
from playwright.sync_api import expect

from chalklm.cli import export_site
from e2e.driving import ENDLESS, eventually, show, train_and_stop
from e2e.servers import serve_folder

COPIES = "caches.keys()"
UPDATE_WAITS = "async () => !!(await navigator.serviceWorker.getRegistration()).waiting"
# As the page does a minute after it has started.
COPY_THE_REST = "async () => (await navigator.serviceWorker.getRegistration()).waiting.postMessage('complete')"
IS_COPIED = """async (file) => {
  const copy = (await caches.keys()).find((name) => name.endsWith("second"));
  return !!(await caches.match(file, { cacheName: copy }));
}"""


@pytest.fixture
def site(built, tmp_path):
    export_site.run(folder := tmp_path / "host" / "class" / "7b")
    return folder


def test_the_site_updates_cleanly_and_then_trains_with_its_host_gone(new_page, site):
    page = new_page(service_workers="allow")
    with serve_folder(site.parent.parent) as host:
        address = f"{host}/class/7b/?{ENDLESS}&backend=numpy"
        page.goto(f"{address}#device")
        expect(page.get_by_test_id("offline")).to_contain_text("now works without a connection")
        [old] = page.evaluate(COPIES)

        index, worker = site / "index.html", site / "sw.js"
        index.write_text(index.read_text("utf-8").replace("<body>", '<body data-edition="2">'), "utf-8")
        worker.write_text(re.sub(r'"version":"\w+"', '"version":"second"', worker.read_text("utf-8")), "utf-8")
        later = page.context.new_page()
        later.goto(address)
        expect(later.locator("body")).to_have_attribute("data-edition", "2")
        eventually(later, lambda: later.evaluate(UPDATE_WAITS))
        later.evaluate(COPY_THE_REST)
        eventually(later, lambda: later.evaluate(IS_COPIED, "help/tutorials/teacher.html"))  # the last of them
        assert old in later.evaluate(COPIES)  # the first tab may still need it
        page.close()
        later.goto(host)  # the same origin, outside the site
        eventually(later, lambda: old not in later.evaluate(COPIES))

    later.goto(address)
    expect(later.locator("body")).to_have_attribute("data-edition", "2")
    assert train_and_stop(later, 30) < 4
    expect(later.get_by_role("button", name="Upload to the server")).to_have_count(0)
    assert [name.split()[-1] for name in later.evaluate(COPIES)] == ["second"]
    show(later, "talk")
    expect(later.get_by_label("Prompt", exact=True)).to_be_visible()
    show(later, "learn/glossary/logits")
    expect(later.get_by_role("term").first).to_have_text("Logits")
    later.goto(f"{host}/class/7b/help/")
    later.get_by_placeholder("Search").fill("nickname")
    later.keyboard.press("Enter")
    later.locator("#search-results").get_by_role("link", name="Teach your first lesson").first.click()
    expect(later.locator("article img")).to_have_js_property("naturalWidth", 1200)
