"""The wheel, made from the source distribution and installed alone in a new environment. pip needs its index."""

import os
import shutil
import subprocess
import sys
import tarfile
import venv
import zipfile

import pytest
from playwright.sync_api import expect

from bench.chromium import SOFTWARE_FLAGS
from bench.paths import ROOT
from e2e.browser import TIMEOUT_MS, launch_chromium
from e2e.driving import ENDLESS, train_and_stop
from e2e.servers import running_server
from tests.data.samples import as_parquet

NO_OTHER_HOST = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
JUNK = ("__pycache__", "node_modules", ".venv", ".hypothesis", "build", "dist")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def bare(home):
    """Options for a process that finds no program, npm least of all, and nothing of the checkout."""
    folders = dict.fromkeys(["PATH", "HOME", "USERPROFILE"], str(home))
    return {"cwd": home, "env": folders | {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}}


@pytest.fixture(scope="module")
def sdist(built, home):
    command = [sys.executable, "-m", "hatchling", "build", "--target", "sdist", "--directory", home]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"CHALKLM_BUILT": "1"}, check=True)
    [path] = home.glob("*.tar.gz")
    return path


@pytest.fixture(scope="module")
def wheel(sdist, home, bare):
    with tarfile.open(sdist) as archive:
        archive.extractall(home / "source", **{"filter": "data"} if hasattr(tarfile, "data_filter") else {})
    [source] = (home / "source").iterdir()
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", home]
    subprocess.run(command, **bare | {"cwd": source}, check=True)
    shutil.rmtree(source)
    [path] = home.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def chalklm(wheel, home):
    """The installed command."""
    venv.create(folder := home / "venv", symlinks=os.name != "nt")
    options = ["--quiet", "--no-compile", "--constraint", ROOT / "requirements.lock"]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    pip = [sys.executable, "-m", "pip", "--python", folder]
    subprocess.run([*pip, "install", *options, wheel], env=environment, check=True)
    yield shutil.which("chalklm", path=folder / ("Scripts" if os.name == "nt" else "bin"))
    shutil.rmtree(folder)


def test_the_archives_hold_the_package_and_no_junk(sdist, wheel):
    with tarfile.open(sdist) as source, zipfile.ZipFile(wheel) as archive:
        sources, names = source.getnames(), archive.namelist()
    assert not [name for name in sources + names if set(name.split("/")) & set(JUNK)]
    assert {name.split("/")[0] for name in names} == {"chalklm", f"{sdist.name.removesuffix('.tar.gz')}.dist-info"}
    for folder, prefix in [(ROOT / "app" / "py", ""), (ROOT / "app" / "shaders", "chalklm/shaders/")]:
        files = [path for path in folder.rglob("[!.]*.*") if path.suffix != ".pyc"]
        assert {prefix + path.relative_to(folder).as_posix() for path in files} <= set(names)


def test_it_serves_a_page_that_trains_with_no_npm_and_no_other_host(chalklm, bare, playwright):
    with (
        running_server(command=[chalklm, "serve"], **bare) as server,
        launch_chromium(playwright, [*SOFTWARE_FLAGS, *NO_OTHER_HOST]) as chromium,
    ):
        page, requests = chromium.new_page(locale="en-GB"), []
        page.set_default_timeout(TIMEOUT_MS)
        page.context.on("request", lambda request: requests.append(request.url))
        page.goto(f"{server}/?{ENDLESS}&backend=numpy")
        assert train_and_stop(page, 80) < 3.5
        page.get_by_role("button", name="Upload to the server").click()
        expect(page.get_by_role("link", name="This link opens it")).to_be_visible()
    assert any(url.endswith(".wasm") for url in requests)
    assert not [url for url in requests if url.startswith("http") and not url.startswith(f"{server}/")]


def test_its_command_line_trains_and_generates(chalklm, bare, home):
    def run(*arguments):
        return subprocess.run([chalklm, *arguments], **bare, capture_output=True, encoding="utf-8")

    (home / "book.txt").write_text("the cat sat on the mat. " * 200, "utf-8")
    trained = run("train", "book.txt", "--out", "book.zip", "--preset", "mini", "--steps", "3")
    assert trained.returncode == 0, trained.stderr
    assert run("generate", "book.zip", "--prompt", "the cat").stdout.startswith("the cat")
    (home / "rows.parquet").write_bytes(as_parquet([{"text": "the cat"}]))
    assert run("data", "rows.parquet").stderr.endswith("pip install pyarrow\n")  # an extra, being 190 MB
