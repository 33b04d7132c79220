"""Files that are parts of one table, which only their names can tell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascend_viewer.model.notice import Notice
from ascend_viewer.readers.discovery.originals import name_order, table_named, with_repeats_apart

SLICE = re.compile(r"_slice_(\d{1,9})(?!\d)", re.IGNORECASE)
_EXPORT_TIME = re.compile(r"_\d{14}(?!\d)")
_PER_ITERATION = re.compile(r"(?P<table>[a-z_]+_\d{1,2})(?P<iteration>(?:_\d{1,10}){1,2})")
"""The table and its device; then perhaps the model, and the iteration."""
_DEVICE_FOLDER = re.compile(r"device_(\d+)")


def series_of(files: Iterable[Path]) -> list[list[Path]]:
    """Groups the slices and per-iteration files of each table, in order. Any other file is alone.

    Files under the profiler's own names come first.
    """
    series: list[list[Path]] = []
    parts = defaultdict(list)
    for file in files:
        table, position = _part_named(file.stem)
        if position:
            key = table, file.suffix.lower(), len(position) - len(SLICE.findall(file.stem))
            parts[key].append((_EXPORT_TIME.findall(file.stem), position, file))
        else:
            series.append([file])
    for members in parts.values():
        exports: list[dict[tuple[int, ...], Path]] = [{}]
        for _time, position, file in sorted(members):
            if position in exports[-1]:  # exported once more
                exports.append({})
            exports[-1][position] = file
        for export in exports:
            ordered = [export[position] for position in sorted(export)]
            # Two iterations may have equal totals, but never equal timestamps.
            series += [ordered] if "statistic" in ordered[0].name else with_repeats_apart(ordered)
    if len(series) < 2:
        return series
    return sorted(
        series, key=lambda files: (not table_named(files[0]), -len(files), name_order(files[0]))
    )


def _part_named(stem: str) -> tuple[str, tuple[int, ...]]:
    """What the parts of a table share in their names, and this one's place if it is a part."""
    table = _EXPORT_TIME.sub("", SLICE.sub("", stem)).lower()
    numbers = SLICE.findall(stem)
    if name := _PER_ITERATION.fullmatch(table):
        table, numbers = name["table"], name["iteration"].split("_")[1:] + numbers
    return table, tuple(map(int, numbers))


def missing_slice_notices(files: Sequence[Path]) -> list[Notice]:
    present = {int(number) for file in files for number in SLICE.findall(file.stem)}
    missing = [str(n) for n in range(min(max(present, default=0), 1000)) if n not in present]
    numbers = ", ".join(missing[:20])
    return [Notice.of("table-slices-missing", file=files[0], numbers=numbers)] if missing else []


def device_in_path(file: Path) -> int | None:
    """Returns the device that a folder or file name gives. Older exports state it nowhere else."""
    for folder in (file.parent, file.parent.parent):
        if found := _DEVICE_FOLDER.fullmatch(folder.name):
            return int(found[1])
    name = re.match(r"[a-z_]+_(\d{1,2})_\d{1,10}(?!\d)", file.stem)
    return int(name[1]) if name else None
