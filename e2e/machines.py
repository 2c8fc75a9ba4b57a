"""Stands in for other people's machines, and drives the page on them."""

import re
import time

import pytest
from playwright.sync_api import expect

from e2e.browser import launch_chromium
from e2e.conftest import TIMEOUT_MS

SMALL = "dataset=names&preset=mini&width=16&batch=4&recipe=v2&rate=0.01&seed=1"
ENDLESS = f"{SMALL}&steps=1000000"

NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]
NO_WEBGPU = "delete WorkerNavigator.prototype.gpu;"
PLAIN_WEBGPU = """{
    const { requestDevice } = GPUAdapter.prototype;
    GPUAdapter.prototype.requestDevice = async function () {
        const device = await requestDevice.call(this);
        onmessage = () => device.destroy();
        return device;
    };
}"""
WRONG_WEBGPU = """{
    const { createShaderModule } = GPUDevice.prototype;
    GPUDevice.prototype.createShaderModule = function ({ code }) {
        return createShaderModule.call(this, { code: code.replaceAll(/\\bexp2?\\(/g, "cos(") });
    };
}"""
SMALL_TEXTURES = """{
    const { prototype } = WebGL2RenderingContext;
    const { getParameter, texStorage3D } = prototype;
    prototype.getParameter = function (name) {
        onmessage = () => this.getExtension("WEBGL_lose_context").loseContext();
        return name === this.MAX_TEXTURE_SIZE ? 4096 : getParameter.call(this, name);
    };
    prototype.texStorage3D = function (target, levels, format, width, height, layers) {
        if (Math.max(width, height) > 4096) throw new Error(`A texture of ${width} by ${height}`);
        return texStorage3D.call(this, target, levels, format, width, height, layers);
    };
}"""


@pytest.fixture(scope="module", name="browser")
def browser_without_gpu(playwright):
    """Importing this replaces the module's browser by one that has no GPU at all, and draws pages more cheaply."""
    with launch_chromium(playwright, NO_GPU) as chromium:
        yield chromium


def alter_worker(page, *scripts):
    """Runs JavaScript in each of the page's workers before anything else does."""

    def prefix(route):
        response = route.fetch()
        route.fulfill(response=response, body="\n".join([*scripts, response.text()]))

    page.route(re.compile(r"/assets/main-[\w-]+\.js$"), prefix)


def lose_device(page):
    """For a worker that has been altered to listen."""
    page.frames[-1].evaluate("worker.postMessage('lose')")


def kill_worker(page):
    page.frames[-1].evaluate("worker.terminate()")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def show(page, view):
    page.evaluate("view => location.hash = view", view)


def step(page):
    return int(page.get_by_test_id("step").inner_text())


def wait_past(page, number):
    page.wait_for_function(
        "number => parseInt(document.querySelector('[data-testid=step]')?.textContent) > number", arg=number, polling=50
    )


def train_and_stop(page, steps):
    """Gives the loss."""
    press(page, "Train")
    wait_past(page, steps)
    stop(page)
    return float(page.get_by_test_id("loss").inner_text())


def stop(page):
    press(page, "Stop")
    expect(page.get_by_text("Stopped at step")).to_be_visible()


def restored_step(page, cause=""):
    notice = page.get_by_text(re.compile(f"{cause}.*is back, as it was saved at step"))
    return int(re.sub(r"\D", "", notice.inner_text().rpartition("step")[2]))


def saves(page):
    """The entries in the page's storage, oldest first."""
    script = """async () => {
        const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
        if (!(await indexedDB.databases()).some(({ name }) => name === "chalklm-saves")) return [];
        const database = await done(indexedDB.open("chalklm-saves"));
        const entries = await done(database.transaction("entries").objectStore("entries").getAll());
        database.close();
        return entries.sort((a, b) => a.time - b.time);
    }"""
    return page.evaluate(script)


def eventually(page, look):
    """The first answer that is not empty."""
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while not (found := look()):
        assert time.monotonic() < deadline
        page.wait_for_timeout(300)
    return found


def wait_for_save(page, wanted=lambda entry: True):
    return eventually(page, lambda: [entry for entry in saves(page) if wanted(entry)])[-1]
