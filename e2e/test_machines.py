"""The page on machines that lack something."""

import re

import pytest
from playwright.sync_api import expect

from bench.chromium import NO_GPU_FLAGS, SOFTWARE_FLAGS
from bench.paths import SITE
from e2e.browser import TIMEOUT_MS, launch_chromium
from e2e.driving import ENDLESS, press, restored_step, show, step, stop, train_and_stop, wait_for_save, wait_past
from e2e.machines import COMPATIBILITY_ONLY, NO_WEBGPU, OLD_IPAD, PLAIN_WEBGPU, WRONG_WEBGPU, alter_worker, lose_device
from e2e.servers import serve_folder

UNTRAINED = 4.0  # about the loss of an even guess among the names' characters


def plain_page(chromium):
    page = chromium.new_page(locale="en-GB")
    page.set_default_timeout(TIMEOUT_MS)
    return page


def fact(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=name, exact=True)).get_by_role("cell")


def test_with_no_gpu_at_all_webassembly_trains_the_suggested_size(playwright, server):
    with launch_chromium(playwright, NO_GPU_FLAGS) as chromium:
        page = plain_page(chromium)
        page.goto(f"{server}/?dataset=names&steps=1000000")
        assert train_and_stop(page, 30) < UNTRAINED - 0.5  # pressed before the back end is known
        expect(page.get_by_test_id("backend")).to_have_text("WebAssembly")
        expect(page.get_by_label("Size")).to_have_value(re.compile("mini|tiny"))  # by this machine's speed
        page.get_by_role("link", name="Why, and how to get something faster").click()
        for name in ("webgpu", "webgl"):
            expect(page.get_by_test_id(f"verdict-{name}")).to_contain_text("does not offer it")
        expect(page.get_by_text("Turn on graphics acceleration")).to_be_visible()

        page.get_by_label("Back end").focus()
        page.get_by_label("Back end").select_option("webgpu")
        expect(page.get_by_role("alert")).to_contain_text("no WebGPU")
        expect(page.get_by_label("Back end")).to_be_focused()
        press(page, "Time a step")  # the back end that there was still works
        expect(fact(page, "Whole step").last).to_have_text(re.compile(r"\d"))
        expect(page.get_by_role("rowheader", name="matmul").first).to_be_visible()


def test_an_insecure_origin_trains_on_webgl_saves_and_says_why(playwright, built):
    flags = [*SOFTWARE_FLAGS, "--no-proxy-server", "--host-resolver-rules=MAP classroom.test 127.0.0.1"]
    with serve_folder(SITE) as address, launch_chromium(playwright, flags) as chromium:
        page, errors = plain_page(chromium), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{address.replace('127.0.0.1', 'classroom.test')}/?{ENDLESS}#device")
        assert not page.evaluate("isSecureContext")
        expect(page.get_by_test_id("verdict-webgpu")).to_contain_text("only over HTTPS")
        expect(page.get_by_text("Open this page at an https:// address")).to_be_visible()
        expect(page.get_by_test_id("offline")).to_contain_text("needs a connection")
        press(page, "Copy the report")
        expect(page.get_by_text("Copied.")).to_be_visible()

        page.get_by_label("Back end").select_option("webgl")
        expect(page.get_by_test_id("verdict-webgl")).to_contain_text("asked for it")
        show(page, "train")
        assert train_and_stop(page, 3) < UNTRAINED + 0.3
        saved = wait_for_save(page, lambda entry: entry["step"] == step(page))
        page.reload()
        assert restored_step(page) == saved["step"]
        expect(page.get_by_test_id("backend")).to_have_text("WebGL2")  # the choice is remembered
        assert not errors


def test_a_back_end_that_computes_wrongly_is_passed_over(new_page, server):
    page = new_page()
    alter_worker(page, WRONG_WEBGPU)
    page.goto(f"{server}/?{ENDLESS}&backend=webgpu")
    expect(page.get_by_text("WebGPU cannot be used here")).to_be_visible()
    page.get_by_role("link", name="See why").click()
    expect(page.get_by_test_id("verdict-webgpu")).to_contain_text("wrong answers (attention")
    expect(page.get_by_test_id("backend")).not_to_have_text("WebGPU")
    page.close()


def test_an_old_ipad_trains_on_webgl_and_outlives_a_lost_context(new_page, server):
    page = new_page()
    page.add_init_script("delete Navigator.prototype.deviceMemory")
    page.add_init_script("Object.defineProperty(navigator, 'maxTouchPoints', { value: 5 })")
    alter_worker(page, NO_WEBGPU, OLD_IPAD)
    page.goto(f"{server}/?{ENDLESS.replace('batch=4', 'batch=260')}&backend=webgl")  # 4,160 rows of tokens
    press(page, "Train")
    saved = wait_for_save(page)
    lose_device(page)
    back = restored_step(page, "The graphics card stopped answering")
    assert back >= saved["step"]
    wait_past(page, back + 1)
    expect(page.get_by_test_id("backend")).to_have_text("WebGL2")
    assert float(page.get_by_test_id("loss").inner_text()) < UNTRAINED + 0.3
    show(page, "device")
    expect(fact(page, "side")).to_have_text("4096")
    expect(fact(page, "targets")).to_have_text("2")
    expect(page.locator(".device-stats")).to_contain_text("537 MB")
    page.close()


@pytest.fixture(scope="module")
def plain(new_page, server):
    """In mid-run on WebGPU's compatibility mode, with default limits and no optional feature. The tests share it."""
    page = new_page()
    alter_worker(page, COMPATIBILITY_ONLY, PLAIN_WEBGPU)
    page.goto(f"{server}/?{ENDLESS}&backend=webgpu")
    press(page, "Train")
    return page


def test_default_limits_train_and_outlive_a_lost_device(plain):
    saved = wait_for_save(plain)
    lose_device(plain)
    back = restored_step(plain, "The graphics card stopped answering")
    assert back >= saved["step"]
    wait_past(plain, back)
    expect(plain.get_by_test_id("backend")).to_have_text("WebGPU")
    show(plain, "device")
    for name, value in {"binding bytes": 2**27, "f16": "false", "subgroup": 1, "threads": 128}.items():
        expect(fact(plain, name)).to_have_text(str(value))
    expect(plain.get_by_test_id("device")).to_contain_text("compatibility mode")


@pytest.mark.parametrize(("name", "title"), [("webgl", "WebGL2"), ("wasm", "WebAssembly"), ("numpy", "NumPy")])
def test_a_run_moves_to_another_back_end_as_it_goes(plain, name, title):
    show(plain, "device")
    plain.get_by_label("Back end").select_option(name)
    expect(plain.get_by_test_id("backend")).to_have_text(title)
    show(plain, "train")
    moved_at = step(plain)
    assert moved_at > 0
    wait_past(plain, moved_at + 5)
    expect(plain.get_by_test_id("loss")).to_have_text(re.compile(r"^[0-3]\."))  # it goes on falling, from about 4.1


def test_the_device_page_checks_each_kernel_for_the_report(plain):
    stop(plain)
    show(plain, "device")
    plain.get_by_label("Back end").select_option("webgl")
    expect(plain.get_by_test_id("backend")).to_have_text("WebGL2")
    press(plain, "Check the kernels")
    expect(plain.get_by_role("cell", name="Right", exact=True)).to_have_count(14)
    expect(plain.get_by_role("textbox", name="Report")).to_have_value(re.compile(r"WebGL2 on .*attention: right", re.S))
