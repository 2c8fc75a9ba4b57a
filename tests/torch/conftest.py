import asyncio
import functools

import pytest

from chalklm.backends import open_backend
from chalklm.backends.numpy import HOST
from chalklm.torch.engine import plans
from chalklm.torch.engine.running import NOW


@pytest.fixture(scope="module")
def opened():
    return functools.cache(lambda name: asyncio.run(open_backend(name)))


@pytest.fixture
def use(opened, monkeypatch):
    """Chooses a back end. Unless `spared`, even the smallest job is compiled for it."""

    def choose(name, spared=False):
        plans.use(opened(name))
        monkeypatch.setattr(NOW, "host_runs", 2 * spared)
        monkeypatch.setattr(NOW, "cut", None)  # where an earlier test's long loop was cut

    yield choose
    plans.use(HOST)
