import gc

import pytest

from chalklm.backends.numpy import NumpyBackend

# Importing PyTorch and transformers makes millions of objects that last, and each full collection looks at them all.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.collect()
    gc.freeze()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def backend():
    return NumpyBackend()
