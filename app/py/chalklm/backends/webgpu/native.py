"""The device outside a browser, through the `wgpu` package. It mirrors app/static/bridge/webgpu.ts."""

import asyncio
import itertools
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import wgpu

from chalklm.backends.base import BackendError, explain, in_background
from chalklm.backends.webgpu.device import Adapter, Replay, Shader

_USAGE = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.UNIFORM | wgpu.BufferUsage.COPY_SRC | wgpu.BufferUsage.COPY_DST
_LIMITS = {
    "binding_bytes": "max-storage-buffer-binding-size",
    "buffer_bytes": "max-buffer-size",
    "buffers": "max-storage-buffers-per-shader-stage",
    "shared_bytes": "max-compute-workgroup-storage-size",
    "threads": "max-compute-invocations-per-workgroup",
}


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except wgpu.GPUError as error:
        raise explain("memory" if "memory" in str(error).lower() else "", str(error)) from None


class NativeDevice:
    def __init__(self) -> None:
        try:
            found = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
            features = [name for name in ("shader-f16", "timestamp-query") if name in found.features]
            self.gpu = found.request_device_sync(required_features=features)
        except RuntimeError:
            raise BackendError("No WebGPU adapter was found. Update the GPU's driver, or choose numpy.") from None
        self.adapter = Adapter(
            found.info["device"],
            software=found.info["adapter_type"] == "CPU",
            f16="shader-f16" in features,
            timestamps="timestamp-query" in features,
            **{ours: self.gpu.limits[theirs] for ours, theirs in _LIMITS.items()},
        )
        self.held: dict[int, Any] = {}  # buffers and replays
        self.handles = itertools.count()
        self.pipelines: dict[str, Any] = {}

    def _hold(self, thing: Any) -> int:
        self.held[handle := next(self.handles)] = thing
        return handle

    def create_buffer(self, size: int) -> int:
        with _explained():
            return self._hold(self.gpu.create_buffer(size=size, usage=_USAGE))

    def write(self, buffer: int, data: memoryview) -> None:
        self.gpu.queue.write_buffer(self.held[buffer], 0, data)

    def read(self, buffer: int, size: int) -> Awaitable[bytes]:
        return in_background(asyncio.sleep(0, bytes(self.gpu.queue.read_buffer(self.held[buffer], 0, size))))

    def destroy(self, handle: int) -> None:
        del self.held[handle]

    def _pipeline(self, shader: Shader) -> Any:
        if shader["code"] not in self.pipelines:
            entries = [
                {"binding": n, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": {"type": kind}}
                for n, kind in enumerate(shader["bindings"])
            ]
            layout = self.gpu.create_bind_group_layout(entries=entries)
            pipeline = self.gpu.create_compute_pipeline(
                layout=self.gpu.create_pipeline_layout(bind_group_layouts=[layout]),
                compute={"module": self.gpu.create_shader_module(code=shader["code"]), "entry_point": "main"},
            )
            self.pipelines[shader["code"]] = pipeline, layout
        return self.pipelines[shader["code"]]

    async def create_replay(self, replay: Replay) -> int:
        steps = []
        with _explained():
            for n, dispatch in enumerate(replay["dispatches"]):
                pipeline, layout = self._pipeline(replay["shaders"][dispatch["shader"]])
                bound = [{"buffer": self.held[replay["arguments"]], "offset": 256 * n, "size": 256}]
                bound += [{"buffer": self.held[buffer]} for buffer in dispatch["buffers"]]
                entries = [{"binding": at, "resource": resource} for at, resource in enumerate(bound)]
                steps.append((pipeline, self.gpu.create_bind_group(layout=layout, entries=entries), dispatch))
        return self._hold((replay, steps))

    def _dispatch(self, encoder: Any, steps: list[Any], **options: Any) -> None:
        compute = encoder.begin_compute_pass(**options)
        for pipeline, bindings, dispatch in steps:
            compute.set_pipeline(pipeline)
            compute.set_bind_group(0, bindings)
            compute.dispatch_workgroups(*dispatch["groups"])
        compute.end()

    def run(self, replay: int, times: int, feeds: memoryview) -> Awaitable[bytes]:
        plan, steps = self.held[replay]
        fills = itertools.accumulate(dispatch["load"] for _, _, dispatch in steps)
        submits = [list(group) for _, group in itertools.groupby(steps, lambda _: int(next(fills)))]
        total = times * sum(size for _, size in plan["results"])
        fed = collected = 0
        with _explained():
            results = self.gpu.create_buffer(size=max(total, 4), usage=_USAGE)
            for _ in range(times):
                for buffer, size in plan["feeds"]:
                    self.write(buffer, feeds[fed : fed + size])
                    fed += size
                for submit in submits:
                    encoder = self.gpu.create_command_encoder()
                    self._dispatch(encoder, submit)
                    for buffer, size in plan["results"] if submit is submits[-1] else ():
                        encoder.copy_buffer_to_buffer(self.held[buffer], 0, results, collected, size)
                        collected += size
                    self.gpu.queue.submit([encoder.finish()])
            return in_background(asyncio.sleep(0, bytes(self.gpu.queue.read_buffer(results))[:total]))

    async def profile(self, replay: int) -> list[float]:
        _, steps = self.held[replay]
        seconds = []
        queries = self.gpu.create_query_set(type="timestamp", count=2)
        stamps = self.gpu.create_buffer(size=16, usage=wgpu.BufferUsage.QUERY_RESOLVE | wgpu.BufferUsage.COPY_SRC)
        writes = {"query_set": queries, "beginning_of_pass_write_index": 0, "end_of_pass_write_index": 1}
        for step in steps:
            encoder = self.gpu.create_command_encoder()
            self._dispatch(encoder, [step], timestamp_writes=writes)
            encoder.resolve_query_set(queries, 0, 2, stamps, 0)
            self.gpu.queue.submit([encoder.finish()])
            start, end = np.frombuffer(self.gpu.queue.read_buffer(stamps), np.int64)
            seconds.append(float(end - start) * 1e-9)
        return seconds
