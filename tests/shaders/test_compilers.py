"""Every WGSL variant, through the compilers that stand before Windows' and Apple's drivers. Nothing is run.

naga translates each shader to HLSL and to Metal's language, and DXC compiles the HLSL. Apple's own compiler exists
only on a Mac.
"""

import asyncio
import json
import subprocess
from pathlib import Path
from unittest.mock import Mock

import pytest

from bench.checks.decoding import STORAGES, generation_faults
from bench.checks.op_cases import OP_CASES
from bench.checks.ours import run_case
from bench.checks.variants import VARIANTS
from chalklm.backends.webgpu import WebGPUBackend
from chalklm.backends.webgpu.device import Adapter
from tests.shaders.dxc import objection

CAPABLE = Adapter("any", f16=True, subgroup=32)
# Beside each variant's own cases, these take every op, whole training steps with all that is fused into them, and
# generation from weights in each storage.
THOROUGH = {"medium f32 subgroups wide": [*OP_CASES, "v2", *STORAGES], "large f16-products narrow": ["v2 with Muon"]}


class Recorded(Exception):
    pass


def shaders_of(variant, case):
    """What a case hands to a device, which stops it there."""

    async def create_replay(replay):
        raise Recorded(replay)

    backend = variant.on(WebGPUBackend(Mock(adapter=CAPABLE, create_replay=create_replay)), CAPABLE)
    with pytest.raises(Recorded) as recorded:
        asyncio.run(
            generation_faults(backend, case) if case in STORAGES else run_case(backend, case, half=variant.half)
        )
    return [shader["code"] for shader in recorded.value.args[0]["shaders"]]


def translate(shaders):
    command = ["node", Path(__file__).with_name("naga.mjs")]
    return json.loads(subprocess.check_output(command, input=json.dumps(shaders).encode()))


@pytest.fixture(scope="module")
def translated():
    """For each variant, the cases and translations of the shaders that no earlier variant has."""
    first_uses = {}
    for name, variant in VARIANTS.items():
        for case in [*variant.quick_cases, *THOROUGH.get(name, [])]:
            for code in shaders_of(variant, case):
                first_uses.setdefault(code, (name, case))
    found = {name: [] for name in VARIANTS}
    for (name, case), translation in zip(first_uses.values(), translate(list(first_uses)), strict=True):
        found[name].append((case, translation))
    return found


@pytest.mark.parametrize("variant", VARIANTS)
def test_naga_and_dxc_accept(translated, variant):
    for case, translation in translated[variant]:
        assert "error" not in translation, f"{case}: {translation['error']}"
        assert "kernel void" in translation["msl"], case
        assert not objection(translation["hlsl"]), case


def test_each_compiler_can_refuse():
    assert "nothing" in translate(["@compute @workgroup_size(1) fn main() { nothing(); }"])[0]["error"]
    too_much = "groupshared float x[9999]; RWByteAddressBuffer y; [numthreads(1, 1, 1)] void main(uint i : SV_GroupID)"
    assert "Shared Memory" in objection(too_much + "{ x[i] = i; y.Store(0, x[y.Load(0)]); }")
