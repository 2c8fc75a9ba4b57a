"""The built page, as any host would serve it."""

import json

import httpx
import pytest
from playwright.sync_api import expect

from bench.paths import SITE
from e2e.driving import show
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


def test_the_browsers_libraries_come_as_bytecode_with_no_docstrings(harness):
    assert (
        harness.run("import json, numpy\n[[x.__file__[-4:], x.__doc__] for x in (json, numpy)]") == [[".pyc", None]] * 2
    )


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
    assert "an AI wrote" in starters["stories"]["credit"]
    assert starters["stories"]["url"] == "assets/stories-4f69498d.txt"  # a stored run goes on only with the same text


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("delete window.WebAssembly", "lacks WebAssembly."),
        ("delete window.DecompressionStream; delete WebAssembly.Exception", "DecompressionStream, WebAssembly.Exc"),
        ("delete window.matchMedia", "could not start (Uncaught ReferenceError: matchMedia"),
    ],
)
def test_a_browser_that_cannot_run_the_page_is_told_why(browser, server, change, said):
    with browser.new_context() as context:
        context.add_init_script(f"if (top === self) {{ {change} }}")
        page = context.new_page()
        page.goto(server)
        expect(page.get_by_role("alert")).to_contain_text(said)
        expect(page.get_by_text("Starting Python")).to_have_count(0)


@pytest.mark.parametrize(
    ("asset", "answer", "said"),
    [
        ("index-*.js", {"status": 404}, "could not be downloaded"),
        ("python-*.pack", {"status": 404}, "python.pack could not be downloaded"),
        ("*.wasm", {"body": b"\0asm\2\0\0\0"}, "CompileError"),
        ("TrainView-*.js", {"status": 404}, "may have been updated"),
        ("TrainView-*.js", {"body": "throw new Error('a fault')", "content_type": "text/javascript"}, "wrong: a fault"),
    ],
)
def test_a_part_that_fails_to_load_is_explained(new_page, server, asset, answer, said):
    page = new_page()
    page.route(f"**/assets/{asset}", lambda route: route.fulfill(**answer))
    page.goto(f"{server}/?backend=numpy")
    expect(page.get_by_role("alert")).to_contain_text(said)
    page.close()


def test_a_page_with_no_locale_and_no_server_finds_the_server_when_it_returns(new_page, server):
    page = new_page()
    page.add_init_script("Object.defineProperty(Navigator.prototype, 'language', { get: () => 'C' })")
    page.route("**/api/**", lambda route: route.abort())
    page.goto(f"{server}/?backend=numpy")
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_visible()  # beside a chart
    expect(page.get_by_role("link", name="Teach")).to_have_count(0)

    page.route("**/*", lambda route: route.abort())
    show(page, "talk")
    expect(page.get_by_role("alert")).to_contain_text("server cannot be reached")
    page.unroute_all()
    expect(page.get_by_role("link", name="Teach")).to_be_visible()
    page.close()


def test_a_first_visit_takes_at_most_14_mb(built):
    """All that the service worker copies at once, which includes what the page has fetched by then."""
    listed = json.loads((SITE / "sw.js").read_text("utf-8").splitlines()[0].removeprefix("const BUILD = ")[:-1])
    files = [SITE / name.replace("./", "index.html") for name in listed["core"]]
    sent = sum(min(path.stat().st_size for path in file.parent.glob(f"{file.name}*")) for file in files)
    assert sent < 14e6
