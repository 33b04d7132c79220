"""Two tuning rounds of one kernel, as `msprof op` writes them, and the first in the simulator."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ascend_viewer.demo.kernel_program import MHZ, NAME, run_core
from ascend_viewer.demo.kernel_simulator import write_lines, write_simulation

_BLOCKS = 40
_TOTAL_BYTES = 20 * 2**20
_DISPATCH_US = 2.4
_START_CYCLES = 1500


class _Round(NamedTuple):
    working_blocks: int
    tile_bytes: int
    buffers: int
    conflicts: float
    """The share of the vector unit's time that bank conflicts take."""


_FIRST, _SECOND = _Round(32, 2048, 1, 0.3), _Round(40, 16384, 3, 0.01)


def write_kernel(folder: Path) -> None:
    _write_round(folder / "round_1", _FIRST)
    _write_round(folder / "round_2", _SECOND)
    simulator = folder / "round_1_simulated" / "simulator"
    write_simulation(simulator, 2, run_core(12, _FIRST.tile_bytes, _FIRST.buffers))
    _write_notes(simulator)


def _write_round(folder: Path, tuning: _Round) -> None:
    tiles = _TOTAL_BYTES // tuning.working_blocks // tuning.tile_bytes
    executions = run_core(tiles, tuning.tile_bytes, tuning.buffers)
    cycles: Counter[str] = Counter(total=executions[-1].end)
    for execution in executions:
        is_wait = execution.instruction.name == "WAIT_FLAG"
        cycles[execution.instruction.pipe + " wait" * is_wait] += execution.end - execution.start
        cycles["total"] = max(cycles["total"], execution.end)
    cores = [
        _counters(tuning, block, cycles, tiles) if block < tuning.working_blocks else
        _counters(tuning, block, Counter(), 0)
        for block in range(_BLOCKS)
    ]  # fmt: skip
    for name in cores[0]:
        rows = [",".join(f"{value:.6f}" for value in core[name].values()) for core in cores]
        write_lines(
            folder / f"{name}.csv",
            f"block_id,sub_block_id,{','.join(cores[0][name])},",
            *(f"{block},vector0,{row}," for block, row in enumerate(rows)),
        )
    duration_us = max(core["Memory"]["aiv_time(us)"] for core in cores) + _DISPATCH_US
    write_lines(
        folder / "OpBasicInfo.csv",
        "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,"
        "Rated Freq,",
        f"{NAME},vector,{duration_us:.6f},{_BLOCKS},NA,0,4242,{MHZ},{MHZ},",
    )
    _write_notes(folder)


def _counters(
    tuning: _Round, block: int, cycles: Counter[str], tiles: int
) -> dict[str, dict[str, float]]:
    """One core's row of each file. Loads take a little longer on some cores than on others."""
    delay = cycles["MTE2"] * (block * 7 % 11) // 200
    total = cycles["total"] + delay + _START_CYCLES
    size, time_us = tiles * tuning.tile_bytes, total / MHZ
    requests, gib_per_s = size // 128, size / 2**30 / time_us * 1e6
    busy = {
        "vec": cycles["VECTOR"],
        "scalar": 4 * cycles["SCALAR"] + _START_CYCLES // 2,
        "mte2": cycles["MTE2"] + delay,
        "mte3": cycles["MTE3"],
    }
    files: dict[str, dict[str, float]] = {
        "PipeUtilization": {
            **{f"aiv_{pipe}_time(us)": count / MHZ for pipe, count in busy.items()},
            **{f"aiv_{pipe}_ratio": count / total for pipe, count in busy.items()},
            "aiv_scalar_wait_ib_time(us)": _START_CYCLES / 3 / MHZ,
        },
        "ArithmeticUtilization": {"aiv_vec_fops": size},  # four operations on each float
        "Memory": {
            **{f"aiv_{pipe}_instructions": tiles for pipe in ("mte2", "mte3")},
            **{f"{path}_datas(KB)": size / 1024 for path in ("GM_to_UB", "UB_to_GM")},
        },
        "MemoryUB": {
            "aiv_ub_read_bw_vector(GB/s)": 5 * gib_per_s,
            "aiv_ub_write_bw_vector(GB/s)": 4 * gib_per_s,
        },
        "L2Cache": {
            "aiv_write_cache_hit": requests // 2,
            "aiv_write_cache_miss_allocate": requests // 2,
            "aiv_r0_read_cache_hit": requests // 4,
            "aiv_r0_read_cache_miss_allocate": 3 * requests // 4,
        },
        "ResourceConflictRatio": {
            "aiv_vec_bankgroup_cflt_ratio": tuning.conflicts * busy["vec"] / total,
            "aiv_vec_bank_cflt_ratio": 0.02 * busy["vec"] / total,
            "aiv_vec_wait_ratio": cycles["VECTOR wait"] / total,
            "aiv_mte2_wait_ratio": cycles["MTE2 wait"] / total,
            "aiv_mte3_wait_ratio": cycles["MTE3 wait"] / total,
        },
    }
    times = {"aiv_time(us)": time_us, "aiv_total_cycles": total}
    return {name: times | counters for name, counters in files.items()}


def _write_notes(folder: Path) -> None:
    notes = (f"Op Name={NAME}", "Run Soc Version=Ascend910B3", "Synthetic=1")
    write_lines(folder / "dump" / "op_basic_info.txt", *notes)
