"""Files that are parts of one table, which only their names can tell."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

_PART_NAME = re.compile(
    r"(?P<table>[a-z_]+?)"
    r"(?:_(?P<device>\d{1,2})(?P<iteration>(?:_\d{1,10}){1,2}))?"
    r"(?:_slice_(?P<slice>\d+))?"
    r"(?:_(?P<time>\d{14}))?",
    re.IGNORECASE,
)
_DEVICE_FOLDER = re.compile(r"device_(\d+)")


def series_of(files: Iterable[Path]) -> list[list[Path]]:
    """Slices and per-iteration files together, in numeric order; any other file alone."""
    series: list[list[Path]] = []
    parts = defaultdict(list)
    for file in files:
        name = _PART_NAME.fullmatch(file.stem)
        if name and (name["slice"] or name["iteration"]):
            numbers = re.findall(r"\d+", f"{name['iteration']} {name['slice']}")
            key = name["table"].lower(), name["device"], file.suffix.lower()
            parts[key].append((name["time"] or "", tuple(map(int, numbers)), file))
        else:
            series.append([file])
    for members in parts.values():
        exports: list[dict[tuple[int, ...], Path]] = [{}]
        for _time, position, file in sorted(members):
            if position in exports[-1]:  # exported once more
                exports.append({})
            exports[-1][position] = file
        series += [[export[position] for position in sorted(export)] for export in exports]
    return sorted(series)


def missing_slices(files: Iterable[Path]) -> list[int]:
    names = filter(None, (_PART_NAME.fullmatch(file.stem) for file in files))
    present = {int(name["slice"]) for name in names if name["slice"]}
    return [number for number in range(min(max(present, default=0), 1000)) if number not in present]


def device_in_path(file: Path) -> int | None:
    """Older exports name the device only in a folder or file name."""
    for folder in (file.parent, file.parent.parent):
        if found := _DEVICE_FOLDER.fullmatch(folder.name):
            return int(found[1])
    name = re.match(r"[a-z_]+_(\d{1,2})_\d{1,10}(?!\d)", file.stem)
    return int(name[1]) if name else None
