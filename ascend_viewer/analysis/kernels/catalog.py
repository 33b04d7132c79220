"""The chips that `resources/chips.toml` lists, and their peaks."""

import math
import re
import tomllib
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from typing import Any

from ascend_viewer.i18n import _
from ascend_viewer.model.errors import UsageError

FLOP_PER_CUBE_CYCLE = 8192
"""One cube unit's work on 16-bit floats: 16 x 16 x 16 multiplications and additions."""
_FLOP_PER_VECTOR_CYCLE = 128
_CORE_KEYS = ("architecture", "is_split", "ub_kib", "peak_factors")


@dataclass(frozen=True)
class Chip:
    """A chip's figures. A figure is None if it is unknown."""

    name: str
    family: str
    """A family of the catalog, such as 910B, 950 or 310P; otherwise the capture's own word."""
    architecture: int | None = None
    ub_bytes: int | None = None
    l2_bytes: int | None = None
    cube_cores: int | None = None
    vector_cores: int | None = None
    core_mhz: float | None = None
    peak_tflops: float | None = None
    """The cube units' peak for 16-bit floats."""
    memory_gbps: float | None = None
    l2_gbps: float | None = None
    peak_factors: tuple[tuple[str, float], ...] = (("FLOAT16", 1), ("BF16", 1), ("INT8", 2))
    is_split: bool = False
    """Cube and vector units sit in separate cores."""
    is_assumed: bool = False
    """Neither the capture nor the user named the chip."""
    assumed: frozenset[str] = frozenset()
    """The figures that neither the capture nor the user gave."""

    def peak_factor(self, data_type: str | None) -> float:
        """The cube unit's speed on a `plain_type` or on HF32, against FLOAT16. NaN if unknown."""
        return dict(self.peak_factors).get(data_type or "", math.nan)

    @property
    def vector_tflops(self) -> float | None:
        """The vector units' peak for 16-bit floats. They do half as much on 32 bits."""
        units = self.vector_cores if self.is_split else self.cube_cores
        if not (units and self.core_mhz):
            return None
        return units * self.core_mhz * _FLOP_PER_VECTOR_CYCLE / 1e6


def chip_names() -> list[str]:
    """Returns the name of each family, followed by those of its variants."""
    return [chip.name for chip in listed_chips()]


def listed_chips() -> list[Chip]:
    return list(dict.fromkeys(_catalog().values()))


def listed_chip(name: str) -> Chip | None:
    """A variant or a family, however its case, spaces and `Ascend` prefix are typed."""
    return _catalog().get(_key(name))


def chip_named(name: str) -> Chip:
    """Returns the chip that the user named, or raises `UsageError`."""
    if chip := listed_chip(name):
        return chip
    message = _("There is no chip {name}. The chips are: {names}")
    raise UsageError(message.format(name=name, names=", ".join(chip_names())))


def with_peak(chip: Chip) -> Chip:
    """Works out the peak from the cube cores and their clock. It is assumed if they are."""
    if not (chip.cube_cores and chip.core_mhz):
        return chip
    is_certain = not chip.assumed & {"cube_cores", "core_mhz"}
    return replace(
        chip,
        peak_tflops=chip.cube_cores * chip.core_mhz * FLOP_PER_CUBE_CYCLE / 1e6,
        assumed=chip.assumed - {"peak_tflops"} if is_certain else chip.assumed | {"peak_tflops"},
    )


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).upper().removeprefix("ASCEND")


@cache
def _catalog() -> dict[str, Chip]:
    """Every chip under the `_key` of each of its names."""
    text = (resources.files("ascend_viewer.resources") / "chips.toml").read_text("utf-8")
    families, chips = tomllib.loads(text), {}
    for family, shared in families.items():
        if "cores_of" in shared:
            shared |= {key: families[shared["cores_of"]][key] for key in _CORE_KEYS}
        for name in (family, *shared.get("aliases", ())):
            chips[_key(name)] = _chip_from(family, family, shared)
        for name, own in shared.get("variants", {}).items():
            chips[_key(name)] = _chip_from(name, family, shared | own)
    return chips


def _chip_from(name: str, family: str, listed: dict[str, Any]) -> Chip:
    chip = Chip(
        name,
        family,
        ub_bytes=listed["ub_kib"] * 2**10,
        l2_bytes=listed["l2_mib"] * 2**20 if "l2_mib" in listed else None,
        architecture=listed.get("architecture"),
        cube_cores=listed.get("cube_cores"),
        vector_cores=listed.get("vector_cores"),
        core_mhz=listed.get("core_mhz"),
        memory_gbps=listed.get("memory_gbps"),
        l2_gbps=listed.get("l2_gbps"),
        peak_factors=tuple(listed.get("peak_factors", {"FLOAT16": 1}).items()),
        is_split=listed.get("is_split", False),
    )
    return with_peak(chip)
