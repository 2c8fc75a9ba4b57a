"""A device on Dawn under Node. Chromium will not use a software adapter that has subgroup matrices, but Dawn will."""

import asyncio
import base64
import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from chalklm.backends.base import explain
from chalklm.backends.webgpu.device import Adapter
from scripts.cache import ROOT, cached

DAWN, MESA = "webgpu@0.6.2", "mesa-lavapipe=26.2"


def install_dawn(folder):
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, DAWN], check=True)


def mesa_driver():
    """Debian's Mesa is too old for cooperative matrices. A conda environment cannot be moved once it is made."""
    prefix = cached("mesa", MESA.encode(), lambda folder: None) / "prefix"
    if not prefix.exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "--prefix", prefix, "--channel", "conda-forge", MESA], check=True
        )
    [driver] = prefix.glob("share/vulkan/icd.d/lvp_icd*.json")
    return driver


class DawnDevice:
    def __init__(self, process):
        self.process = process
        self.adapter = Adapter.described(**json.loads(self.call("describe")))

    def call(self, *words):
        line = json.dumps(words, default=lambda data: {"bytes": base64.b64encode(data).decode()})
        print(line, file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        if "error" in answer:
            raise explain(*answer["error"])
        return answer.get("found")

    def create_buffer(self, size):
        return self.call("createBuffer", size)

    def write(self, buffer, data):
        self.call("write", buffer, data)

    def read(self, buffer, size):
        return asyncio.sleep(0, base64.b64decode(self.call("read", buffer, size)))

    async def create_replay(self, replay):
        """Mesa takes minutes over products that it can unroll, so each loop gains a zero that it cannot see."""
        rolled = re.sub(r"(= 0u; \w+ < [^;]+);", r"\1 + arguments[15].w;", json.dumps(replay))
        return self.call("createReplay", rolled)

    def destroy(self, handle):
        """Nothing is freed: a finaliser may call this in the middle of another call."""

    def run(self, replay, times, feeds):
        answer = asyncio.get_running_loop().create_future()
        answer.set_result(base64.b64decode(self.call("run", replay, times, feeds)))
        return answer


@contextmanager
def dawn_device():
    package = cached("dawn", DAWN.encode(), install_dawn) / "node_modules" / "webgpu" / "index.js"
    # Optimising these shaders would take LLVM minutes.
    environment = os.environ | {"VK_DRIVER_FILES": str(mesa_driver()), "GALLIVM_PERF": "nopt"}
    command = ["node", Path(__file__).with_name("dawn.mjs"), package]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=ROOT, env=environment, **pipes) as process:
        try:
            yield DawnDevice(process)
        finally:
            process.kill()
