"""What the blocks of a `.bin` say about an on-board launch: its facts, cores and rooflines."""

import math
import re
from collections import defaultdict
from typing import Any

import numpy as np
from msgspec import Struct, field

from ascend_viewer.columns.frame import Frame
from ascend_viewer.columns.text import Text
from ascend_viewer.model.kernel_schema import TRANSFER_PIPES
from ascend_viewer.readers.conventions import whole_numbers
from ascend_viewer.readers.kernel.blocks import BlockFile, Kind
from ascend_viewer.readers.kernel.layouts import text_of

Cell = float | str | None
"""Numbers are often strings, with `NA` or nothing for unknown."""
_Cores = dict[tuple[float, str], dict[str, float]]
"""Figures by block and core."""

_PATHS = {
    2: ("GM_to_L1", 256), 3: ("L1_to_GM", 128), 4: ("L1_to_L0A", 256), 5: ("L1_to_L0B", 128),
    6: ("L0A_to_cube", 512), 7: ("L0B_to_cube", 512), 8: ("cube_to_L0C", 1024),
    9: ("L0C_to_L1", 128), 10: ("L0C_to_GM", 128), 11: ("L0C_to_cube", 1024),
    12: ("GM_to_UB", 128), 13: ("UB_to_GM", 128), 14: ("UB_to_vector", 256),
    15: ("vector_to_UB", 256),
}  # fmt: skip
"""Each path's name and the bytes of one request, on the 910B and the A3."""
_FIRST_VECTOR_PATH, _SECOND_VECTOR_PATH = 12, 16
_OTHER_REQUEST_SIZES = re.compile("310|950|910_95")
_PIPE_TABLES = {
    "Pipe Cube": "cube0",
    "Pipe Vector Core0": "vector0",
    "Pipe Vector Core1": "vector1",
}
_PIPE_ROWS = {
    "cube": {"MTE1": "mte1", "MTE2": "mte2", "MTE3": "mte3", "FIXP": "fixpipe", "Scalar": "scalar"},
    "vector": {"MTE2": "mte2", "MTE3": "mte3", "Scalar": "scalar"},
}
_VECTOR_FIGURES = {
    "bank group conflict block": "bank_group_conflict_cycles",
    "bank conflict block": "bank_conflict_cycles",
    "valu resource conflict block": "unit_conflict_cycles",
    "mte urgent request block": "mte_conflict_cycles",
}


class _Row(Struct):
    name: str = ""
    value: list[Cell] = []


class _Rows(Struct):
    row: list[_Row] = []
    table_name: str = ""
    header_name: list[str] = []


class _BlockTimes(Struct):
    """A block's times, as releases from spring 2024 write them."""

    block_id: Cell = None
    duration: list[Cell] = []


class _Basics(Struct):
    name: Cell = None
    op_type: Cell = None
    soc: Cell = None
    duration: Cell = None
    block_dim: Cell = None
    mix_block_dim: Cell = None
    device_id: Cell = None
    cur_freq: Cell = None
    rated_freq: Cell = None
    block_detail: _Rows | list[_BlockTimes] | None = None
    mix_block_detail: _Rows | list[_BlockTimes] | None = None


class _Figure(Struct):
    block_id: Cell = None
    block_type: str = ""
    name: str = ""
    value: Cell = None


class _Compute(Struct):
    subblock_detail: list[_Figure] = []


class _Unit(Struct):
    cycle: Cell = None
    total_cycles: Cell = None


class _Path(Struct):
    memory_path: Cell = None
    request: Cell = None


class _Map(Struct):
    core_no: Cell = None
    cube0: _Unit | None = field(default=None, name="Cube")
    vector0: _Unit | None = field(default=None, name="Vector")
    vector1: _Unit | None = field(default=None, name="Vector1")
    memory_unit: list[_Path] = []


class _Maps(Struct):
    core_memory_map: list[_Map] = []


class _BlockTables(Struct):
    block_id: Cell = None
    table_detail: list[_Rows] = []


