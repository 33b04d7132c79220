"""The vendor's counter columns, and the hardware events that each is computed from."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from ascend_viewer.readers.raw.format.platforms import Chip, Scheduler


class Formula(Enum):
    """What is done with a metric's weighted sum of events."""

    COUNT = auto()
    RATIO = auto()
    """Divided by the cycles, or by the metric's `per` event."""
    TIME = auto()
    """That ratio of the core's time."""
    BANDWIDTH = auto()
    """The sum is bits; the result is GB/s on the nominal clock."""


@dataclass(frozen=True)
class Metric:
    header: str
    formula: Formula
    weights: dict[int, float]
    """The weight of each event's count, by event id."""
    per: int | None = None

    @property
    def events(self) -> set[int]:
        return {*self.weights, *([] if self.per is None else [self.per])}


Group = list[Metric]


def _ratios(**events: list[int]) -> Group:
    return [Metric(f"{n}_ratio", Formula.RATIO, dict.fromkeys(e, 1)) for n, e in events.items()]


def _pipes(**events: list[int]) -> Group:
    group = []
    for name, ratio in zip(events, _ratios(**events), strict=True):
        group += [Metric(f"{name}_time(us)", Formula.TIME, ratio.weights), ratio]
    return group


def _bandwidths(**weights: dict[int, float]) -> Group:
    return [Metric(f"{name}(GB/s)", Formula.BANDWIDTH, bits) for name, bits in weights.items()]


def _counts(**events: int) -> Group:
    return [Metric(name, Formula.COUNT, {event: 1}) for name, event in events.items()]


def _kilobytes(**weights: dict[int, float]) -> Group:
    return [Metric(f"{name}_datas(KB)", Formula.COUNT, sizes) for name, sizes in weights.items()]


def _cache_misses(misses: int, requests: int) -> Metric:
    return Metric("icache_miss_rate", Formula.RATIO, {misses: 1}, per=requests)


def _usual_groups(chip: Chip) -> dict[str, Group]:
    """Returns the metric groups of a chip other than the 950.

    Some bus widths depend on the chip.
    """
    native = chip.is_native
    narrow = 16 if chip.family == "310P" else None
    l2 = _bandwidths(l2_read_bw={0xF: 2048}, l2_write_bw={0x10: 2048}) if native else []
    scalar_ub = _bandwidths(ub_read_bw_scalar={0x37: 128}, ub_write_bw_scalar={0x38: 128})
    vector_fops = {0x4B: 64, 0x4C: 128, 0x4D: 64, 0x4E: narrow or 64, 0x4F: narrow or 32.0}
    return {
        "PipeUtilization": [
            *_pipes(vec=[0x8], mac=[0xA], scalar=[0x9], mte1=[0xB], mte2=[0xC], mte3=[0xD]),
            _cache_misses(0x55, 0x54),
        ],
        "PipeUtilizationExct": [
            *_pipes(mac=[0x416, 0x417], scalar=[0x9], mte1=[0x302], mte2=[0xC], fixpipe=[0x303]),
            _cache_misses(0x55, 0x54),
        ],
        "PipelineExecuteUtilization": [
            *_pipes(vec_exe=[0x12C], mac_exe=[0x49, 0x4A], scalar_exe=[0x9], mte1_exe=[0x302]),
            *_pipes(mte2_exe=[0xC], mte3_exe=[0xD], fixpipe_exe=[0x303]),
        ],
        "ArithmeticUtilization": [
            *_ratios(mac_fp16=[0x49], mac_int8=[0x4A], vec_fp32=[0x4B], vec_fp16=[0x4C, 0x4D]),
            *_ratios(vec_int32=[0x4E], vec_misc=[0x4F]),
            Metric("cube_fops", Formula.COUNT, {0x49: 8192, 0x4A: 16384}),
            Metric("vector_fops", Formula.COUNT, vector_fops),
        ],
        "Memory": [
            *_bandwidths(ub_read_bw={0x15: 1024}, ub_write_bw={0x16: 1024}),
            *_bandwidths(l1_read_bw={0x31: 4096}, l1_write_bw={0x32: 1024 if native else 2048}),
            *_bandwidths(main_mem_read_bw={0x12: 64}, main_mem_write_bw={0x13: 64}),
            *l2,
        ],
        "MemoryL0": _bandwidths(
            l0a_read_bw={0x1B: 4096},
            l0a_write_bw={0x1C: 4096},
            l0b_read_bw={0x21: 4096 if native else 2048},
            l0b_write_bw={0x22: 2048},
            l0c_read_bw={0x27: 2048},
            l0c_write_bw={0x29: 2048},
            l0c_read_bw_cube={0x28: 8192 if native else 2048},
            l0c_write_bw_cube={0x2A: 8192 if native else 2048},
        ),
        "MemoryUB": [
            *_bandwidths(ub_read_bw_vector={0x43: 256}, ub_write_bw_vector={0x44: 256}),
            *scalar_ub,
        ],
        "MemoryUB on the 310B": [
            *_bandwidths(ub_read_bw_vector={0x17F: 256, 0x180: 256}),
            *_bandwidths(ub_write_bw_vector={0x191: 256}),
            *scalar_ub,
        ],
        "ResourceConflictRatio": _ratios(
            vec_bankgroup_cflt=[0x64], vec_bank_cflt=[0x65], vec_resc_cflt=[0x66]
        ),
        "L2Cache": _counts(
            write_cache_hit=0x500,
            write_cache_miss_allocate=0x502,
            r0_read_cache_hit=0x504,
            r0_read_cache_miss_allocate=0x506,
            r1_read_cache_hit=0x508,
            r1_read_cache_miss_allocate=0x50A,
        ),
        "MemoryAccess": _kilobytes(
            read_main_memory={0x50D: 1 / 8, 0x50E: 1 / 8},
            write_main_memory={0x50C: 1 / 8},
            GM_to_L1={0x32: 1 / 4, 0x206: -1 / 4},
            L0C_to_L1={0x206: 1 / 8},
            L0C_to_GM={0x20C: 1 / 8, 0x206: -1 / 8},
            GM_to_UB={0x3E: 1 / 8},
            UB_to_GM={0x3D: 1 / 8},
        ),
    }


