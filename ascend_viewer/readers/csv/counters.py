"""Telling hardware counters from columns that someone added, whatever their spelling now."""

import re

from ascend_viewer.readers.csv.sheets.layout import Title

_COUNTER = re.compile(
    r"(ai[cv]|aicore|vec|vector|mac|cube|scalar|mte\d|fixpipe|icache|ub|l[012][abc]?|main_mem)_\w+"
    r"|total_cycles|memory_bound|\w+_(cache_hit|cache_miss_allocate|main_memory_datas)"
    r"|r(?=[a-f]*\d)[0-9a-f]{1,4}|r[a-f]"  # a custom counter, by its event number
)
_UNITS = {"gb/s": "GB/s", "kb": "KB", "mb": "MB"}
_ROUTE = re.compile(r"([a-z0-9]+)_to_([a-z0-9]+)(?=_datas)")
_PARTS = ("time", "total", "vec", "mac", "scalar", "mte1", "mte2", "mte3", "fixpipe", "icache")
_PIPE_COUNTER = re.compile(
    rf"(?:(?P<core>aicore|aic|aiv)_)?(?P<part>{'|'.join(_PARTS)})(?:_exe)?"
    r"(?:_time|_(?P<ratio>ratio)|_cycles|_miss_rate)?(?:\(us\))?"
)
_CLOSING_COUNTERS = ("memory_bound", "cube_utilization(%)")
_MAIN_PIPES = {
    "aic_": ("mac", "scalar", "mte1", "mte2"),
    "aiv_": ("vec", "scalar", "mte2", "mte3"),
    "": ("vec", "mac", "scalar", "mte1", "mte2", "mte3"),
}
_FEWEST_PIPE_COUNTERS = 5


def missing_ratios(headers: list[str]) -> list[str]:
    """Returns the main pipe ratios that were deleted from a file that has pipe counters."""
    if sum(bool(_PIPE_COUNTER.fullmatch(header)) for header in headers) < _FEWEST_PIPE_COUNTERS:
        return []
    present, missing = {header.replace("_exe_", "_") for header in headers}, []
    for side, pipes in _MAIN_PIPES.items():
        ratios = [f"{side}{pipe}_ratio" for pipe in pipes]
        if f"{side}fixpipe_time(us)" in present:  # which older releases do not count
            ratios.append(f"{side}fixpipe_ratio")
        if not present.isdisjoint(ratios):
            missing += [ratio for ratio in ratios if ratio not in present]
    return missing


def in_vendor_order(headers: list[str]) -> list[str]:
    """Sorts the usual pipe counters into the vendor's order. Any other set stays as it is."""
    pipes = {h: _PIPE_COUNTER.fullmatch(h) for h in headers if h not in _CLOSING_COUNTERS}
    places = {
        header: (name["core"] == "aiv", _PARTS.index(name["part"]), bool(name["ratio"]))
        for header, name in pipes.items()
        if name
    }
    if len(places) < len(pipes):
        return headers
    return sorted(places, key=places.__getitem__) + [h for h in _CLOSING_COUNTERS if h in headers]


def counter_header(title: Title) -> str | None:
    """The vendor's header for this title, or None if it is not a counter."""
    name = "_".join(title.words)
    if not _COUNTER.fullmatch(name):
        return None
    name = _ROUTE.sub(lambda route: f"{route[1].upper()}_to_{route[2].upper()}", name)
    return f"{name}({_UNITS.get(title.unit, title.unit)})" if title.unit else name