class _Tables(Struct):
    table_per_block: list[_BlockTables] = []


class _Roofline(Struct):
    bw_name: str = ""
    bw: Cell = None
    computility: Cell = None
    point: list[Cell] = []


class _Chart(Struct):
    title: str = ""
    rooflines: list[_Roofline] = []


class _Charts(Struct):
    multiple_rooflines: list[_Chart] = []


def number_of(cell: Cell) -> float:
    """Parses a cell. Returns NaN unless it is a finite number that is not negative."""
    try:
        number = math.nan if cell is None else float(cell)
    except ValueError:
        return math.nan
    return number if 0 <= number < math.inf else math.nan


def details_of(file: BlockFile) -> tuple[dict[str, Any], Frame]:
    """The launch's facts, under the keys of `kernel_launches`, and its cores."""
    basics = file.decoded(Kind.BASICS, _Basics) or _Basics()
    kind = text_of(basics.op_type)
    kind = {"aiv": "vector", "aic": "cube"}.get(kind or "", kind)
    facts: dict[str, Any] = {
        "name": text_of(basics.name),
        "type": kind,
        "chip": text_of(basics.soc),
        "exact_us": number_of(basics.duration) or None,
        "blocks": number_of(basics.block_dim),
        "mix_blocks": number_of(basics.mix_block_dim),
        "device": number_of(basics.device_id),
        "mhz": number_of(basics.cur_freq),
        "rated_mhz": number_of(basics.rated_freq),
    }
    cores: _Cores = defaultdict(dict)
    only_core = "cube0" if kind in ("cube", "AiCore") else "vector0"
    _add_times(cores, basics, only_core)
    knows_requests = not _OTHER_REQUEST_SIZES.search(str(basics.soc))
    _add_maps(cores, file.decoded(Kind.MEMORY_PATHS, _Maps) or _Maps(), knows_requests)
    _add_tables(cores, file.decoded(Kind.MEMORY_TABLES, _Tables) or _Tables(), only_core)
    _add_conflicts(cores, file.decoded(Kind.COMPUTE, _Compute) or _Compute())
    stated = {key: value for key, value in facts.items() if value is not None and value == value}
    return stated, _frame_of(cores, stated.get("mhz") or stated.get("rated_mhz") or math.nan)


def rooflines_of(file: BlockFile) -> Frame:
    charts = (file.decoded(Kind.ROOFLINES, _Charts) or _Charts()).multiple_rooflines
    lines = [(c.title, line) for c in charts for line in c.rooflines if len(line.point) == 2]
    figures = [[line.bw, line.computility, *line.point] for _title, line in lines]
    numbers = np.array([list(map(number_of, cells)) for cells in figures]).reshape(-1, 4)
    keys = ("bandwidth_tbps", "peak_tops", "intensity", "tops")
    return Frame(
        dict(zip(keys, numbers.T.copy(), strict=True)),
        chart=Text.of(title for title, _line in lines),
        line=Text.of(line.bw_name for _title, line in lines),
    ).take(numbers.min(axis=1) > 0)


def _add_times(cores: _Cores, basics: _Basics, only_core: str) -> None:
    is_mix = basics.op_type == "mix" or bool(basics.mix_block_detail)
    detail = basics.mix_block_detail or basics.block_detail or []
    if isinstance(detail, list):
        rows = [[block.block_id, *block.duration] for block in detail]
    else:
        rows = [row.value if is_mix else row.value[::2] for row in detail.row if row.value]
    names = ("cube0", "vector0", "vector1") if is_mix else (only_core,)
    for block, *times_us in rows:
        for core, time_us in zip(names, map(number_of, times_us), strict=False):
            if time_us > 0:
                cores[number_of(block), core]["time_us"] = time_us


