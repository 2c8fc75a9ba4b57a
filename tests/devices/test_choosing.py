import asyncio
import json
from dataclasses import replace

import numpy as np
import pytest

from chalklm.backends import BackendError, open_backend
from chalklm.backends.numpy import NumpyBackend
from chalklm.backends.webgpu import WebGPUBackend
from chalklm.backends.webgpu.choices import Choices
from chalklm.cli import export_site, main
from chalklm.commands import device
from chalklm.commands.session import Session
from chalklm.devices import choosing
from chalklm.devices.choosing import Chooser, Findings
from chalklm.devices.kernels import KERNELS, check_kernels
from chalklm.devices.opening import Machine
from chalklm.devices.suggesting import suggest
from chalklm.errors import ChalkError

pytestmark = pytest.mark.anyio
FAST = choosing.CLEAR_LEAD


class Pretender(NumpyBackend):
    """NumPy under another name, whose read-backs can be spoilt."""

    def __init__(self, name, software=False, spoil=None):
        super().__init__()
        self.name, self.description, self.software, self.spoil, self.builds = name, name, software, spoil, 0

    async def build(self, graph, half):
        self.builds += 1
        return await super().build(graph, half)

    async def read(self, variable):
        values = await super().read(variable)
        return await self.spoil(values) if self.spoil else values


async def choose(*backends, speeds=(FAST, FAST, 1), checked=False):
    by_name = {backend.name: backend for backend in backends}

    async def opener(name):
        if name not in by_name:
            raise BackendError("None here.")
        return by_name[name]

    names = ("webgpu", "webgl", "wasm")
    chooser = Chooser(opener, {name: Findings(speed, {}, checked) for name, speed in zip(names, speeds, strict=True)})
    await chooser.choose(names)
    return [attempt.outcome for attempt in chooser.attempts]


async def test_the_first_fast_gpu_is_taken_with_no_look_at_the_rest():
    assert await choose(Pretender("webgpu"), Pretender("webgl"), speeds=(FAST, 9 * FAST, 1)) == ["chosen"]
    assert await choose(Pretender("webgl"), Pretender("wasm", True)) == ["absent", "chosen"]
    assert await choose(Pretender("webgpu", True), Pretender("webgl"), speeds=(FAST, FAST, 1)) == ["slower", "chosen"]


@pytest.mark.parametrize("speeds", [(3, 2, 1), (1, 3, 2), (2, 1, 3)])
async def test_among_software_the_fastest_is_taken(speeds):
    outcomes = await choose(*(Pretender(name, True) for name in ("webgpu", "webgl", "wasm")), speeds=speeds)
    assert outcomes == ["chosen" if speed == 3 else "slower" for speed in speeds]


async def test_a_weak_gpu_must_beat_the_processor():
    backends = Pretender("webgpu"), Pretender("webgl"), Pretender("wasm", True)
    assert await choose(*backends, speeds=(2, 1, 3)) == ["slower", "chosen"]
    assert await choose(*backends, speeds=(3, 1, 2)) == ["chosen", "slower"]


async def refuse(values):
    raise RuntimeError("The driver fell over.")


@pytest.mark.parametrize(
    ("spoil", "outcome"),
    [
        (lambda values: asyncio.sleep(0, values * 0), "wrong"),
        (lambda values: asyncio.sleep(0, values * np.nan), "wrong"),
        (lambda values: asyncio.sleep(0, values * 1.005), "wrong"),
        (refuse, "failed"),
    ],
)
async def test_a_faulty_back_end_is_passed_over(spoil, outcome):
    assert await choose(Pretender("webgpu", spoil=spoil), Pretender("webgl")) == [outcome, "chosen"]


async def test_a_back_end_that_hangs_is_given_up(monkeypatch):
    async def hang(values):
        """The clock jumps, so that a short patience need not also bind the back end that comes next."""
        now = (loop := asyncio.get_running_loop()).time
        monkeypatch.setattr(loop, "time", lambda: now() + choosing.PATIENCE_SECONDS)
        await asyncio.Event().wait()

    hanging = Pretender("webgpu", spoil=hang)
    assert await choose(hanging, Pretender("wasm", True)) == ["failed", "absent", "chosen"]


