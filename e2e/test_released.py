"""What each release left in a browser, loaded into a fresh profile. The class server that it knew is out of reach."""

import base64
import json

import pytest
from playwright.sync_api import expect

from e2e.cells import open_notebook, outputs
from e2e.classroom import as_file
from e2e.driving import eventually, my_models, press, restored_step, show
from e2e.editing import draft
from tests.released.records import RELEASES

FILL = """async (text) => {
    const revive = (_, value) => {
        if (!value?.$) return value;
        const { buffer } = Uint8Array.from(atob(value.bytes), (c) => c.charCodeAt(0));
        return value.$ === "ArrayBuffer" ? buffer : new window[value.$](value.$ === "Blob" ? [buffer] : buffer);
    };
    const store = JSON.parse(text, revive);
    for (const area of ["localStorage", "sessionStorage"]) Object.assign(window[area], store[area]);
    for (const [name, { version, stores }] of Object.entries(store.indexedDB)) {
        const opening = indexedDB.open(name, version);
        opening.onupgradeneeded = () => {
            for (const [part, records] of Object.entries(stores)) {
                const made = opening.result.createObjectStore(part);
                const pairs = Array.isArray(records) ? records : Object.entries(records);
                for (const [key, record] of pairs) made.put(record, key);
            }
        };
        await new Promise((resolve) => (opening.onsuccess = resolve));
        opening.result.close();
    }
}"""


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def store(release):
    return json.loads((release / "browser.json").read_bytes())


@pytest.fixture(scope="module")
def sent(release):
    """The requests that were meant for the class server."""
    return []


@pytest.fixture(scope="module")
def page(new_page, server, store, sent):
    """As if the tab had been reloaded after an upgrade."""

    def hold_back(route):
        if "authorization" in route.request.headers and "/datasets" not in route.request.url:
            sent.append(route.request)
            return route.abort()
        route.continue_(headers={name: it for name, it in route.request.headers.items() if name != "authorization"})

    page = new_page()
    page.route(f"{server}/", lambda route: route.fulfill(content_type="text/html", body=""), times=1)
    page.route("**/api/**", hold_back)
    page.goto(server)
    page.evaluate(FILL, json.dumps(store))
    page.reload()
    yield page
    page.close()


def test_preferences(page):
    expect(page.locator("html[lang=fi][data-theme=dark]")).to_be_attached()
    page.get_by_label("Kieli").select_option("en")
    show(page, "device")
    expect(page.get_by_label("Back end")).to_have_value("numpy")


def test_kept_runs_saves_and_downloads_are_listed(page):
    show(page, "compare")
    expect(page.get_by_label("Name of run 1")).to_have_value("Hän leans")
    expect(page.get_by_label("Power of this computer")).to_have_value("42")
    expect(my_models(page)).to_contain_text(["6 steps on story.txt", "visitor"])
    expect(page.get_by_role("button", name="Remove visitor")).to_be_visible()


def test_the_model_comes_back_with_its_code_and_text_and_trains_on(page):
    assert restored_step(page) == 6
    show(page, "code")
    assert "class Leaning(GPT)" in draft(page)
    show(page, "train")
    press(page, "Keep going")
    expect(page.get_by_text("Finished after 9 steps")).to_be_visible()
    show(page, "tune")
    expect(page.get_by_role("textbox", name="You").first).to_have_value("who bit the hen")
    show(page, "compare")
    # The release's `rate` is today's learning rate, and a newer setting has its default, so neither is a difference.
    expect(page.get_by_role("group", name="What differs").get_by_role("rowheader")).to_have_text(["Steps"])


def test_a_second_visit_moves_nothing_again_and_finds_all_the_work(page, store, release):
    page.reload()
    assert restored_step(page) == 9
    for text in "9 steps on story.txt", "visitor":  # in an order that depends on this machine's clock
        expect(my_models(page).filter(has_text=text)).to_have_count(1)
    expect(my_models(page)).to_have_count(2)
    body = page.locator("body")
    for view, texts in store.get("shown", {}).items():  # what only later releases had
        show(page, view)
        for text in texts:
            eventually(page, lambda text=text: text in body.inner_text() or text in body.aria_snapshot())
    for path in release.glob("*.ipynb"):
        show(page, "notebook")
        open_notebook(page, as_file(path.name, path.read_bytes()))
        expect(outputs(page)).to_have_text(["sum 6"])


def test_the_pupil_is_still_in_the_class_and_the_hand_in_is_sent(page, store, sent):
    pupil = json.loads(store["localStorage"]["chalklm.pupil.1"])
    [parcel] = store["indexedDB"]["chalklm-outbox"]["stores"]["parcels"].values()
    show(page, "class")
    expect(page.get_by_role("heading", level=1)).to_have_text("Welcome, Owl")
    expect(page.get_by_text("Mind the ox.").first).to_be_visible()
    [upload, *_] = eventually(page, lambda: [request for request in sent if "hand-in" in request.url])
    assert upload.headers["authorization"] == f"Bearer {pupil['token']}"
    assert base64.b64decode(parcel["content"]["bytes"]) in upload.post_data_buffer


def test_the_teacher_is_still_signed_in_and_nothing_was_thrown_away(page, store, sent):
    secret = json.loads(store["sessionStorage"]["chalklm.teacher.1"])
    show(page, "teach")
    eventually(page, lambda: any(request.headers["authorization"] == f"Bearer {secret}" for request in sent))
    for area in "localStorage", "sessionStorage":
        assert len(page.evaluate(f"Object.keys({area})")) >= len(store[area])
