"""bench/pytorch/course.py, with `import torch` meaning ours."""

from pathlib import Path

from bench.report import Result
from bench.sizes import SIZES
from bench.worker.job import Job


async def measure(job: Job, size: str, seconds: float) -> Result:
    from chalklm.torch.engine.device import DEVICE
    from chalklm.torch.installing import installed

    with installed(await job.backend()):
        from bench.pytorch import course

        result = course.measure(SIZES[size], Path("shakespeare.txt").read_text("utf-8"), "cuda", seconds)
    return result | {"plans": DEVICE.compiled}