async def test_a_second_visit_compiles_nothing():
    backend = Pretender("webgpu")
    assert await choose(backend, checked=True) == ["chosen"]
    assert backend.builds == 0


async def test_a_refused_back_end_leaves_the_one_in_use():
    session = Session()
    await device.open(session, "numpy")
    before = await session.backend()
    for name in ("webgl", "cuda"):
        with pytest.raises(ChalkError):
            await device.open(session, name)
        assert await session.backend() is before
    found = await device.open(session, "webgpu", Machine(lost=["webgpu"], memory=2**31), or_best=True)
    assert found.name in ("wasm", "numpy")
    assert (found.attempts[0].outcome, found.memory) == ("lost", 2**29)


@pytest.mark.parametrize("name", ["webgpu", "wasm"])
async def test_every_listed_kernel_passes(name):
    results = [result async for result in check_kernels(await open_backend(name))]
    assert [result.name for result in results if result.passed and result.seconds > 0][: len(KERNELS)] == list(KERNELS)


def test_the_suggestion_grows_with_speed_and_shrinks_with_memory():
    assert [suggest(flops, 2**30).preset for flops in (1e8, 3e9, 1e11, 1e13)] == ["mini", "mini", "tiny", "small"]
    assert suggest(1e8, 2**30).steps < suggest(1e10, 2**30).steps
    assert suggest(1e13, 2**27 + 2**25).changes == {"batch": 8}
    assert suggest(1e13, 2**25).preset == "tiny"


def test_the_profile_counts_a_steps_products(capsys):
    with pytest.raises(SystemExit) as ended:
        main(["profile", "--preset", "mini", "--recipe", "v2", "--backend", "numpy", "--json"])
    assert not ended.value.code
    profile = json.loads(capsys.readouterr().out)
    tokens, weights, attention = 16 * 16, 12 * 32**2 + 128 * 32, 14 * 16 * 32
    products = sum(row["flops"] for row in profile["kernels"] if row["name"].startswith("matmul"))
    assert products == pytest.approx(tokens * (6 * weights + attention))
    assert profile["step"]["seconds"] > 0


def test_an_export_replaces_only_its_own_files(tmp_path, monkeypatch):
    monkeypatch.setattr(export_site, "SITE", site := tmp_path / "site")
    (site / "assets").mkdir(parents=True)
    for name in ("index.html", "index.html.br", "assets/old.js"):
        (site / name).touch()
    with pytest.raises(ChalkError, match="holds other files"):
        export_site.run(tmp_path)
    export_site.run(out := tmp_path / "out")
    (out / "assets" / "mine.png").touch()
    (site / "assets" / "old.js").rename(site / "assets" / "new.js")
    export_site.run(out)
    assert sorted(path.name for path in out.rglob("[!.]*.*")) == ["index.html", "mine.png", "new.js"]


async def test_a_first_visit_guesses_and_tuning_changes_only_the_next(monkeypatch):
    """Mesa's adapter stands in for a real GPU, and fixed answers for the timings and the check."""
    device_ = (await open_backend("webgpu")).device
    device_.adapter = replace(device_.adapter, software=False)
    best = Choices("small", subgroups=False)
    monkeypatch.setattr("chalklm.backends.webgpu.backend.choose", lambda *_: asyncio.sleep(0, best))

    monkeypatch.setattr(choosing, "measure_speed", lambda *_: asyncio.sleep(0, FAST))
    monkeypatch.setattr(choosing, "wrong_kernels", lambda _: asyncio.sleep(0, []))

    async def visit(known):
        chooser = Chooser(lambda _: asyncio.sleep(0, WebGPUBackend(device_)), known, quick=True)
        backend = await chooser.choose(["webgpu"])
        return backend, chooser.known[backend.description]

    first, guessed = await visit({})
    assert guessed.guessed and guessed.checked and guessed.kernels["family"] == "medium"
    tuned = await choosing.tuned_findings(first)
    assert first.choices() == guessed.kernels
    second, found = await visit({first.description: tuned})
    assert second.chosen == best and not found.guessed
    assert second.restore_choices(guessed.kernels) and second.chosen == first.chosen  # as a resumed run does
