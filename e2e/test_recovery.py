"""A pupil's work outlives the page, the worker and the storage. The first tests share one run, in order."""

import zipfile

import pytest
from playwright.sync_api import expect

from e2e.driving import (
    ENDLESS,
    SMALL,
    WORKSPACE,
    field,
    my_model,
    press,
    restored_step,
    saves,
    show,
    step,
    stop,
    train,
    train_and_stop,
    wait_for_save,
    wait_past,
)
from e2e.machines import kill_worker

WATCH_WAKE_LOCK = """
    globalThis.awake = 0;
    if (navigator.wakeLock) navigator.wakeLock.request = async () => (awake++, { release: () => awake-- });
"""
NO_WARNING = "addEventListener('pagehide', (event) => sessionStorage.crash && event.stopImmediatePropagation());"
DAMAGE = """async ([name, entry]) => {
    const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await done(indexedDB.open(name));
    const entries = () => database.transaction("entries", "readwrite").objectStore("entries");
    const put = (key, value) => done(entries().put(value, key));
    await put(["models", "later"], { ...entry, id: "later", version: 2 });
    await put(["models", "broken"], { ...entry, id: "broken", step: null });
    await put(["runs", "broken"], { version: 1, id: "broken" });
    database.close();
    localStorage["chalklm.findings.1"] = "{";
    localStorage["chalklm.default/edits.1"] = '{"value": 5}';
}"""


@pytest.fixture(scope="module")
def page(new_page, server, tmp_path_factory):
    """In mid-run, on a text that only this page has: its file has gone from the disk, and another has been chosen."""
    essay = tmp_path_factory.mktemp("pupil") / "essay.txt"
    essay.write_text("a hen met an ox and ran home. " * 80)
    page = new_page()
    page.add_init_script(WATCH_WAKE_LOCK + f"if (top === self) {NO_WARNING}")
    page.goto(f"{server}/?{ENDLESS}&backend=numpy#data")
    page.get_by_label("Drop files here").set_input_files(essay)
    expect(page.get_by_test_id("data-name")).to_have_text("essay")
    essay.unlink()
    show(page, "train")
    press(page, "Train")
    wait_for_save(page)
    show(page, "data")
    page.get_by_label("Addition").check()
    expect(page.get_by_test_id("data-name")).to_have_text("addition")
    show(page, "train")
    return page


def test_a_run_is_saved_as_it_goes_and_goes_on_after_a_reload(page):
    first = wait_for_save(page)
    later = wait_for_save(page, lambda entry: entry["step"] > first["step"])
    assert (later["id"], later["name"]) == (first["id"], "essay")
    page.reload()
    assert restored_step(page) >= later["step"]
    wait_past(page, restored_step(page))


