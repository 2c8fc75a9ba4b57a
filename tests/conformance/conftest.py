"""Tests against files from outside the project: `pytest tests/conformance --shared PATH`."""

from pathlib import Path

import pytest

from e2e.conftest import *  # noqa: F403


def pytest_addoption(parser):
    parser.addoption("--shared", type=Path, help="the folder that holds data/ and peer-models/")


@pytest.fixture(scope="session")
def shared(request):
    folder = request.config.getoption("--shared")
    if folder is None or not folder.is_dir():
        pytest.fail("Name the folder of outside files with --shared PATH.")
    return folder.resolve()
