"""The tables of a single-kernel capture, as `msprof op` and its simulator make them.

A capture holds one or more launches. Each table has a `launch` column that counts them from 0.
"""

from enum import StrEnum
from typing import Any

import numpy as np

from ascend_viewer.columns.text import Text

PIPES = ("cube", "vector", "scalar", "mte1", "mte2", "mte3", "fixpipe")
WAITS = (
    *("cube_wait", "vector_wait", "mte1_wait", "mte2_wait", "mte3_wait", "scalar_wait"),
    "core_wait",  # for another core
)
STALLS = ("fetch", "cube", "vector", "mte1", "mte2", "mte3", "ub")
"""What can hold up the scalar unit."""
CONFLICTS = ("bank", "bank_group", "unit", "mte")
"""What can block the vector unit."""
TRANSFER_PIPES = ("mte1", "mte2", "mte3")
PATHS = ("GM_to_L1", "L1_to_GM", "L0C_to_L1", "L0C_to_GM", "GM_to_UB", "UB_to_GM")
"""The paths whose bytes the profiler lists, under its names."""
INNER_PATHS = (
    *("L1_to_L0A", "L1_to_L0B", "L0A_to_cube", "L0B_to_cube", "cube_to_L0C", "L0C_to_cube"),
    *("UB_to_vector", "vector_to_UB"),
)
L2_COUNTS = ("l2_read_hits", "l2_read_misses", "l2_write_hits", "l2_write_misses")


class Activity(StrEnum):
    """What an instruction of the simulator does."""

    WORK = "work"
    WAIT = "wait"
    """For a flag that another pipe of its core sets."""
    CORE_WAIT = "core wait"
    BARRIER = "barrier"
    SET = "set"
    CACHE_MISS = "cache miss"
    """Not an instruction, but the fetch of some."""


_LAUNCH = {"launch": np.int32}
_COST = {"count": np.int64, "cycles": np.int64, "time_ns": np.int64}
_LINE = {"file": Text, "line": np.int32}

KERNEL_SCHEMAS: dict[str, dict[str, Any]] = {
    # One address on one core. Cycles include the time in the queue; `time_ns` is the time in which
    # any of its executions was under way.
    "instructions": {
        **_LAUNCH,
        "core": Text,
        "address": np.int64,
        "name": Text,
        "pipe": Text,
        "activity": Text,
        **_COST,
        "operands": Text,
        "bytes": np.int64,
        "ub_conflicts": np.int64,
        "vector_percent": np.float64,
    },
    # An instruction counts for every line of its inlined call stack.
    "source_lines": {**_LAUNCH, "core": Text, **_LINE, **_COST},
    # The instructions of a line: those from the first address to the last.
    "line_addresses": {**_LAUNCH, **_LINE, "first": np.int64, "last": np.int64},
    "source_files": {**_LAUNCH, "file": Text, "text": Text},
    "kernel_launches": {
        **_LAUNCH,
        "name": Text,
        "type": Text,  # vector, cube or mix
        "duration_ns": np.int64,
        "exact_us": np.float64,  # the duration before rounding
        "blocks": np.int32,
        "mix_blocks": np.int32,
        "device": np.int32,
        "chip": Text,
        "mhz": np.float64,
        "rated_mhz": np.float64,
        "is_simulated": bool,
        "has_failed": bool,  # such a launch is no operator
    },
    # One core of one block. A `.bin` counts L2 requests by block, so its first core has them.
    # The 310P gives one row without a block: the mean of its cores.
    "kernel_cores": {
        **_LAUNCH,
        "block": np.int32,
        "core": Text,  # cube0, vector0 or vector1
        "time_ns": np.int64,
        "cycles": np.int64,
        **{f"{name}_ns": np.int64 for name in (*PIPES, *WAITS)},
        "work_ns": np.int64,  # in which any pipe but the scalar one works; the simulator tells it
        **{f"{name}_stall_ns": np.int64 for name in STALLS},
        **{f"{name}_conflict_ns": np.int64 for name in CONFLICTS},
        **{f"{pipe}_instructions": np.int64 for pipe in TRANSFER_PIPES},
        **{f"{path}_bytes": np.int64 for path in (*PATHS, *INNER_PATHS)},
        **dict.fromkeys(L2_COUNTS, np.int64),
        "l2_hit_percent": np.float64,  # where there are no counts
        "icache_miss_ratio": np.float64,
        "int8_ns": np.int64,  # the part of the cube's time
        "vector_operations": np.int64,
    },
    # The profiler's own rooflines: one row for each line, with the kernel's point under it.
    "kernel_rooflines": {
        **_LAUNCH,
        "chart": Text,
        "line": Text,
        "bandwidth_tbps": np.float64,
        "peak_tops": np.float64,
        "intensity": np.float64,  # operations per byte
        "tops": np.float64,
    },
    # One execution of an instruction, in simulated time.
    "instruction_runs": {
        **_LAUNCH,
        "start_ns": np.int64,
        "duration_ns": np.int64,
        "core": Text,
        "pipe": Text,
        "name": Text,
        "activity": Text,
        "address": np.int64,
        "flag": np.int64,  # equal for a set and the wait that it ends
        "arguments": Text,
    },
}