def _add_maps(cores: _Cores, maps: _Maps, knows_requests: bool) -> None:
    for block_map in maps.core_memory_map:
        block = number_of(block_map.core_no)
        for core in ("cube0", "vector0", "vector1"):
            if (unit := getattr(block_map, core)) and number_of(unit.total_cycles) > 0:
                cores[block, core]["cycles"] = number_of(unit.total_cycles)
                cores[block, core][f"{core[:-1]}_cycles"] = number_of(unit.cycle)
        for path in block_map.memory_unit if knows_requests else ():
            number = number_of(path.memory_path)
            core = "cube0" if number < _FIRST_VECTOR_PATH else "vector0"
            if number >= _SECOND_VECTOR_PATH:
                number, core = number - (_SECOND_VECTOR_PATH - _FIRST_VECTOR_PATH), "vector1"
            if number in _PATHS:
                name, request_bytes = _PATHS[int(number)]
                cores[block, core][f"{name}_bytes"] = number_of(path.request) * request_bytes


def _add_tables(cores: _Cores, tables: _Tables, only_core: str) -> None:
    for of_block in tables.table_per_block:
        block = number_of(of_block.block_id)
        first_core = "cube0" if (block, "cube0") in cores else only_core
        for table in of_block.table_detail:
            rows = {row.name: [*map(number_of, row.value), *[math.nan] * 3] for row in table.row}
            if table.table_name == "Cache":
                for way in ("read", "write"):
                    if counts := rows.get(f"L2 Cache {way.title()}"):
                        cores[block, first_core][f"l2_{way}_hits"] = counts[0]
                        cores[block, first_core][f"l2_{way}_misses"] = counts[1]
                if (counts := rows.get("iCache Total")) and counts[2]:
                    cores[block, first_core]["icache_miss_ratio"] = counts[1] / counts[2]
            elif core := (_PIPE_TABLES | {"Pipe": only_core}).get(table.table_name):
                _add_pipes(cores[block, core], rows, core, "wait cycles" in table.header_name)


def _add_pipes(
    figures: dict[str, float], rows: dict[str, list[float]], core: str, has_waits: bool
) -> None:
    for title, pipe in _PIPE_ROWS[core[:-1]].items():
        if title in rows:
            instructions, figures[f"{pipe}_cycles"], wait_cycles = rows[title][:3]
            if pipe in TRANSFER_PIPES:
                figures[f"{pipe}_instructions"] = instructions
            if has_waits and pipe != "fixpipe":
                figures[f"{pipe}_wait_cycles"] = wait_cycles


def _add_conflicts(cores: _Cores, compute: _Compute) -> None:
    for figure in compute.subblock_detail:
        if key := _VECTOR_FIGURES.get(figure.name.lower().removeprefix("vector ")):
            core = "vector1" if figure.block_type == "vector1" else "vector0"
            cores[number_of(figure.block_id), core][key] = number_of(figure.value)


def _frame_of(cores: _Cores, stated_mhz: float) -> Frame:
    """Returns the cores as rows. Cycles become times by each core's clock, or the stated one."""
    keys = sorted(
        key
        for key, of_core in cores.items()
        if key[0] < 2**24 and {"time_us", "cycles"} & {*of_core}
    )

    def column(name: str) -> np.ndarray:
        return np.array([cores[key].get(name, math.nan) for key in keys], float)

    mhz = column("cycles") / column("time_us")
    mhz = np.where(mhz > 0, mhz, stated_mhz)
    time_us = np.where(column("time_us") > 0, column("time_us"), column("cycles") / mhz)
    frame = Frame(
        block=np.array([block for block, _core in keys], np.int32),
        core=Text.of(core for _block, core in keys),
        time_ns=whole_numbers(time_us, 1000),
        icache_miss_ratio=column("icache_miss_ratio"),
    )
    names = sorted({name for key in keys for name in cores[key]} - {"time_us", *frame})
    counts = {name: whole_numbers(column(name), 1) for name in names if "_cycles" not in name}
    times_ns = {
        name.replace("_cycles", "_ns"): whole_numbers(column(name) / mhz, 1000)
        for name in names
        if "_cycles" in name
    }
    return frame.assign(**counts, **times_ns)
