"""What SmolLM2-135M's plans take, counted with no device, inside WebGPU's default limits and WebGL2's least."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from bench.sizes import SMOLLM2
from chalklm.backends import webgl, webgpu
from chalklm.backends.webgl.lowering import lower, memory
from chalklm.backends.webgpu import WebGPUBackend
from chalklm.devices.profiling import run_on
from chalklm.files.foreign.llama import llama_config
from chalklm.generation import Generator
from chalklm.models import make_model
from chalklm.ops import graph_of
from chalklm.training import TrainSettings

MB = 10**6


def smollm2(storage="bf16"):
    model = make_model(llama_config(SMOLLM2, "SmolLM2"))
    for weight in model.parameters().values():
        weight.reserve(storage if weight.ndim == 2 else "f32")
    return model


def gpu():
    return WebGPUBackend(Mock(adapter=webgpu.device.Adapter("default limits")))


def chat_graphs(model, backend, tokens):
    decoder = Generator(model, backend)._decoder(1, tokens, 1)
    draw = graph_of(decoder._draw, position=(1,), sampling=(1, 4))
    return draw, graph_of(decoder._fill, tokens=(1, decoder._chunk), start=(1,))


@pytest.mark.parametrize(("storage", "weights", "most"), [("bf16", 269, 400), ("q8", 143, 250)])
def test_a_chat_of_2048_tokens(storage, weights, most):
    backend = gpu()
    draw, fill = chat_graphs(smollm2(storage), backend, 2048)
    cache = 30 * 2048 * 2 * 3 * 64 * 4
    assert weights * MB + cache < backend.memory([draw, fill]) < most * MB
    lowered = backend.lower(draw, half=False)
    assert len(lowered.steps) == 5 * 30 + 5
    assert max(slot.size for slot in lowered.memory.scratch) <= 4 * 49152  # so no weight and no store is copied
    assert len({source.code for source in lowered.sources}) <= 12  # writing them also checks the bindings


def test_a_chat_fits_the_smallest_textures():
    least = webgl.device.Adapter("least", side=4096)
    plans = [lower(graph, least, half=False) for graph in chat_graphs(smollm2(), gpu(), 512)]
    assert 269 * MB < memory(plans) < 400 * MB
    assert max(max(layout.extent) for layout in plans[0].layouts.values()) <= 4096


def test_lora_at_1_by_256_needs_no_recomputing():
    model, backend = smollm2(), gpu()
    model.adapters.create("tuned", weights=["*"])
    model.adapters.attach("tuned")
    settings = replace(TrainSettings(10, 1, learning_rate=3e-4), window=256, precision="f32")
    fit = run_on(np.zeros(1000, np.uint16), model, settings, backend).estimate()
    assert 269 * MB < fit.memory < 1000 * MB and not fit.layout.recompute
    assert backend.lower(fit.graphs[0], half=False).sources
