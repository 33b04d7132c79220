"""Memory sizes and levels that no device can have, as a damaged record gives them."""

from dataclasses import replace
from pathlib import Path

from ascend_viewer.columns.frame import known, where_known
from ascend_viewer.model.notice import Notice
from ascend_viewer.model.schema import FUSION_SIZES
from ascend_viewer.model.sources import Reading

_MOST_BYTES = 2**42
"""4 TiB, over twenty times the memory of the largest NPU."""
_SIZE_COLUMNS = {
    "allocations": (
        *("bytes", "total_allocated", "total_reserved"),
        *("release_total_allocated", "release_total_reserved"),
    ),
    "fusions": FUSION_SIZES,
}


def with_plausible_memory(reading: Reading, file: Path) -> Reading:
    """Makes impossible sizes unknown, and leaves impossible samples out of their curves."""
    tables, count = dict(reading.tables), 0
    for name, columns in _SIZE_COLUMNS.items():
        for column in (column for column in columns if column in tables.get(name, ())):
            sizes = tables[name][column]
            # Old exports list the release of a block under a negative size.
            least = -_MOST_BYTES if column == "bytes" else 0
            is_absurd = known(sizes) & ((sizes < least) | (sizes > _MOST_BYTES))
            if is_absurd.any():
                tables[name] = tables[name].assign(**{column: where_known(sizes, ~is_absurd)})
                count += is_absurd.sum()
    if samples := tables.get("samples"):
        is_absurd = (samples["value"] < 0) | (samples["value"] > _MOST_BYTES)
        if is_absurd.any():
            is_absurd &= samples["kind"].isin("memory")
            tables["samples"] = samples.take(~is_absurd)
            count += is_absurd.sum()
    if not count:
        return reading
    notice = Notice.of("memory-implausible", file=file, count=count)
    return replace(reading, tables=tables, notices=[*reading.notices, notice])