def test_a_run_holds_a_wake_lock_and_needs_no_timer_or_frame_when_hidden(page):
    page.wait_for_function("awake === 1")
    hide = """hidden => {
        globalThis.real ??= { setTimeout, requestAnimationFrame };
        globalThis.putOff ??= [];
        const later = (work) => void putOff.push(work);
        Object.assign(globalThis, hidden ? { setTimeout: later, requestAnimationFrame: later } : real);
        for (const work of hidden ? [] : putOff) work();
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(hide, True)
    now = page.evaluate("Date.now()")
    on_hiding = wait_for_save(page, lambda entry: entry["time"] >= now - 100)
    wait_for_save(page, lambda entry: entry["step"] > on_hiding["step"])
    assert page.evaluate("awake") == 0
    page.evaluate(hide, False)
    page.wait_for_function("awake === 1")


def test_a_run_goes_on_after_its_worker_is_killed(page):
    saved = saves(page)[-1]["step"]
    kill_worker(page)
    back = restored_step(page, "Python stopped")
    assert back >= saved
    wait_past(page, back)
    stop(page)
    page.wait_for_function("awake === 0")
    assert len(saves(page)) == 1


def test_a_tab_that_ends_while_restoring_does_not_do_it_again(page):
    """A tab that the browser ends hears no pagehide."""
    before = step(page)
    page.evaluate("sessionStorage.crash = true")
    page.reload()
    page.wait_for_function("sessionStorage['chalklm.restoring.1']", polling=5)
    page.reload()
    expect(page.get_by_text("The browser ended this tab while essay")).to_be_visible()
    expect(page.get_by_test_id("step")).to_have_text("0")
    page.evaluate("delete sessionStorage.crash")
    press(page, "Bring it back")
    assert restored_step(page) == before


def test_two_tabs_that_take_one_model_further_both_keep_theirs_and_a_closed_tab_loses_nothing(page, server):
    other, shared = page.context.new_page(), step(page)
    other.goto(f"{server}/?{SMALL}&backend=numpy")
    press(other, "Bring it back")
    assert restored_step(other) == shared
    for tab, more in (other, 3), (page, 5):
        field(tab, "Steps").fill(str(shared + more))
        train(tab, f"{shared + more:,}", "Keep going")
    page.close()
    assert [(entry["name"], entry["step"]) for entry in saves(other)] == [
        ("essay", shared + 3),
        ("essay 2", shared + 5),
    ]
    my_model(other, "essay 2").get_by_role("button", name="Open").click()
    expect(other.get_by_text("essay 2 is back")).to_be_visible()

    sound = saves(other)
    other.on("dialog", lambda dialog: dialog.accept())
    other.evaluate(DAMAGE, [WORKSPACE, sound[0]])
    other.reload()
    expect(other.get_by_text("was damaged, so it has been reset")).to_be_visible()
    for view, count in ("models", 2), ("compare", 1):
        show(other, view)
        expect(other.get_by_text(f"({count}) is damaged, or was made by a newer ChalkLM")).to_be_visible()
        press(other, "Delete those")
        expect(other.get_by_text("is damaged, or")).to_be_hidden()
    assert saves(other) == sound
    other.close()


@pytest.fixture(scope="module")
def cramped(new_page, server):
    """A page whose origin has room for almost nothing."""
    page = new_page()
    page.context.new_cdp_session(page).send("Storage.overrideQuotaForOrigin", {"origin": server, "quotaSize": 5000})
    page.goto(f"{server}/?{ENDLESS}&backend=numpy")
    return page


def test_full_storage_is_reported_with_a_download(cramped):
    train_and_stop(cramped, 3)
    expect(cramped.get_by_text("storage is full")).to_be_visible()
    with cramped.expect_download() as download:
        press(cramped, "Download the model")
    assert zipfile.ZipFile(download.value.path()).testzip() is None
    assert saves(cramped) == []
    expect(cramped.get_by_text("storage is full")).to_be_visible()  # a download does not make room


def test_the_model_is_stored_once_room_has_been_made(cramped):
    cramped.context.new_cdp_session(cramped).send(
        "Storage.overrideQuotaForOrigin", {"origin": cramped.evaluate("origin")}
    )
    show(cramped, "compare")
    cramped.once("dialog", lambda dialog: dialog.accept())
    press(cramped, "Delete Run 1")
    expect(cramped.get_by_text("storage is full")).to_be_hidden()
    show(cramped, "train")
    assert [entry["step"] for entry in saves(cramped)] == [step(cramped)]


def test_storage_that_a_later_release_has_upgraded_is_reported(cramped):
    upgrade = "name => { indexedDB.open(name, 2).onsuccess = ({ target }) => target.result.close() }"
    cramped.evaluate(upgrade, WORKSPACE)
    press(cramped, "Keep going")
    expect(cramped.get_by_text("A newer ChalkLM has used")).to_be_visible()
    stop(cramped)


def test_refused_storage_is_reported(cramped):
    cramped.evaluate("() => { indexedDB.open = () => { throw new DOMException('Denied', 'SecurityError') } }")
    press(cramped, "Keep going")
    expect(cramped.get_by_text("does not let the page store anything")).to_be_visible()
    stop(cramped)


def test_a_run_that_cannot_fit_or_blows_up_says_what_to_try(cramped):
    page, before = cramped, step(cramped)

    def train_with(**settings):
        show(page, "model")
        page.get_by_label("Width").wait_for()
        page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
        for label, value in settings.items():
            page.get_by_label(label.replace("_", " "), exact=True).fill(str(value))
        show(page, "train")
        press(page, "Train")

    train_with(Width=8192)
    expect(page.get_by_role("alert").filter(has_text="will fit")).to_be_visible()
    assert step(page) == before
    train_with(Width=16, Learning_rate=100)
    alert = page.get_by_role("alert").filter(has_text="stopped being a number")
    expect(alert).to_contain_text("lower learning rate")
    expect(alert).to_contain_text(f"from step {step(page)}.")
