"""The ways in which WebGPU kernels can be made, and the cases that each way is checked on."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from chalklm.backends.webgpu import WebGPUBackend
from chalklm.backends.webgpu.choices import FAMILIES
from chalklm.backends.webgpu.device import Adapter

Precision = Literal["f32", "packed", "f16", "f16-products", "f16-matrices"]

# The cases whose kernels differ from one variant to another: first a few for slow compilers, then the rest.
NARROW_CASES = ("matmul across tiles, odd", "attention with head size 48")
WIDE_CASES = ("matmul with a long inner side", "sum of long columns", "softmax of large scores")
MORE_CASES = (
    "max with ties",
    "matmul across tiles",
    "matmul between elementwise ops",
    "rms_norm with gain",
    "cross_entropy over 65",
    "sample with top-p",
    "attention with an odd head",
    "attention with dropout",
    "v2",
)
HALF_CASES = ("two matmuls, odd",)
MORE_HALF_CASES = ("matmul across tiles", "matmul between elementwise ops", "v1 learned", "v2 with Muon")
MATRIX_CASES = (
    *HALF_CASES,
    *NARROW_CASES,
    "matmul with a long inner side",
    "attention with an odd head",
    "attention in whole tiles",
    "attention with large scores",
    "attention in groups",
    "attention with dropout",
)


@dataclass(frozen=True)
class Variant:
    """A family of tiles, with some optional features. Limits are WebGPU's defaults, but for subgroup matrices.

    Tiles and splits are chosen to keep a device busy, so small cases meet the largest tiles on a device that is said
    to be `narrow`, and the smallest tiles with the most splitting on one that is not.
    """

    family: Any  # a key of FAMILIES
    precision: Precision = "f32"
    subgroups: bool = False
    narrow: bool = True

    @property
    def name(self) -> str:
        return f"{self.family} {self.precision}{' subgroups' * self.subgroups} {'narrow' if self.narrow else 'wide'}"

    @property
    def half(self) -> bool:
        return self.precision != "f32"

    @property
    def f16(self) -> bool:
        return self.precision.startswith("f16")

    @property
    def matrices(self) -> bool:
        return self.precision == "f16-matrices"

    @property
    def cases(self) -> tuple[str, ...]:
        if self.matrices:
            return MATRIX_CASES + MORE_HALF_CASES
        return HALF_CASES + MORE_HALF_CASES if self.half else NARROW_CASES + WIDE_CASES + MORE_CASES

    @property
    def quick_cases(self) -> tuple[str, ...]:
        return HALF_CASES if self.half else NARROW_CASES if self.narrow else WIDE_CASES

    def on(self, backend: WebGPUBackend, real: Adapter) -> WebGPUBackend:
        """A back end that uses the same device in this way. The device's `real` adapter must have what it takes."""
        if (
            (self.f16 and not real.f16)
            or (self.subgroups and real.subgroup == 1)
            or (self.matrices and not real.matrix_m)
        ):
            raise RuntimeError(f"{real.name} lacks a feature for {self.name}")
        subgroup = real.subgroup if self.subgroups else 1
        threads = min(real.threads, Adapter.threads)
        limited = Adapter(real.name, real.software, f16=self.f16, subgroup=subgroup, threads=threads)
        backend.device.adapter = real if self.matrices else limited
        chosen = replace(
            backend.chosen,
            family=self.family,
            width=1 if self.narrow else 2**17,
            subgroups=self.subgroups,
            half_products=self.precision == "f16-products",
            matrices="everywhere" if self.matrices else "nowhere",
        )
        return WebGPUBackend(backend.device, chosen)


def _variants(family: str) -> list[Variant]:
    single = [Variant(family, "f32", subgroups, narrow) for subgroups in (False, True) for narrow in (True, False)]
    halves: tuple[Precision, ...] = ("packed", "f16", "f16-products")
    return [*single, *(Variant(family, half, subgroups) for half in halves for subgroups in (False, True))]


MIXED = "mixed"  # in place of a variant: any back end as it was opened, in mixed precision
VARIANTS = {variant.name: variant for family in FAMILIES for variant in _variants(family)}
# Only Chromium's compiler knows subgroup matrices.
MATRIX_VARIANTS = {x.name: x for x in (Variant("medium", "f16-matrices", True, narrow) for narrow in (True, False))}
ALL_VARIANTS = VARIANTS | MATRIX_VARIANTS
