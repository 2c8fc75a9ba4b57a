"""Installed alone in a new environment, from the wheel and from a git URL. pip and npm need their registries."""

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
from e2e.cells import ipynb, run_cell
from e2e.driving import ENDLESS, show, train_and_stop
from e2e.servers import running_server
from tests.data.samples import as_parquet

NO_OTHER_HOST = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
NOTEBOOK_CELL = (
    "import torch\nx = torch.tensor([1., 2.], requires_grad=True)\n(x * x).sum().backward()\nprint(x.grad, end='')"
)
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


def unpacked(sdist, folder):
    with tarfile.open(sdist) as archive:
        archive.extractall(folder, **{"filter": "data"} if hasattr(tarfile, "data_filter") else {})
    [source] = folder.iterdir()
    return source


@pytest.fixture(scope="module")
def wheel(sdist, home, bare):
    source = unpacked(sdist, home / "source")
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", home]
    subprocess.run(command, **bare | {"cwd": source}, check=True)
    shutil.rmtree(source)
    [path] = home.glob("*.whl")
    return path


@pytest.fixture(scope="module")
def repository(sdist, home):
    """A git URL of the sources as they stand, with nothing built."""
    source = unpacked(sdist, home / "repository")
    (source / "PKG-INFO").unlink()
    shutil.rmtree(source / "app" / "py" / "chalklm" / "site")
    for words in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm sources"):
        subprocess.run(["git", *words.split()], cwd=source, check=True)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module", params=["wheel", "repository"])
def chalklm(request, home):
    """The installed command. The two ways share an environment, and so its dependencies."""
    venv.create(folder := home / "venv", symlinks=os.name != "nt")
    options = ["--quiet", "--no-compile", "--constraint", ROOT / "requirements.lock"]
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "CHALKLM_BUILT")}
    pip = [sys.executable, "-m", "pip", "--python", folder]
    subprocess.run([*pip, "install", *options, request.getfixturevalue(request.param)], env=environment, check=True)
    yield shutil.which("chalklm", path=folder / ("Scripts" if os.name == "nt" else "bin"))
    subprocess.run([*pip, "uninstall", "--quiet", "--yes", "chalklm"], env=environment, check=True)


def test_the_archives_hold_the_package_and_no_junk(sdist, wheel):
    with tarfile.open(sdist) as source, zipfile.ZipFile(wheel) as archive:
        sources, names = source.getnames(), archive.namelist()
    assert not [name for name in sources + names if set(name.split("/")) & set(JUNK)]
    assert {name.split("/")[0] for name in names} == {"chalklm", f"{sdist.name.removesuffix('.tar.gz')}.dist-info"}
    for folder, prefix in [(ROOT / "app" / "py", ""), (ROOT / "app" / "shaders", "chalklm/shaders/")]:
        files = [path for path in folder.rglob("[!.]*.*") if path.suffix != ".pyc"]
        assert {prefix + path.relative_to(folder).as_posix() for path in files} <= set(names)


def test_it_serves_a_page_that_trains_and_runs_a_notebook_with_no_npm_and_no_other_host(chalklm, bare, playwright):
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
        show(page, "notebook")
        assert run_cell(page, NOTEBOOK_CELL) == "tensor([2., 4.])"
    assert any(url.endswith(".wasm") for url in requests)
    assert not [url for url in requests if url.startswith("http") and not url.startswith(f"{server}/")]


def test_its_command_line_trains_generates_and_runs_a_notebook(chalklm, bare, home):
    def run(*arguments):
        return subprocess.run([chalklm, *arguments], **bare, capture_output=True, encoding="utf-8")

    (home / "book.txt").write_text("the cat sat on the mat. " * 200, "utf-8")
    (home / "book.zip").unlink(missing_ok=True)
    trained = run("train", "book.txt", "--out", "book.zip", "--preset", "mini", "--steps", "3")
    assert trained.returncode == 0, trained.stderr
    assert run("generate", "book.zip", "--prompt", "the cat").stdout.startswith("the cat")
    (home / "slope.ipynb").write_bytes(ipynb("slope", NOTEBOOK_CELL)["buffer"])
    assert run("run", "slope.ipynb").stdout.strip() == "tensor([2., 4.])"
    (home / "rows.parquet").write_bytes(as_parquet([{"text": "the cat"}]))
    assert run("data", "rows.parquet").stderr.endswith("pip install pyarrow\n")  # an extra, being 190 MB