_GROUPS_OF_950: dict[str, Group] = {
    "PipeUtilization": [
        *_pipes(vec=[0x501], mac=[0x301], scalar=[0x1], mte1=[0x701], mte2=[0x202], mte3=[0x203]),
        *_pipes(fixpipe=[0x714]),
        _cache_misses(0x35, 0x34),
    ],
    "ArithmeticUtilization": [
        *_ratios(mac_fp16=[0x323], mac_int8=[0x324]),
        Metric("cube_fops", Formula.COUNT, {0x323: 8192, 0x324: 16384}),
    ],
    "Memory": [
        *_bandwidths(ub_read_bw={0x56F: 1024, 0x571: 256}, ub_write_bw={0x570: 1024}),
        *_bandwidths(l1_read_bw={0x707: 4096}, l1_write_bw={0x709: 2048}),
        *_bandwidths(main_mem_read_bw={0x400: 64}, main_mem_write_bw={0x401: 64}),
    ],
    "MemoryL0": [
        *_bandwidths(l0a_read_bw={0x304: 4096}, l0a_write_bw={0x703: 4096}),
        *_bandwidths(l0b_read_bw={0x306: 2048}, l0b_write_bw={0x705: 2048}),
        *_bandwidths(l0c_read_bw={0x712: 2048}),
        *_bandwidths(l0c_read_bw_cube={0x30A: 2048}, l0c_write_bw_cube={0x308: 2048}),
    ],
    "MemoryUB": [
        *_bandwidths(ub_read_bw_vector={0x571: 256}, ub_write_bw_vector={0x572: 256}),
        *_bandwidths(ub_read_bw_scalar={0x3: 128}, ub_write_bw_scalar={0x5: 128}),
        *_bandwidths(fixp2ub_write_bw={0x70C: 2048}),
    ],
    "ResourceConflictRatio": [
        *_ratios(vec_bank_cflt=[0x540, 0x556]),
        Metric("vec_resc_cflt_ratio", Formula.RATIO, {0x528: 1}, per=0x502),
    ],
    "L2Cache": [
        *_counts(read_local_l2_hit=0x424, read_local_l2_miss=0x425, read_local_l2_victim=0x426),
        *_counts(write_local_l2_hit=0x42A, write_local_l2_miss=0x42B, write_local_l2_victim=0x42C),
    ],
}

_NOT_ON_SIDE = {
    "aic_": re.compile(r"vec.*|(ub|l0c)_(read|write)_bw\(.*|ub_.*_vector.*"),
    "aiv_": re.compile(r"(mac|cube|mte1|fixpipe|l1|l0a|l0b)_.*|l0c_.*_cube.*"),
}


def metrics_of(chip: Chip, group_name: str, events: list[int], prefix: str) -> Group:
    """The columns that these events give on the side with this prefix.

    A capture's group name is only a hint: the group that explains most events wins. Events that
    no group explains are given as raw counts.
    """
    groups = _GROUPS_OF_950 if chip.scheduler is Scheduler.STARS_950 else _usual_groups(chip)
    usable = {
        name: [metric for metric in group if metric.events <= set(events)]
        for name, group in groups.items()
    }

    def merit(name: str) -> tuple[int, bool]:
        explained = {event for metric in usable[name] for event in metric.events}
        return len(explained), name == group_name

    best = usable[max(usable, key=merit)]
    if not best or group_name.startswith("Custom"):
        return _counts(**{f"r{event:x}": event for event in events})
    absent = _NOT_ON_SIDE.get(prefix)
    return [metric for metric in best if not (absent and absent.fullmatch(metric.header))]
