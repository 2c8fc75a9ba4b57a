import pytest

from chalklm.backends.numpy import NumpyBackend


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def backend():
    return NumpyBackend()
