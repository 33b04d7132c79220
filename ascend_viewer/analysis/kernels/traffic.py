"""The memory traffic that the counters measured, whichever group of metrics was captured."""

import re
from typing import NamedTuple

from ascend_viewer.i18n import N_

_BANDWIDTH = re.compile(r"(ai[cv]_)?(\w+?)_(read|write)_bw(?:_(\w+))?(?:\(GB/s\))?")
_VOLUME = re.compile(r"(ai[cv]_)?(\w+)_datas\(KB\)")
_CACHE = re.compile(r"\w*?(read|write)_(?:cache|local_l2)_(hit|miss)\w*")
_FROM_OUTSIDE_IN = ("main_mem", "l2", "l1", "l0a", "l0b", "l0c", "ub")
MAIN_MEMORY = N_("Main memory")


class Flow(NamedTuple):
    side: str
    """One of `pipes.SIDES`."""
    place: str
    """A memory such as `L1`, `MAIN_MEMORY`, or a path such as `GM → UB`."""
    direction: str
    """`read` or `write`; empty for a path."""
    amount: float


class Traffic(NamedTuple):
    """The memory traffic that a kernel's counters measured."""

    bandwidths: list[Flow]
    """In GB/s of an average core while it runs."""
    volumes: list[Flow]
    """In bytes of one execution."""
    l2_hit_rates: dict[str, float]
    """From 0 to 1, by direction."""


def measured_traffic(counters: dict[str, float]) -> Traffic | None:
    """Sorts the `pipes.counter_means` into bandwidths, volumes and hit rates, if it has any."""
    bandwidths, volumes = [], []
    requests = {(way, fate): 0.0 for way in ("read", "write") for fate in ("hit", "miss")}
    for header in sorted(counters, key=_depth):
        amount = counters[header]
        if found := _BANDWIDTH.fullmatch(header):
            side, memory, direction, user = found.groups("")
            place = MAIN_MEMORY if memory == "main_mem" else memory.upper()
            bandwidths.append(Flow(side, f"{place} ({user})" if user else place, direction, amount))
        elif found := _VOLUME.fullmatch(header):
            side, path = found.groups("")
            if path.endswith("_main_memory"):
                volumes.append(Flow(side, MAIN_MEMORY, path.partition("_")[0], amount * 1024))
            elif amount:
                volumes.append(Flow(side, path.replace("_to_", " → "), "", amount * 1024))
        elif found := _CACHE.fullmatch(header):
            requests[found[1], found[2]] += amount
    hit_rates = {
        way: requests[way, "hit"] / total
        for way in ("read", "write")
        if (total := requests[way, "hit"] + requests[way, "miss"])
    }
    return Traffic(bandwidths, volumes, hit_rates) if bandwidths or volumes or hit_rates else None


def _depth(header: str) -> int:
    return next((at for at, name in enumerate(_FROM_OUTSIDE_IN) if f"{name}_" in header), 0)
