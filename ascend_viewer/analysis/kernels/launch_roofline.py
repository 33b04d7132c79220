"""A launch on the roofline: the profiler's own lines, or an estimate from its counters."""

import numpy as np

from ascend_viewer.analysis.kernels.catalog import FLOP_PER_CUBE_CYCLE
from ascend_viewer.analysis.kernels.chips import Chip
from ascend_viewer.analysis.kernels.launch import Launch, ratio, rows_of_launch
from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.i18n import N_
from ascend_viewer.model.schema import empty_table

L2_REQUEST_BYTES = 128
ESTIMATED = N_("Estimated from counters")
_FAMILIES = ("910B", "910_93")
"""The families for which the size of a request and the work of a cube cycle are known."""


def launch_rooflines(launch: Launch, chip: Chip) -> Frame:
    """Rows like those of `kernel_rooflines`, with the `share` of its roof that each reaches."""
    lines = rows_of_launch(launch.rank, "kernel_rooflines", launch.number)
    lines = lines or _estimated(launch, chip) or empty_table("kernel_rooflines")
    roof_tops = np.minimum(lines["peak_tops"], lines["bandwidth_tbps"] * lines["intensity"])
    return lines.assign(share=lines["tops"] / roof_tops, is_flat=roof_tops == lines["peak_tops"])


def miss_bytes(launch: Launch, *ways: str) -> float | None:
    """An estimate of the traffic between L2 and device memory."""
    misses = launch.cores.total(*(f"l2_{way}_misses" for way in ways))
    return None if misses is None or launch.gm_bytes is None else misses * L2_REQUEST_BYTES


def _estimated(launch: Launch, chip: Chip) -> Frame:
    """Estimates the roofline from counters.

    The cube's operations are taken from its busy cycles, since many releases count them wrongly.
    """
    cores, ghz = launch.cores, ratio(launch.cores.total("cycles"), launch.cores.total("time_ns"))
    if not (launch.is_sound and launch.duration_ns and ghz and chip.family in _FAMILIES):
        return Frame()
    cube_ns, int8_ns = cores.total("cube_ns") or 0, cores.total("int8_ns") or 0
    cube = (cube_ns + int8_ns) * ghz * FLOP_PER_CUBE_CYCLE  # INT8 cycles count twice
    vector = cores.total("vector_operations") or 0
    peak_tops = (chip.peak_tflops or 0) * (1 + int8_ns / cube_ns) if cube_ns else 0
    peak_tops += (chip.vector_tflops or 0) if vector else 0
    levels = {
        "L2": (launch.gm_bytes, chip.l2_gbps),
        "HBM": (miss_bytes(launch, "read", "write"), chip.memory_gbps),
    }
    lines = {name: level for name, level in levels.items() if all(level) and peak_tops}
    sizes, gbps = np.array(list(lines.values()), float).reshape(-1, 2).T
    return Frame(
        chart=Text.repeat(ESTIMATED, len(lines)),
        line=Text.of(lines),
        bandwidth_tbps=gbps / 1000,
        peak_tops=np.full(len(lines), peak_tops),
        intensity=(cube + vector) / sizes,
        tops=np.full(len(lines), (cube + vector) / launch.duration_ns / 1000),
    )
