"""Telling hardware counters from columns that someone added, whatever their spelling now."""

import re

from ascend_viewer.readers.exported.sheets.layout import Title

_COUNTER = re.compile(
    r"(ai[cv]|aicore|vec|vector|mac|cube|scalar|mte\d|fixpipe|icache|ub|l[012][abc]?|main_mem)_\w+"
    r"|total_cycles|memory_bound|\w+_(cache_hit|cache_miss_allocate|main_memory_datas)"
)
_UNITS = {"gb/s": "GB/s", "kb": "KB", "mb": "MB"}
_ROUTE = re.compile(r"([a-z0-9]+)_to_([a-z0-9]+)(?=_datas)")


def counter_header(title: Title) -> str | None:
    """The vendor's header for this title, or None if it is not a counter."""
    name = "_".join(title.words)
    if not _COUNTER.fullmatch(name):
        return None
    name = _ROUTE.sub(lambda route: f"{route[1].upper()}_to_{route[2].upper()}", name)
    return f"{name}({_UNITS.get(title.unit, title.unit)})" if title.unit else name
