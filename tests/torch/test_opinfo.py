"""The first few of PyTorch's own samples for every covered op. `python -m bench.checks.opinfo` runs them all."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.checks.opinfo import covered, outcomes


@pytest.mark.parametrize("on_device", [False, True])
def test_no_sample_gives_another_result(use, on_device):
    use("numpy", spared=True)
    samples = ((info.full_name, *outcome) for info in covered() for outcome in outcomes(info, on_device, most=2))
    with ThreadPoolExecutor() as pool:  # PyTorch reads the whole call stack for each sample, and a thread's is short
        found = pool.submit(list, samples).result()
    assert [each for each in found if each[1] == "failed"] == []
    assert sum(each[1] == "passed" for each in found) > 1000
