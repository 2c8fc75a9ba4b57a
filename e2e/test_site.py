"""The built page, as any host would serve it."""

import json
import os
import zipfile

import httpx
from playwright.sync_api import expect

from bench.paths import SITE
from e2e.servers import serve_folder


def test_it_trains_from_a_static_sub_path_in_finnish_on_a_phone(built, new_page):
    page, requests = new_page(locale="fi-FI", color_scheme="dark", viewport={"width": 360, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    with serve_folder(SITE.parent) as host:
        page.goto(f"{host}/site/?dataset=names&preset=tiny&width=16&context=16&layers=1&steps=12&backend=numpy")
        page.get_by_role("button", name="Kouluta").click()
        expect(page.get_by_text("Valmis 12 askeleen jälkeen")).to_be_visible()
        expect(page.get_by_test_id("backend")).to_have_text("NumPy")
        expect(page.get_by_text("konekäännös")).to_be_visible()
        expect(page.get_by_role("button", name="Lähetä palvelimelle")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not [url for url in requests if url.startswith("http") and not url.startswith(f"{host}/site/")]


def test_the_library_is_bytecode_when_the_build_had_python_314(built):
    with zipfile.ZipFile(next(SITE.glob("assets/python_stdlib-*.zip"))) as library:
        names = library.namelist()
    assert "os.pyc" in names or ("os.py" in names and not os.environ.get("CHALKLM_PYTHON314"))


def test_the_server_sends_assets_compressed_typed_and_cached(server):
    wasm = next(SITE.glob("assets/*.wasm"))
    response = httpx.get(f"{server}/assets/{wasm.name}", headers={"accept-encoding": "gzip"}, trust_env=False)
    assert response.content == wasm.read_bytes()
    assert (response.headers["content-encoding"], response.headers["content-type"]) == ("gzip", "application/wasm")
    assert "immutable" in response.headers["cache-control"]
    assert httpx.get(server, trust_env=False).headers["cache-control"] == "no-cache"


def test_starter_texts_carry_their_credit(built):
    starters = {entry["name"]: entry for entry in json.loads((SITE / "datasets.json").read_bytes())}
    assert "Melville" in starters["moby-dick"]["credit"] and "Grady Ward" in starters["names"]["credit"]
    assert "Call me Ishmael" in (SITE / starters["moby-dick"]["url"]).read_text("utf-8")
