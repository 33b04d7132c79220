"""What each chip writes, by the `platform_version` of its info.json."""

from dataclasses import dataclass, replace
from enum import Enum, auto


class Scheduler(Enum):
    """The hardware that runs tasks, which decides the layout of the task log and the counters."""

    HWTS = auto()
    STARS = auto()
    STARS_950 = auto()


@dataclass(frozen=True)
class Chip:
    family: str | None
    scheduler: Scheduler = Scheduler.STARS
    is_decoded: bool = True
    """Its layouts are known. Otherwise `scheduler` has to be found from the task log's bytes."""
    has_two_sides: bool = False
    """Cube and vector cores are separate, and each has its own counters."""
    logs_flips: bool = True
    """The device records when a stream's task ids start again."""
    is_native: bool = False
    """The vendor reads it with its C++ engine; its Python one rounds and scales differently."""
    unmeasured: tuple[str, ...] = ()
    """Prefixes of the counter columns that its hardware does not count."""
    undecoded: tuple[str, ...] = ()
    """Kinds of slice that are decoded for other chips, but have another form on this one."""
    ddr_bytes_per_count: int = 16


CHIP_910A = Chip("910A", Scheduler.HWTS, ddr_bytes_per_count=32)
CHIP_310P = Chip("310P", Scheduler.HWTS, ddr_bytes_per_count=32)
CHIP_910B = Chip("910B", Scheduler.STARS, has_two_sides=True, is_native=True)
CHIP_310B = Chip(
    "310B",
    Scheduler.STARS,
    unmeasured=(
        *("vec_time", "vec_ratio", "vec_fp", "vec_int32", "vec_misc", "vec_bank", "vec_resc"),
        *("ub_read_bw(", "ub_write_bw(", "l0c_write_bw("),
    ),
)
CHIP_950 = Chip(
    "950", Scheduler.STARS_950, has_two_sides=True, logs_flips=False, undecoded=("aicpu",)
)

CHIPS: dict[int | None, Chip] = {
    0: Chip("310", is_decoded=False, undecoded=("llc",)),
    1: CHIP_910A,
    2: replace(CHIP_310P, logs_flips=False),
    3: CHIP_310P,
    4: CHIP_310P,
    5: CHIP_910B,
    7: CHIP_310B,
    8: CHIP_310B,
    9: Chip("Nano", is_decoded=False),
    11: replace(CHIP_310B, logs_flips=False),
    12: Chip("MDC Lite", is_decoded=False),
    15: CHIP_950,
    16: CHIP_950,
    17: Chip("MDC V2", is_decoded=False),
    18: Chip("MDC Lite V2", is_decoded=False),
    21: Chip("5162A", is_decoded=False),
}

FIRST_DRIVER_WITH_FLIPS = 0x072211
